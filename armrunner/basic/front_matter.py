"""The YAML at the top of a SKILL.md. A parser would slow every start."""

import re

_FRONT_MATTER = re.compile(r"---\s*\n(.*?\n)---[ \t]*\n?", re.DOTALL)


def split_front_matter(text: str) -> tuple[str, str]:
    """Return the front matter and the body."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def field_of(front_matter: str, key: str) -> str:
    """Return a YAML string, whether plain, quoted or a block, on one line."""
    found = re.search(rf"^{key}:[ \t]*(?:[|>][+-]?)?(.*\n(?:[ \t].*\n|\n)*)", front_matter, re.MULTILINE)
    value = " ".join(found[1].split()) if found else ""
    for quote, escaped in (('"', '\\"'), ("'", "''")):
        if value.startswith(quote) and value.endswith(quote):
            return value[1:-1].replace(escaped, quote)
    return value
