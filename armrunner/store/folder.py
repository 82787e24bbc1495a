"""Reading and writing the files in one run's folder."""

import codecs
import fcntl
import json
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import jsonlines
import msgspec
from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.files.operations import locked, write_atomically
from armrunner.files.text import read_text
from armrunner.files.tree import is_safe_path
from armrunner.store.file_names import safe_names
from armrunner.store.page_files import PAGE, PAGE_DATA, PageFiles, stamp_of
from armrunner.store.record import SCHEMA, RunRecord
from armrunner.store.result import Key, Result
from armrunner.store.trace import decode_line, encode_line, read_records
from armrunner.tasks.task import Task

RECORD = "run.json"
_RESULTS = "results.jsonl"
_TASKS = "tasks.jsonl"
_LOCK = ".armrunner.lock"
JUDGE = "judge"
_REQUESTS = "requests"
_OF_TRIALS = ("traces", "changes", JUDGE, _REQUESTS)
_OURS = (RECORD, _RESULTS, _TASKS, *_OF_TRIALS, "summary.md", "summary.json", PAGE, PAGE_DATA, ".gitignore")


class TrialFiles(NamedTuple):
    """The paths that one try of a trial writes to, relative to `folder`."""

    folder: Path
    trace: str
    changes: str


def requests_file(trace: str) -> str:
    """The path of a try's requests, from that of its trace."""
    return f"{_REQUESTS}/{trace.removeprefix('traces/')}"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def argument(self) -> str:
        """The folder as one word of a shell command. Advice must name its run, as a bare command takes the latest."""
        path = self.path
        with suppress(OSError, ValueError):  # it lies elsewhere, or the working folder is gone
            path = path.relative_to(Path.cwd())
        is_ambiguous = str(path) == "latest" or str(path).startswith(("-", "~"))
        return shlex.quote(f"./{path}" if is_ambiguous else str(path))

    @property
    def holds_a_run(self) -> bool:
        return (self.path / RECORD).is_file()

    @property
    def has_requests(self) -> bool:
        return (self.path / _REQUESTS).is_dir()

    @property
    def summary_path(self) -> Path:
        return self.path / "summary.md"

    @property
    def page(self) -> PageFiles:
        return PageFiles(self.path)

    def stamp(self, traces: Iterable[str]) -> str:
        """A hash that changes when the results, the tasks or one of these traces does."""
        return stamp_of(self.path / name for name in (_RESULTS, _TASKS, *traces))

    @property
    def last_written(self) -> float:
        return max(path.stat().st_mtime for path in (self.path / RECORD, self.path / _RESULTS) if path.exists())

    @property
    def is_running(self) -> bool:
        try:
            with (self.path / _LOCK).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def check_unused(self) -> None:
        """Raise UsageError if a new run here would overwrite anything."""
        if self.holds_a_run:
            raise UsageError(f"{self.path} already holds a run. Add --resume to continue it, or choose another --out.")
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"--out {self.path} is a file. Name a folder.")
        clashes = [name for name in _OURS if (self.path / name).exists()]
        if clashes and not (self.path / _LOCK).exists():
            raise UsageError(f"{self.path} holds {clashes[0]}, which a run would overwrite. Choose another --out.")

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Make the folder if need be, and be the only process that writes to it."""
        with ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(self.path / _LOCK, wait=False))
            except BlockingIOError as error:
                raise UsageError(f"Another armrunner is running in {self.path}. Wait for it, or stop it.") from error
            except OSError as error:
                raise UsageError(f"Cannot write to {self.path}: {error.strerror}. Choose another --out.") from error
            if not self.holds_a_run:  # ignoring itself keeps the run out of every snapshot
                write_atomically(
                    self.path / ".gitignore",
                    "".join(f"/{name}\n" for name in (*_OURS, _LOCK, "results.*.jsonl", ".*.tmp")),
                )
            self._cut_torn_line()
            yield

    def read_record(self) -> RunRecord:
        path = self.path / RECORD
        try:
            table = json.loads(read_text(path))
            if msgspec.convert(table, _Versioned).schema > SCHEMA:
                raise UsageError(f"{path} was written by a later armrunner. Upgrade to open it.")
            record = msgspec.convert(table, RunRecord)
        except (ValueError, msgspec.ValidationError) as error:
            raise UsageError(f"{path} is damaged: {error}. Restore it, or start a new run.") from error
        if "gateway" in table["settings"]:
            return record
        # It began without a gateway, and its later trials must be measured as its earlier ones were.
        return replace(record, settings=replace(record.settings, gateway="off", couple=False))

    def write_record(self, record: RunRecord) -> None:
        record = replace(record, arms=[arm.without_credentials() for arm in record.arms])
        write_atomically(self.path / RECORD, json.dumps(msgspec.to_builtins(record), indent=2) + "\n")
        self.__dict__.pop("_file_names", None)

    def read_tasks(self) -> dict[str, Task]:
        try:
            tasks = [msgspec.convert(table, Task) for table in read_records(self.path / _TASKS)]
        except (OSError, msgspec.ValidationError) as error:
            raise UsageError(f"Cannot read the tasks kept in {self.path / _TASKS}: {error}.") from error
        return {task.id: task for task in tasks}

    def write_tasks(self, tasks: list[Task]) -> None:
        write_atomically(self.path / _TASKS, msgspec.json.Encoder().encode_lines(tasks).decode())

    def read_results(self) -> list[Result]:
        """Every line of results.jsonl, in order.

        A torn last line is passed over. Any other bad line is a paid trial that was damaged, and raises UsageError.
        """
        path, results = self.path / _RESULTS, []
        with suppress(FileNotFoundError), path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    if content := line.removeprefix(codecs.BOM_UTF8).strip():
                        results.append(msgspec.convert(decode_line(content), Result))
                except ValueError as error:
                    if line.endswith(b"\n"):
                        raise UsageError(
                            f"Line {number} of {path} is no result: {error}. Mend it, or remove that line "
                            f"to have `armrunner --resume {self.argument}` run its trial again."
                        ) from error
        return results

    def append(self, result: Result) -> None:
        """Add a line to results.jsonl. It is on disk when this returns."""
        try:
            with (self.path / _RESULTS).open("ab") as file:
                jsonlines.Writer(file, dumps=encode_line, flush=True).write(result)
                os.fsync(file.fileno())
        except OSError:
            self._cut_torn_line()
            raise

    def amend(self, result: Result) -> None:
        """Put a result in the place of its try's line. A second line would count the agent's cost twice."""
        self.write_results([result if line.trace == result.trace else line for line in self.read_results()])

    def supersede_results(self, results: list[Result]) -> Path:
        """Replace every line, and return the file that keeps the earlier ones."""
        names = (self.path / f"results.{number}.jsonl" for number in count(1))
        earlier = next(path for path in names if not path.exists())
        write_atomically(earlier, read_text(self.path / _RESULTS))
        self.write_results(results)
        return earlier

    def write_results(self, results: list[Result]) -> None:
        write_atomically(self.path / _RESULTS, "".join(f"{encode_line(result).decode()}\n" for result in results))

    def copy_trials_from(self, other: "RunFolder") -> None:
        """Copy the traces and saved files of a run with the same arms and tasks. Links are not followed."""
        for name in _OF_TRIALS:
            if (other.path / name).is_dir():
                shutil.copytree(other.path / name, self.path / name, symlinks=True, dirs_exist_ok=True)

    def write_summary(self, markdown: str, as_json: str) -> None:
        write_atomically(self.summary_path, markdown)
        write_atomically(self.summary_path.with_suffix(".json"), as_json)

    def tries(self, key: Key) -> Iterator[TrialFiles]:
        """The files of a trial's first try, its second, and so on without end."""
        arm, task, attempt = key
        arm_names, task_names = self._file_names
        for number in count(1):
            stem = f"{arm_names[arm]}/{task_names[task]}#{attempt}{f'.try{number}' if number > 1 else ''}"
            yield TrialFiles(self.path, f"traces/{stem}.jsonl", f"changes/{stem}")

    def next_try(self, key: Key) -> TrialFiles:
        """The files of the trial's first try that has no trace yet."""
        return next(files for files in self.tries(key) if not (self.path / files.trace).exists())

    def begun_tries(self, key: Key) -> Iterator[TrialFiles]:
        """The files of each try that has a trace, whether or not it has ended."""
        return takewhile(lambda files: (self.path / files.trace).exists(), self.tries(key))

    def last_trace(self, key: Key) -> str | None:
        """The trace of the trial's latest try, whether or not that has ended."""
        return [None, *(files.trace for files in self.begun_tries(key))][-1]

    def within(self, name: str) -> Path | None:
        """The full path for one that a result names.

        None if it points out of the folder, which may have come from anyone.
        """
        return self.path / name if is_safe_path(name) else None

    @cached_property
    def _file_names(self) -> tuple[dict[str, str], dict[str, str]]:
        record = self.read_record()
        return safe_names(arm.name for arm in record.arms), safe_names(task.id for task in record.tasks)

    def _cut_torn_line(self) -> None:
        """Remove a half-written last line, as a line appended to it would be lost with it."""
        path = self.path / _RESULTS
        data = path.read_bytes() if path.exists() else b""
        if not data or data.endswith(b"\n"):
            return
        whole = data.rfind(b"\n") + 1
        try:
            json.loads(data[whole:])
        except ValueError:
            os.truncate(path, whole)
        else:
            with path.open("ab") as file:
                file.write(b"\n")


class _Versioned(msgspec.Struct):
    schema: int
