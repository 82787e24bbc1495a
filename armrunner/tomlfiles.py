"""Turning TOML files and flags into checked structs, with errors that name the key and its line."""

import re
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, inspect

from armrunner.errors import UsageError, suggest
from armrunner.textfiles import read_text

T = TypeVar("T")

Names = Annotated[list[str], Meta(extra={"split": "commas"})]
"""A list that may be written as one comma-separated string."""
Command = Annotated[list[str], Meta(min_length=1, extra={"split": "shell"})]
"""Arguments, which may be written as one shell-quoted string."""

_PLAIN_WORDS = {
    " | null": "",
    "`int`": "a whole number",
    "`float`": "a number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    "Expected": "expected",
    "Object missing required field": "missing the key",
}


class BadValueError(Exception):
    def __init__(self, key: str, problem: str) -> None:
        self.key = key
        self.problem = problem


def read_toml(path: Path, shape: type[T]) -> T:
    return check_toml(read_table(path), shape, path)


def read_table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error


def check_toml(table: Mapping[str, Any], shape: type[T], path: Path) -> T:
    try:
        return check(table, shape)
    except BadValueError as error:
        raise UsageError(f"{path}{_line_of(error.key, path)}: '{error.key}': {error.problem}") from error


def check(table: Mapping[str, Any], shape: type[T]) -> T:
    try:
        return msgspec.convert(_shaped(table, inspect.type_info(shape), ""), shape, strict=False)
    except msgspec.ValidationError as error:
        raise _in_plain_words(error) from error


def toml_value(value: str | list[str]) -> str:
    """On one line, for a template or a message. Whole files are written by `tomli_w.dumps`."""
    import tomlkit  # slow to import, and seldom needed

    return tomlkit.item(value).as_string()


def _shaped(value: Any, info: inspect.Type, key: str, split: str | None = None) -> Any:
    """Accept what people write for a value, and refuse misspelt keys and choices by name."""
    match info, value:
        case inspect.Metadata(extra={"text_is": field}), str():
            return {field: value}
        case inspect.Metadata(), _:
            return _shaped(value, info.type, key, (info.extra or {}).get("split"))
        case inspect.UnionType(), _:
            return _shaped(value, info.types[0], key, split)
        case inspect.StructType(), dict():
            return _shaped_table(value, info, key)
        case inspect.DictType(), dict():
            return {name: _shaped(item, info.value_type, f"{key}.{name}") for name, item in value.items()}
        case inspect.ListType(), str() | list() | dict():
            return _shaped_list(value, info, key, split)
        case inspect.StrType(), int() | float():
            return str(value).lower()
        case inspect.LiteralType(), _ if value not in info.values:
            choices = map(str, info.values)
            raise BadValueError(key, f"'{value}' is not a choice. {suggest(str(value), choices)}")
    return value


def _shaped_table(table: dict[str, Any], info: inspect.StructType, key: str) -> dict[str, Any]:
    fields = {field.encode_name: field.type for field in info.fields}
    shaped = {}
    for written, value in table.items():
        name, place = written.replace("-", "_"), f"{key}.{written}".lstrip(".")
        if name not in fields:
            raise BadValueError(place, f"unknown key. {suggest(name, fields)}")
        shaped[name] = _shaped(value, fields[name], place)
    return shaped


def _shaped_list(value: Any, info: inspect.ListType, key: str, split: str | None) -> list[Any]:
    if isinstance(value, str) and split == "shell":
        try:
            return shlex.split(value)
        except ValueError as error:
            raise BadValueError(key, f"{str(error).lower()}.") from error
    items = [_shaped(item, info.item_type, key) for item in (value if isinstance(value, list) else [value])]
    if split == "commas" and all(isinstance(item, str) for item in items):
        return [name.strip() for item in items for name in item.split(",") if name.strip()]
    return items


def _in_plain_words(error: msgspec.ValidationError) -> BadValueError:
    problem, _, place = str(error).partition(" - at `$.")
    for jargon, words in _PLAIN_WORDS.items():
        problem = problem.replace(jargon, words)
    return BadValueError(place.rstrip("`").replace("[...]", ".*"), f"{problem}.")


def _line_of(key: str, path: Path) -> str:
    lines = read_text(path).split("\n")
    found = None
    for name in re.findall(r"[^.*\[\]]+", key):
        pattern = re.compile(rf"""^[^#]*?(?<![\w-])["']?{re.escape(name).replace("_", "[_-]")}["']?\s*[=.\]]""")
        found = next((i for i in range(found or 0, len(lines)) if pattern.match(lines[i])), found)
    return "" if found is None else f", line {found + 1}"
