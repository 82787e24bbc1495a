"""Turning another tool's cases into tasks: their ids, their expectations and their input files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.disk import read_entry
from armrunner.files.tree import Tree, is_safe_path
from armrunner.settings.expectations import Expectation
from armrunner.settings.toml import BadValueError, check
from armrunner.tasks.parts import read_part
from armrunner.tasks.task import BUILT_IN_GRADERS

_LONGEST_LABEL = 80


def ids_for(prefix: str, labels: Iterable[object]) -> list[str]:
    """An id for each case: by its own label, or by its position where that is missing or not its own."""
    words = [_word(label) for label in labels]
    counts = Counter(words)
    ids = [word if word and counts[word] == 1 else f"{word}-{at}".lstrip("-") for at, word in enumerate(words, 1)]
    prefix = _word(prefix) or "evals"
    return [each if each.startswith((f"{prefix}-", f"{prefix}.")) else f"{prefix}-{each}" for each in ids]


def expectations_of(tables: Iterable[Mapping[str, Any]], where: str) -> list[Expectation]:
    """Check the keys as those of `[[expect]]` entries are checked. One that is given twice counts twice."""
    expectations: list[Expectation] = []
    seen = Counter(BUILT_IN_GRADERS)
    for table in tables:
        try:
            expected = check({key: value for key, value in table.items() if value is not None}, Expectation)
        except BadValueError as error:
            name = table.get("name") or table.get("judge") or "an expectation"
            raise UsageError(
                f"{where}: '{name}' cannot be graded: {error.key and f'{error.key}: '}{error.problem}"
            ) from error
        seen[title := expected.title] += 1
        expectations.append(expected if seen[title] == 1 else replace(expected, name=f"{title} ({seen[title]})"))
    return expectations


def input_files(name: str, folders: Iterable[Path], where: str) -> Tree:
    """A file or a folder that a case names, from the first of `folders` that has it, under the name that it gives."""
    path = name.removeprefix("./").rstrip("/")
    if not is_safe_path(path):
        raise UsageError(f"{where}: the input '{name}' lies outside the case's own folders. Copy it in.")
    for folder in folders:
        source = folder / path
        if source.exists() and not source.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{where}: the input '{name}' links to outside {folder}. Copy it in.")
        if source.is_dir():
            return {f"{path}/{inner}": entry for inner, entry in read_part(source).items()}
        if source.is_file() and source.stat().st_size > limits.TREE_BYTES:
            raise UsageError(f"{source} is larger than the limit of {limits.TREE_BYTES // limits.MIB} MiB. Shorten it.")
        if source.is_file():
            return {path: read_entry(source, source.stat())}
    raise UsageError(f"{where}: the input '{name}' is missing. Add it, or correct its path.")


def python_pattern(pattern: str, flags: str = "") -> str:
    """A JavaScript regular expression in Python's spelling, as far as the two differ in ordinary use."""

    def translated(found: re.Match[str]) -> str:
        return f"(?P={found[1]})" if found[1] else {"(?<": "(?P<", "[^]": r"[\s\S]"}.get(found[0], found[0])

    inline = "".join(flag for flag in "ims" if flag in flags)
    return (inline and f"(?{inline})") + re.sub(r"\\k<(\w+)>|\\.|\(\?<(?![=!])|\[\^\]", translated, pattern)


def _word(label: object) -> str:
    text = "" if label is None else str(label)
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:_LONGEST_LABEL]
