"""Telling from names and schemas which tools plainly read, replace in, write or delete a file, and how to call them."""

import json
import keyword
import re
from typing import NamedTuple

from armrunner.commands.init.schemas import DEEPEST, Schema, resolved, type_of
from armrunner.events.fields import items, mapping, text
from armrunner.gateway.messages import OfferedTool


class Calls(NamedTuple):
    """For each step of a script, the source of its call, in which `edit` is one of `task.edits`."""

    read: str | None = None
    replace: str | None = None
    write: str | None = None
    delete: str | None = None

    @property
    def can_edit(self) -> bool:
        return bool(self.replace or self.write)


_PATH = "str(task.workspace / edit.path)"
_PATH_NAMES = r"(absolute|relative|target)?(file|path|filepath|filename)s?"
_TEXT = "(text|string|str|content)?"
# For each step: the verbs in a tool's name, and the value that goes to each argument, by the argument's name.
_STEPS = {
    "read": ("read|view|cat|open|get|show", {}),
    "replace": (
        "edit|replace|patch|update|modify|substitute",
        {"edit.old": f"(old|search|find){_TEXT}", "edit.new": f"(new|replace|replacement|replacewith){_TEXT}"},
    ),
    "write": ("write|create|save|put|overwrite", {"edit.content": "(file|new)?(contents?|text)"}),
    "delete": ("delete|remove|rm|unlink", {}),
}
# Any other word in a name (directory, media, lines, regex, append) may make it another step.
_NEUTRAL_WORDS = "files?|text|contents?|str|string|in|to|and|or|search|find|apply|multi|multiple|batch|block|fs|tool"
_ONLY_CREATES = re.compile(r"(must|should) not (already |yet )?exist|fails? if .{0,30}exists", re.IGNORECASE)
_REMARKS = "description|explanation|instruction|reason"


def plain_calls(tools: list[OfferedTool]) -> Calls:
    """The best call among the tools for each step of a script."""
    return Calls(**{step: _best_call(step, tools) for step in _STEPS})


def example_call(tool: OfferedTool) -> str:
    return _call(tool, dict.fromkeys(map(text, items(tool.schema.get("required"))), "..."))


def _best_call(step: str, tools: list[OfferedTool]) -> str | None:
    verbs, values = _STEPS[step]
    wanted = {_PATH: _PATH_NAMES, **values}
    ranked = []
    for tool in tools:
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", tool.name)]
        others = [word for word in words if not re.fullmatch(f"{verbs}|{_NEUTRAL_WORDS}", word)]
        # One word before the verb is a brand, as in `acme_read`. Old and new text leave no doubt by themselves.
        is_plain = "regex" not in words if step == "replace" else others in ([], words[:1])
        if not is_plain or not any(re.fullmatch(verbs, word) for word in words):
            continue
        if step == "write" and _ONLY_CREATES.search(tool.description):
            continue
        filler = _Filler(tool.schema, wanted)
        if (arguments := filler.arguments(tool.schema, 0)) and not filler.unplaced:
            call = _call(tool, arguments)
            ranked.append(("deprecated" in tool.description.lower(), len(others), call.count("["), call))
    return min(ranked, key=lambda each: each[:-1])[-1] if ranked else None


class _Filler:
    """Places each wanted value in one argument of a tool."""

    def __init__(self, root: Schema, wanted: dict[str, str]) -> None:
        self._root = root
        self.unplaced = dict(wanted)

    def arguments(self, schema: Schema, depth: int) -> dict[str, str] | None:
        """The source of each argument's value. None where a required argument has no plain value."""
        required = items(schema.get("required"))
        properties = mapping(schema.get("properties"))
        filled = {}
        for name in sorted(properties, key=lambda name: name not in required):
            part = resolved(properties[name], self._root)
            value = self._value(name, part, depth) or (_stock_value(name, part) if name in required else None)
            if value:
                filled[name] = value
            elif name in required:
                return None
        return filled

    def _value(self, name: str, schema: Schema, depth: int) -> str | None:
        if depth > DEEPEST or not self.unplaced:
            return None
        if type_of(schema) == "array":
            item = self._value(name, resolved(schema.get("items"), self._root), depth + 1)
            return item and f"[{item}]"
        if type_of(schema) == "object":
            before = dict(self.unplaced)
            if members := self.arguments(schema, depth + 1):
                return _dictionary(members)
            self.unplaced = before
            return None
        bare = re.sub(r"[\W_]", "", name).lower()
        value = next((value for value, names in self.unplaced.items() if re.fullmatch(names, bare)), None)
        if not value or type_of(schema) not in ("string", "any"):
            return None
        del self.unplaced[value]
        said = f"{name} {text(schema.get('description'))}".lower()
        return "edit.path" if value == _PATH and "relative" in said and "absolute" not in said else value


def _stock_value(name: str, schema: Schema) -> str | None:
    if "default" in schema or "const" in schema:
        return repr(schema.get("default", schema.get("const")))
    if len(choices := items(schema.get("enum"))) == 1:
        return repr(choices[0])
    return '"As the task asks."' if re.fullmatch(_REMARKS, name) and type_of(schema) == "string" else None


def _dictionary(members: dict[str, str]) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: {value}" for name, value in members.items()) + "}"


def _call(tool: OfferedTool, arguments: dict[str, str]) -> str:
    if all(name.isidentifier() and not keyword.iskeyword(name) for name in arguments):
        written = [f"{name}={value}" for name, value in arguments.items()]
    else:
        written = [f"**{_dictionary(arguments)}"]
    return f"agent.call({', '.join([json.dumps(tool.name), *written])})"
