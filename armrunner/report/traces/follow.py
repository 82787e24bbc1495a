"""Tailing a trial while it runs."""

import time
from collections.abc import Iterator
from itertools import product
from typing import BinaryIO

from rich.text import Text

from armrunner.analysis.results import RunResults
from armrunner.errors import UsageError
from armrunner.report.traces.blocks import BlockReader
from armrunner.report.traces.text import TextView
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Key
from armrunner.store.transcript import Step, TranscriptReader

_POLL_SECONDS = 0.2


def follow(
    reader: BlockReader, view: TextView, arms: list[str], task: str | None, attempt: int | None
) -> Iterator[Text]:
    """Follows a trial that is under way, waiting for one if need be, and ends with its outcome."""
    folder, record = reader.folder, reader.run_results.record
    tasks = [task] if task else [each.id for each in record.tasks]
    keys = list(product(arms, tasks, [attempt] if attempt else reader.run_results.attempts))
    key, trace = _await_trial(folder, record, keys)
    path = folder.within(trace)
    if not (path and path.is_file()):
        raise UsageError(f"The trace {trace} is missing from {folder.path}. Leave out --follow to see the rest.")
    yield from view.lines(f"{key[0]} on {key[1]}, attempt {key[2]}", "bold")
    arm = record.arm(key[0])
    transcript = TranscriptReader(arm, record.agent_versions[arm.cli])
    with path.open("rb") as file:
        for line in _tail(file, folder, trace):
            yield from _new_lines(view, transcript.feed(line))
    column = BlockReader(folder, RunResults.read(folder, record), whole_diffs=True).column(key)
    yield Text()
    yield from view.outcome(column)
    yield from view.diffs([column])


def _new_lines(view: TextView, steps: list[Step]) -> Iterator[Text]:
    opened: set[int] = set()
    for step in steps:
        if step.kind == "printed":
            yield from view.lines(step.text, "dim")
        elif step.size is None or (id(step) not in opened and sum(each is step for each in steps) > 1):
            opened.add(id(step))  # one line can bring both a call and its result
            yield Text()
            yield from view.opening(step)
        else:
            yield from view.result(step)


def _await_trial(folder: RunFolder, record: RunRecord, keys: list[Key]) -> tuple[Key, str]:
    """The key and the trace of a trial that is under way, or else of the last that ended."""
    while True:
        running = folder.is_running
        latest = RunResults.read(folder, record).latest
        for key in keys:
            result = latest.get(key)
            trace = None if result and result.is_scored else folder.last_trace(key)
            if trace and not (result and result.trace == trace):
                return key, trace
        ended = [latest[key] for key in keys if key in latest]
        if ended and (not running or len(ended) == len(keys)):
            last = max(ended, key=lambda result: result.started_at)
            return last.key, last.trace
        if not running:
            raise UsageError(
                f"No such trial has started, and nothing is running in {folder.path}. "
                f"Continue the run with: armrunner --resume {folder.argument}"
            )
        time.sleep(_POLL_SECONDS)


def _tail(file: BinaryIO, folder: RunFolder, trace: str) -> Iterator[bytes]:
    """Yield the trace's whole lines, until the trial has a result or its runner is gone."""
    partial, checked = b"", 0.0
    while True:
        over = not folder.is_running
        if (written := folder.last_written) != checked:
            checked, over = written, over or any(result.trace == trace for result in folder.read_results())
        for line in file:
            partial += line
            if partial.endswith(b"\n"):
                yield partial
                partial = b""
        if over:
            return
        time.sleep(_POLL_SECONDS)
