"""Turning TOML files and flags into checked structs, with errors that name the key and its line."""

import re
import shlex
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, inspect

from armrunner.errors import UsageError, suggest
from armrunner.files import limits
from armrunner.files.text import read_text
from armrunner.settings.toml_text import TOO_DEEP, KeyPath, exceeded_limit, line_of, spelling_of

T = TypeVar("T")

Names = Annotated[list[str], Meta(extra={"split": "commas"})]
"""A list that may be written as one comma-separated string."""
JoinedNames = Annotated[str, Meta(extra={"split": "commas"})]
"""A comma-separated string that may be written as a list."""
Command = Annotated[list[str], Meta(min_length=1, extra={"split": "shell"})]
"""Arguments, which may be written as one shell-quoted string."""

_AT = " - at `$"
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


_Spelling = Callable[[KeyPath], str]


class BadValueError(Exception):
    def __init__(self, place: KeyPath, problem: str) -> None:
        self.place = place
        self.key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")
        self.problem = problem


def read_toml(path: Path, shape: type[T]) -> T:
    return check_toml(read_table(path), shape, path)


def read_table(path: Path) -> dict[str, Any]:
    text = read_text(path, limits.TOML_BYTES)
    if excess := exceeded_limit(text):
        raise UsageError(f"{path}, line {excess[0]}: {excess[1]}")
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.{_character_at(error, text)}") from error
    if limits.is_nested_too_deeply(table):
        raise UsageError(f"{path}: {TOO_DEEP}")
    return table


def check_toml(table: Mapping[str, Any], shape: type[T], path: Path) -> T:
    text = cache(partial(read_text, path))
    try:
        return check(table, shape, lambda place: spelling_of(place, text()))
    except BadValueError as error:
        line = line_of(error.place, text()) if error.place else None
        where = f"{path}, line {line}" if line else str(path)
        raise UsageError(
            f"{where}: '{error.key}': {error.problem}" if error.key else f"{where}: {error.problem}"
        ) from error


def check(table: Mapping[str, Any], shape: type[T], spelling: _Spelling | None = None) -> T:
    """Convert a table to the struct `shape`. Raises BadValueError, which names the key."""
    normalised = _normalised(table, inspect.type_info(shape), (), spelling)
    try:
        return msgspec.convert(normalised, shape, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).partition(_AT)[0]
        for jargon, words in _PLAIN_WORDS.items():
            problem = problem.replace(jargon, words)
        raise BadValueError(_place_of(str(error), normalised, shape), f"{problem}.".replace("?.", "?")) from error


def toml_value(value: str | list[str]) -> str:
    """Return one value as TOML on one line, for a template or a message. `tomli_w.dumps` writes whole files."""
    import tomlkit  # slow to import, and seldom needed

    return tomlkit.item(value).as_string()


def _character_at(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Name the character at the error if it is not ASCII: no-break spaces and curly quotes look right."""
    if not (at := re.search(r"line (\d+), column (\d+)\)$", str(error))):
        return ""
    character = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1]
    return "" if character.isascii() else f" The character there is {unicodedata.name(character, ascii(character))}."


def _normalised(
    value: Any, info: inspect.Type, place: KeyPath, spelling: _Spelling | None, split: str | None = None
) -> Any:
    """Accept what people write for a value, and refuse misspelt keys and choices by name."""
    match info, value:
        case _, str() if "\0" in value and not isinstance(info, inspect.AnyType):
            raise BadValueError(place, "no command, path or name can hold the character \\u0000. Remove it.")
        case inspect.Metadata(extra={"text_is": field}), str():
            return {field: value}
        case inspect.Metadata(), _:
            return _normalised(value, info.type, place, spelling, (info.extra or {}).get("split"))
        case inspect.UnionType(), _:
            return _normalised(value, info.types[0], place, spelling, split)
        case inspect.StructType(), dict():
            return _normalised_table(value, info, place, spelling)
        case inspect.DictType(), dict():
            return {name: _normalised(item, info.value_type, (*place, name), spelling) for name, item in value.items()}
        case inspect.ListType(), str() | list() | dict():
            return _normalised_list(value, info, place, spelling, split)
        case inspect.StrType(), list() if split and all(isinstance(item, str) for item in value):
            return _normalised(",".join(value), info, place, spelling)
        case inspect.StrType(), int() | float():
            return _as_text(value, place, spelling)
        case inspect.LiteralType(), _ if value not in info.values:
            choices = map(str, info.values)
            raise BadValueError(place, f"'{value}' is not a choice. {suggest(str(value), choices)}")
    return value


def _as_text(value: float, place: KeyPath, spelling: _Spelling | None) -> str:
    """Return a number that stands for text as it was typed, since 3.10 is not 3.1."""
    if isinstance(value, bool) or not spelling:
        return str(value).lower()
    if "_" in (typed := spelling(place)):
        raise BadValueError(place, f'{typed} stands for text here. Write "{typed}" or "{typed.replace("_", "")}".')
    return typed


def _normalised_table(
    table: dict[str, Any], info: inspect.StructType, place: KeyPath, spelling: _Spelling | None
) -> dict[str, Any]:
    fields = {field.encode_name: field.type for field in info.fields}
    normalised = {}
    for written, value in table.items():
        name = written.replace("-", "_")
        if name not in fields:
            raise BadValueError((*place, written), f"unknown key. {suggest(name, fields)}")
        normalised[name] = _normalised(value, fields[name], (*place, written), spelling)
    return normalised


def _normalised_list(
    value: Any, info: inspect.ListType, place: KeyPath, spelling: _Spelling | None, split: str | None
) -> list[Any]:
    if isinstance(value, str) and split == "shell":
        try:
            return shlex.split(value)
        except ValueError as error:
            raise BadValueError(place, f"{str(error).lower()}.") from error
    if isinstance(value, list):
        items = [_normalised(item, info.item_type, (*place, index), spelling) for index, item in enumerate(value)]
    else:
        items = [_normalised(value, info.item_type, place, spelling)]
    if split == "commas" and all(isinstance(item, str) for item in items):
        return [name.strip() for item in items for name in item.split(",") if name.strip()]
    return items


def _place_of(message: str, normalised: dict[str, Any], shape: type) -> KeyPath:
    """Return the keys that lead to the value that msgspec refused.

    Its message has [...] for a key of the user's, so that table is narrowed to the entry that fails by itself.
    """
    place: list[str | int] = []
    value: Any = normalised
    for field, index in re.findall(r"\.(\w+)|\[(\d+|\.\.\.)\]", message.partition(_AT)[2]):
        if index == "...":
            for name, entry in list(value.items()):
                value.clear()
                value[name] = entry
                if _error_message(normalised, shape) == message:
                    break
            place += value
        else:
            place.append(field or int(index))
        value = value[place[-1]]
    return tuple(place)


def _error_message(normalised: dict[str, Any], shape: type) -> str | None:
    try:
        msgspec.convert(normalised, shape, strict=False)
    except msgspec.ValidationError as error:
        return str(error)
    return None
