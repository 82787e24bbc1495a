"""Reading the JSON Schema of a tool's arguments."""

import json
from typing import Any

from armrunner.events.fields import items, mapping, records, text
from armrunner.gateway.messages import OfferedTool

Schema = dict[str, Any]
DEEPEST = 4
"""How deep to follow a schema, which may refer to itself."""


def signature(tool: OfferedTool) -> str:
    """The tool's name and arguments, as in `edit(path: string, dry_run?: boolean)`."""
    return f"{tool.name}({_members(tool.schema, tool.schema, 0)})"


def resolved(part: object, root: Schema) -> Schema:
    """The schema without the reference, or the union with null, that generators wrap around a type."""
    schema = mapping(part)
    options = [each for key in ("anyOf", "oneOf", "allOf") for each in records(schema.get(key))]
    schema = next((each for each in options if each.get("type") != "null"), {}) | schema
    if not (reference := text(schema.get("$ref"))):
        return schema
    for step in reference.split("/")[1:]:
        root = mapping(root.get(step))
    return root | schema


def type_of(schema: Schema) -> str:
    kinds = map(text, items(schema.get("type")) or [schema.get("type")])
    return next((kind.lower() for kind in kinds if kind not in ("", "null")), "any")


def _members(schema: Schema, root: Schema, depth: int) -> str:
    required = items(schema.get("required"))
    return ", ".join(
        f"{name}{'' if name in required else '?'}: {_shape(resolved(part, root), root, depth + 1)}"
        for name, part in mapping(schema.get("properties")).items()
    )


def _shape(schema: Schema, root: Schema, depth: int) -> str:
    if choices := items(schema.get("enum")):
        return " | ".join(map(json.dumps, choices))
    if depth < DEEPEST and type_of(schema) == "array":
        return f"[{_shape(resolved(schema.get('items'), root), root, depth + 1)}]"
    if depth < DEEPEST and schema.get("properties"):
        return f"{{{_members(schema, root, depth)}}}"
    return type_of(schema)
