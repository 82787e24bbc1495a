"""A function's parameters as a type to validate against, and as a JSON Schema."""

import inspect
from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Struct


def arguments_type(function: Callable[..., object]) -> type[Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields = [
        (parameter.name, hints.get(parameter.name, Any), _default(parameter))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    return msgspec.defstruct("ToolArguments", fields, kw_only=True, forbid_unknown_fields=True)


def validated(arguments: dict[str, Any], expected: type[Struct]) -> dict[str, Any]:
    # Not strict, because small models often send a number as a string.
    return msgspec.structs.asdict(msgspec.convert(arguments, expected, strict=False, dec_hook=_decode_path))


def json_schema(expected: type[Struct]) -> dict[str, Any]:
    schema = msgspec.json.schema(expected, schema_hook=_path_schema)
    definitions = schema.pop("$defs")
    for record in _records(expected, set()):
        properties = definitions.get(record.__name__, {}).get("properties", {})
        for name, hint in get_type_hints(record, include_extras=True).items():
            if name in properties and (description := _description(hint)):
                properties[name]["description"] = description
    for definition in definitions.values():
        definition.pop("title", None)
    recursive: set[str] = set()
    inlined: dict[str, Any] = _inlined(schema, definitions, (), recursive)
    if recursive:
        inlined["$defs"] = {name: body for name, body in definitions.items() if name != expected.__name__}
    return inlined


def _default(parameter: inspect.Parameter) -> object:
    if parameter.default is parameter.empty:
        return msgspec.NODEFAULT
    if isinstance(parameter.default, str | int | float | None):
        return parameter.default
    return msgspec.field(default_factory=partial(copy, parameter.default))


def _decode_path(expected: type, value: object) -> object:
    if issubclass(expected, PurePath) and isinstance(value, str):
        return expected(value)
    raise TypeError(f"Expected `str`, got `{type(value).__name__}`")


def _path_schema(expected: type) -> dict[str, Any]:
    if issubclass(expected, PurePath):
        return {"type": "string"}
    raise TypeError(f"a parameter of type {expected.__name__} cannot be written as JSON")


def _records(hint: object, found: set[type]) -> set[type]:
    """The classes with typed fields that a type mentions, at any depth."""
    inner = get_args(hint)
    if isinstance(hint, type) and hint not in found and (fields := get_type_hints(hint)):
        found.add(hint)
        inner = tuple(fields.values())
    for each in inner:
        _records(each, found)
    return found


def _description(hint: object) -> str | None:
    if get_origin(hint) is Annotated:
        return next((note for note in get_args(hint)[1:] if isinstance(note, str)), None)
    return next(filter(None, map(_description, get_args(hint))), None)


def _inlined(node: Any, definitions: dict[str, Any], within: tuple[str, ...], recursive: set[str]) -> Any:
    """Replace each `$ref` by its definition, except in recursive types: several local servers do not follow it."""
    if isinstance(node, list):
        return [_inlined(each, definitions, within, recursive) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" not in node:
        return {key: _inlined(value, definitions, within, recursive) for key, value in node.items()}
    name = node["$ref"].rpartition("/")[2]
    if name in within:
        recursive.add(name)
        return node
    siblings = {key: value for key, value in node.items() if key != "$ref"}
    return _inlined(definitions[name] | siblings, definitions, (*within, name), recursive)
