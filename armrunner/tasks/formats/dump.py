"""Explicit Edit's tasks, from a JSON dump of its generator's output."""

import hashlib
import json
import lzma
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.text import decode_text, read_at_most
from armrunner.files.tree import folders_of, is_safe_path
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.task import Suite, Task, edit_task

OFFICIAL_SHA256 = "2c0c975ca7ab2398eef54cadbe68ca20fec8082121ee63d6045c91b9cde2faff"
_HASHED_KEYS = ("id", "category", "scale", "scaleUnit", "language", "variant", "input", "expected", "prompt")
_XZ_MAGIC = b"\xfd7zXZ\0"


class _Fixture(Struct, rename="camel"):
    id: str
    prompt: str
    input: dict[str, str | list[int]]
    expected: dict[str, str | list[int]]
    category: str | None = None
    fixture_sha256: str | None = None


def recognises(path: Path) -> bool:
    return path.is_file()


def load(path: Path) -> Contents:
    suite, tasks = load_dump(path)
    return Contents([ListedTask.of(task, f"{path}, task {number}") for number, task in enumerate(tasks, 1)], suite)


def load_dump(path: Path) -> tuple[Suite, list[Task]]:
    records = _read(path)
    tasks = []
    for number, record in enumerate(records, 1):
        try:
            tasks.append(_task(record))
        except (msgspec.ValidationError, ValueError) as error:
            raise UsageError(f"{path}, task {number}: {error}. Make the dump again from its generator.") from error
    if _sha256(records) == OFFICIAL_SHA256:
        note = "These are Explicit Edit's own tasks, and the set has the official hash."
    else:
        note = f"The tasks in {path.name} do not have Explicit Edit's official hash, so scores are not comparable."
    return Suite(path.name, len(tasks), note), tasks


def _read(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file, lzma.open(file) as unpacked:
            data = read_at_most(unpacked if file.peek().startswith(_XZ_MAGIC) else file, limits.DUMP_BYTES, path)
        records = json.loads(decode_text(data, path))
        if limits.is_nested_too_deeply(records):
            raise ValueError(f"it is nested more than the limit of {limits.NESTING} deep")
    except (OSError, lzma.LZMAError, EOFError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read {path} as an Explicit Edit JSON dump: {error}.") from error
    if not isinstance(records, list) or not records:
        raise UsageError(f"{path} holds no list of tasks. A dump is a JSON array of id, prompt, input and expected.")
    return records


def _task(record: Any) -> Task:
    fixture = msgspec.convert(record, _Fixture)
    if not fixture.id.strip() or not fixture.prompt.strip():
        raise ValueError(f"'{fixture.id}' has an empty id or prompt")
    for files in (fixture.input, fixture.expected):
        for name in files:
            if not is_safe_path(name):
                raise ValueError(f"the path '{name}' of '{fixture.id}' leaves the workspace")
        if both := folders_of(files) & files.keys():
            raise ValueError(f"'{min(both)}' of '{fixture.id}' is both a file and a folder")
    actual = _sha256({key: record[key] for key in _HASHED_KEYS if key in record})
    if fixture.fixture_sha256 not in (None, actual):
        raise ValueError(f"'{fixture.id}' does not match its fixtureSha256 hash, so it has been changed")
    before, after = (
        {name: content if isinstance(content, str) else bytes(content) for name, content in files.items()}
        for files in (fixture.input, fixture.expected)
    )
    return edit_task(fixture.id, fixture.prompt, before, after, fixture.category)


def _sha256(value: object) -> str:
    return hashlib.sha256(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()
