"""A search's folder: the question that it answers, and a run folder for each step."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from armrunner.commands.bisect.history import short
from armrunner.errors import UsageError
from armrunner.files.operations import locked, make_ignored_folder, write_atomically
from armrunner.files.text import read_text
from armrunner.store.folder import RunFolder

Question = dict[str, Any]
"""All that must stay the same for earlier steps to count, by the name that the user knows it under."""

_QUESTION = "bisect.json"
_ANSWER = "bisect.txt"
_LOCK = ".bisect.lock"


class SearchFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self, question: Question) -> None:
        """Refuse a folder that holds anything but this same search."""
        file = self.path / _QUESTION
        if not file.is_file():
            if self.path.exists() and (
                not self.path.is_dir() or any(path.name not in (_LOCK, ".gitignore") for path in self.path.iterdir())
            ):
                raise UsageError(f"--out {self.path} holds something other than a search. Name a new folder.")
            return
        try:
            earlier = dict(json.loads(read_text(file)))
        except (ValueError, TypeError) as error:
            raise UsageError(f"{file} is damaged: {error}. Restore it, or choose another --out.") from error
        for name, value in question.items():
            if (was := earlier.get(name)) != value:
                change = "" if isinstance(value, dict) else f": {json.dumps(was)}, not {json.dumps(value)}"
                raise UsageError(
                    f"The search in {self.path} was started with another {name}{change}. "
                    "Restore that, or choose another --out."
                )

    @contextmanager
    def owned(self, question: Question) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(make_ignored_folder(self.path) / _LOCK, wait=False))
            except BlockingIOError as error:
                raise UsageError(f"Another armrunner is running in {self.path}. Wait for it, or stop it.") from error
            self.check(question)
            write_atomically(self.path / _QUESTION, json.dumps(question, indent=2) + "\n")
            yield

    def runs(self) -> list[RunFolder]:
        paths = [path for path in self.path.glob("[0-9]*-*") if path.name.partition("-")[0].isdecimal()]
        return [run for run in map(RunFolder, sorted(paths, key=_number)) if run.holds_a_run]

    def next_run(self, commit: str) -> RunFolder:
        number = max((_number(run.path) for run in self.runs()), default=0) + 1
        return RunFolder(self.path / f"{number:02}-{short(commit)}")

    def write_answer(self, text: str) -> None:
        with suppress(OSError):  # it is printed too, and the steps on disk give it again
            write_atomically(self.path / _ANSWER, text)


def _number(path: Path) -> int:
    return int(path.name.partition("-")[0])
