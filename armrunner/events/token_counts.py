"""Converting agents' and providers' token counts into buckets that do not overlap."""

from armrunner.events import Usage

NO_TOKENS = Usage(0, 0, 0, 0)


def split_prompt(prompt: int, output: int | None, read: int | None, written: int | None) -> Usage:
    """Return the usage for a prompt count that includes the cached tokens."""
    return Usage(max(prompt - (read or 0) - (written or 0), 0), output, read, written)


def usage_beyond(usage: Usage, counted: Usage) -> Usage:
    """Return the tokens that a running total holds beyond those already counted."""
    pairs = zip(usage.buckets(), counted.buckets(), strict=True)
    return Usage(*(max((new or 0) - (old or 0), 0) for new, old in pairs))
