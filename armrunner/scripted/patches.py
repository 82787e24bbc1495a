"""An edit in the format of the `apply_patch` tool that several agents give to OpenAI's models."""

from armrunner.files.prefixes import common_ends
from armrunner.scripted.edits import Edit


def as_patch(edit: Edit) -> str:
    return "\n".join(["*** Begin Patch", *_operation(edit), "*** End Patch\n"])


def _operation(edit: Edit) -> list[str]:
    old, new = _lines(edit.old), _lines(edit.new)
    if edit.kind == "delete":
        return [f"*** Delete File: {edit.path}"]
    if edit.kind == "create":
        return [f"*** Add File: {edit.path}", *(f"+{line}" for line in new)]
    head, tail = common_ends(old, new)
    old_end, new_end = len(old) - tail, len(new) - tail
    runs = [(" ", old[:head]), ("-", old[head:old_end]), ("+", new[head:new_end]), (" ", old[old_end:])]
    return [f"*** Update File: {edit.path}", "@@", *(sign + line for sign, lines in runs for line in lines)]


def _lines(text: str) -> list[str]:
    """The lines without their endings, which a patch has no way to spell."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
