"""Reading traces for the page. The end of a run reads only so much; `armrunner view` reads them all."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec import Struct

from armrunner.analysis.summary import Summary
from armrunner.analysis.trace_insights import Insights, InsightTally
from armrunner.report.formatting import code, listed, plural
from armrunner.report.page.data import as_script_data, block_data
from armrunner.report.page.grid import disagreement_ranks
from armrunner.report.traces.blocks import Block, BlockReader
from armrunner.store.page_files import size_of
from armrunner.version import __version__

_QUICK_TRIALS = 1500
_QUICK_BYTES = 50e6
_EMBEDDED_BYTES = 8e6
_DATA_FORMAT = 2


class Contents(Struct, frozen=True):
    """What the page has been given from the traces."""

    blocks: list[str]
    """The names of the blocks that the page can load."""
    insights: list[Insights] | None
    """None unless every trace was read: the disagreements, which come first, are no fair sample."""
    stamp: str = ""


class _Entry(NamedTuple):
    name: str
    task: str
    attempt: int
    has_failure: bool
    """An arm did not pass this task."""


def written_contents(reader: BlockReader, summary: Summary, *, everything: bool) -> Contents:
    """Write a script file for each block, unless those of an earlier call are still up to date."""
    files, entries = reader.folder.page, _entries(reader, summary)
    traces = (result.trace for result in reader.run_results.latest.values())
    stamp = f"{__version__} {_DATA_FORMAT} {reader.folder.stamp(traces)}"
    with suppress(ValueError, msgspec.ValidationError):
        kept = msgspec.convert(json.loads(files.read_index()), Contents)
        enough = kept.insights is not None or not everything
        if kept.stamp == stamp and enough and files.scripts().issuperset(kept.blocks):
            return kept
    chosen = entries if everything else list(_within_quick_limits(entries, reader))
    files.begin()
    insights = _read(
        reader, chosen, lambda name, data: files.write_script(name, f'armrunner.loaded("{name}",{data()});\n')
    )
    contents = Contents([entry.name for entry in chosen], insights if len(chosen) == len(entries) else None, stamp)
    files.write_index(json.dumps(msgspec.to_builtins(contents)))
    return contents


def embedded_contents(reader: BlockReader, summary: Summary) -> tuple[Contents, dict[str, str]]:
    """The contents of a page that stands alone, and the data of as many blocks as fit in it, by name."""
    blocks: dict[str, str] = {}
    room = _EMBEDDED_BYTES

    def keep(name: str, data: Callable[[], str]) -> None:
        nonlocal room
        if room > 0:
            blocks[name] = data()
            room -= len(blocks[name])

    insights = _read(reader, _entries(reader, summary), keep)
    return Contents(list(blocks), insights), blocks


def _entries(reader: BlockReader, summary: Summary) -> list[_Entry]:
    """The blocks that have a result, those most worth reading first.

    Every task with a fail gets the attempt that it opens at before any gets a second.
    """
    run_results = reader.run_results
    ranks = disagreement_ranks(summary)
    begun = {key[1:] for key in run_results.latest}
    failing = {key[1:] for key, result in run_results.latest.items() if not result.passed}
    failing_tasks = {task for task, _ in failing}
    entries = [
        _Entry(f"{number}-{attempt}", task.id, attempt, task.id in failing_tasks)
        for number, task in enumerate(run_results.record.tasks)
        for attempt in run_results.attempts
        if (task.id, attempt) in begun
    ]
    opening = {(task, reader.most_interesting_attempt(task)) for task in failing_tasks}

    def order(entry: _Entry) -> tuple[bool, bool, int]:
        block = entry.task, entry.attempt
        return block not in opening, block not in failing, ranks.get(entry.task, len(ranks))

    return sorted(entries, key=order)


def left_out_of(contents: Contents, reader: BlockReader, summary: Summary) -> str:
    """Which traces the page lacks, as Markdown, or nothing."""
    entries, kept = _entries(reader, summary), set(contents.blocks)
    if not (missing := sum(entry.name not in kept for entry in entries)):
        return ""
    shown, disagreeing = {entry.task for entry in entries if entry.name in kept}, disagreement_ranks(summary)
    sentences = [
        f"This page leaves out the traces of {missing:,} of the {plural(len(entries), 'attempt')} at its tasks."
    ]
    if kept and disagreeing:
        lacking = [task for task in disagreeing if task not in shown]
        sentences.append(
            f"It has none for {plural(len(lacking), 'task')} on which the arms disagree: {listed(lacking)}."
            if lacking
            else "It has an attempt of every task on which the arms disagree."
        )
    return " ".join([*sentences, f"{code(f'armrunner view {summary.run}')} shows them all."])


def _within_quick_limits(entries: list[_Entry], reader: BlockReader) -> Iterator[_Entry]:
    """The blocks to read at the end of a run. Of a run too large to read whole, those that one would open first."""
    room, most = _QUICK_BYTES, _QUICK_TRIALS // len(reader.arms)
    for entry in entries if len(entries) <= most else [entry for entry in entries if entry.has_failure][:most]:
        results = (reader.run_results.latest.get((arm, entry.task, entry.attempt)) for arm in reader.arms)
        needed = sum(size_of(reader.folder.within(result.trace)) for result in results if result)
        if needed <= room:
            room -= needed
            yield entry


def _read(reader: BlockReader, entries: list[_Entry], keep: Callable[[str, Callable[[], str]], None]) -> list[Insights]:
    """Pass each block to `keep`, and return the arms' insights.

    One block is in memory at a time, and it is aligned only if `keep` asks for its data.
    """
    tallies = {arm: InsightTally(arm) for arm in reader.arms}

    def read_block(entry: _Entry) -> None:
        groups = [reader.columns(entry.task, entry.attempt, group) for group in reader.groups]
        for column in chain.from_iterable(groups):
            if column.result:
                tallies[column.arm].add(column.result, column.transcript)
        keep(
            entry.name,
            lambda: as_script_data(block_data([Block.of(entry.task, entry.attempt, columns) for columns in groups])),
        )

    for entry in entries:
        read_block(entry)
    return [tally.insights() for tally in tallies.values()]
