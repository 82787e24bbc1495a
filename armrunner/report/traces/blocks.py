"""One task and attempt across the arms: aligned traces and diffs, read from the run folder."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from armrunner.analysis.alignment import FirstDifference, Row, align, first_difference
from armrunner.analysis.coupling import has_forked
from armrunner.analysis.diffs import Diff, diff_of
from armrunner.analysis.forks import Fork, ForkFinder
from armrunner.analysis.results import RunResults
from armrunner.analysis.trace_insights import Insights, InsightTally
from armrunner.errors import UsageError
from armrunner.grading.scores import BUILT_IN_KINDS, ExpectationResult
from armrunner.grading.visible import visible
from armrunner.report.formatting import dollars, duration, number, plural, printable
from armrunner.report.traces.forks import ForkMark, mark_of
from armrunner.store.changes import read_changes
from armrunner.store.children import add_children
from armrunner.store.folder import RunFolder, requests_file
from armrunner.store.result import Key, Result
from armrunner.store.transcript import Step, Transcript, read_transcript
from armrunner.tasks.task import Task

_MOST_FILES = 8
_MOST_DIFF_LINES = 60
_TITLES = {"message": "Model", "printed": "Printed", "problem": "Problem", "skill": "Skill loaded"}


class Column(Struct, frozen=True):
    """One arm's trial within a block."""

    arm: str
    result: Result | None
    trace: str | None
    transcript: Transcript
    diff: Diff | None
    notes: list[str]
    """What is missing or damaged."""
    fork: Fork | None = None
    """From the first column."""

    @property
    def outcome(self) -> str:
        if not self.result:
            return "no result yet" if self.trace else "not run"
        return f"{self.result.status}: {self.result.failure}" if self.result.failure else "pass"

    @property
    def figures(self) -> str:
        if not (result := self.result):
            return ""
        known = [
            f"score {result.score:.2f}"
            if result.score is not None and (self.expectations or 0 < result.score < 1)
            else "",
            plural(sum(result.tool_calls.values()), "call") if result.model_calls or result.tool_calls else "",
            plural(result.rounds, "round") if result.rounds > 1 else "",
            "ended by stop_after" if any(each.cut_short for each in result.round_details) else "",
            f"{number(result.tokens.total)} tokens" if result.tokens.total is not None else "",
            dollars(result.cost) if result.cost else "",
            duration(result.seconds) if result.rounds else "",
            *(f"{name} {'unknown' if value is None else f'{value:g}'}" for name, value in result.metrics.items()),
        ]
        return printable(", ".join(filter(None, known)))

    @property
    def expectations(self) -> list[ExpectationResult]:
        """The trial's expectations, unless they are only the files, the answer and the check, which `detail` covers."""
        listed = self.result.expectations if self.result else []
        return listed if any(each.kind not in BUILT_IN_KINDS for each in listed) else []

    @property
    def detail(self) -> str:
        """Why it did not pass, unless one of the expectations says just that."""
        detail = self.result.detail if self.result and self.result.failure else ""
        return "" if any(each.detail == detail for each in self.expectations) else detail


class Block(Struct, frozen=True):
    """The arms' trials of one task and attempt, with their steps aligned in rows."""

    task: str
    attempt: int
    columns: list[Column]
    """One for each arm. The others are compared with the first."""
    rows: list[Row]
    differences: dict[int, FirstDifference | None]
    """Where each column that has a trace first differs from the first column. None where it never does."""
    forks: dict[int, ForkMark]
    """Where each column forked from the first. That takes the place of a difference in the same row."""

    @classmethod
    def of(cls, task: str, attempt: int, columns: list[Column]) -> "Block":
        rows = align([column.transcript.steps for column in columns])
        traced = [index for index, column in enumerate(columns) if column.transcript.steps]
        others = traced[1:] if 0 in traced else []
        whole = [column.transcript.is_whole for column in columns]
        differences = {index: first_difference(rows, index, whole=whole[0] and whole[index]) for index in others}
        forks = {index: mark_of(column.fork, rows, index) for index, column in enumerate(columns) if column.fork}
        for index, mark in forks.items():
            if not (difference := differences.get(index)) or difference.row == mark.row:
                differences.pop(index, None)
        return cls(task, attempt, columns, rows, differences, forks)


class BlockReader:
    """Reads trials' transcripts and diffs from a run folder."""

    def __init__(
        self, folder: RunFolder, run_results: RunResults, *, whole_diffs: bool = False, forks: ForkFinder | None = None
    ) -> None:
        self.folder = folder
        self.run_results = run_results
        self.groups = [
            list(dict.fromkeys([part.baseline, *part.candidates, *part.arms])) for part in run_results.by_model()
        ]
        """Each model's arms, its baseline first."""
        self.arms = [arm for group in self.groups for arm in group]
        self._whole_diffs = whole_diffs
        self._forks = forks or ForkFinder(folder, run_results.record)

    def columns(self, task: str, attempt: int, arms: Iterable[str] = ()) -> list[Column]:
        first, *others = (self.column((arm, task, attempt)) for arm in arms or self.arms)
        return [first, *(replace(column, fork=self._fork(column.result, first.result)) for column in others)]

    def column(self, key: Key) -> Column:
        result = self.run_results.latest.get(key)
        trace = result.trace if result else self.folder.last_trace(key)
        transcript = self.transcript(key[0], trace) if trace else Transcript()
        if trace and transcript.steps and (not result or result.child_calls):
            self._add_children(transcript, key[0], trace)
        notes = _damage_notes(transcript, finished=result is not None)
        try:
            diff = self._diff(result) if result else None
        except (UsageError, OSError, ValueError, KeyError):
            diff, notes = None, [*notes, "There is no diff, as the task or the changed files are missing or damaged."]
        return Column(key[0], result, trace, transcript, diff, notes)

    def transcript(self, arm_name: str, trace: str) -> Transcript:
        arm = self.run_results.record.arm(arm_name)
        path = self.folder.within(trace)
        if not path:
            return Transcript(missing=True)
        return read_transcript(path, arm, self.run_results.record.agent_versions[arm.cli])

    def insights(self, arms: Iterable[str] = ()) -> list[Insights]:
        tallies = {arm: InsightTally(arm) for arm in arms or self.arms}
        for task in self.run_results.record.tasks:
            for arm, tally in tallies.items():
                for result in self.run_results.scored(arm, task.id):
                    tally.add(result, self.transcript(arm, result.trace))
        return [tally.insights() for tally in tallies.values()]

    def most_interesting_attempt(self, task: str, arms: Iterable[str] = ()) -> int:
        """The first attempt on which the arms' outcomes differ, else their scores, else the first that is no pass.

        Among equals, it is one that forked.
        """
        groups = [chosen] if (chosen := list(arms)) else self.groups

        def interest(attempt: int, arms: list[str]) -> tuple[bool, ...]:
            results = [result for arm in arms if (result := self.run_results.latest.get((arm, task, attempt)))]
            statuses, scores = {each.status for each in results}, {each.score for each in results if each.is_scored}
            return (
                statuses >= {"pass", "fail"},
                len(scores) > 1,
                "fail" in statuses,
                "error" in statuses,
                has_forked(results),
                bool(results),
            )

        attempts = self.run_results.attempts
        return max(attempts, key=lambda n: max(interest(n, group) for group in groups)) if attempts[1:] else 1

    def _fork(self, ours: Result | None, theirs: Result | None) -> Fork | None:
        return self._forks.fork_of((ours, theirs)) if ours and theirs else None

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        try:
            return self.folder.read_tasks()
        except UsageError:
            return {}

    def _add_children(self, transcript: Transcript, arm_name: str, trace: str) -> None:
        record, path = self.run_results.record, self.folder.path
        arm = record.arm(arm_name)
        add_children(transcript, path / trace, path / requests_file(trace), arm, record.agent_versions[arm.cli])

    def _diff(self, result: Result) -> Diff | None:
        if not result.changes or (result.files_graded is not None and not result.diffs):
            return None
        kept = self.folder.within(result.changes)
        if not (kept and kept.is_dir()):
            raise FileNotFoundError(result.changes)
        task, changes = self._tasks[result.task], read_changes(kept)
        if task.repository and result.diffs:  # the grade leaves out what git ignores, by rules that are not kept
            graded = "\n".join(result.diffs)
            changes = {
                path: entry
                for path, entry in changes.items()
                if path in (task.reference or {}) or visible(path) in graded
            }
        diff = diff_of(
            task,
            changes,
            drifted=bool(result.drift_landed),
            most_files=None if self._whole_diffs else _MOST_FILES,
            most_lines=None if self._whole_diffs else _MOST_DIFF_LINES,
        )
        return diff if diff.files else None


def _damage_notes(transcript: Transcript, *, finished: bool) -> list[str]:
    if transcript.missing:
        return ["The trace is missing."]
    notes = [f"The trace is torn: {plural(transcript.torn_lines, 'line')} could not be read."]
    notes = notes if transcript.torn_lines else []
    return [*notes, "The trace breaks off before the agent's exit."] if finished and not transcript.ended else notes


def shared_row_label(row: Row) -> str:
    """The label of a row in which every arm did the same."""
    numbers = [str(step.number) for step in row if step]
    calls = f", as calls {', '.join(numbers[:-1])} and {numbers[-1]}" if len(set(numbers)) > 1 else ""
    return f"the same in {'both' if len(row) == 2 else f'all {len(row)}'}{calls}"


def title_of(step: Step) -> str:
    if step.turn:
        return f"Prompt of turn {step.turn}"
    if step.kind == "prompt":
        return "Prompt" if step.round == 1 else f"Prompt of round {step.round}"
    return f"Check {'failed' if step.error else 'passed'}" if step.kind == "check" else _TITLES.get(step.kind, "")
