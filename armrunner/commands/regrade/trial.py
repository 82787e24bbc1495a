"""Grading one saved trial again, where what the run folder keeps of it is enough."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import anyio
from msgspec.structs import replace

from armrunner.commands.offline_grader import OfflineGrader, Played
from armrunner.errors import UsageError
from armrunner.grading.evidence import Finding
from armrunner.grading.expectations import is_settled
from armrunner.grading.grade import Grade
from armrunner.grading.reference import check_reads
from armrunner.planning.judge import statements_in
from armrunner.providers.secrets import MASK
from armrunner.store.changes import first_round_folder, read_changes_by_turn, read_end_state
from armrunner.store.failures import rules_for
from armrunner.store.folder import RunFolder
from armrunner.store.judging import JudgeFiles, Unjudged
from armrunner.store.record import RunRecord
from armrunner.store.recorded_trial import read_recorded_trial
from armrunner.store.result import Result, Round
from armrunner.store.saved_trace import SavedTrace
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import IGNORED_FILES, MASKED_FILES, EndState
from armrunner.trial.graded_outcome import staleness_of
from armrunner.trial.judged_result import with_only_expectations

_WHAT_THE_CHECK_READS = "all that the check reads"


class _TooLittleKeptError(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(f"the run does not keep {what}")


@dataclass
class TrialRegrader:
    """Grades one task's saved trials again.

    A check or an answer that has not changed keeps the finding that it gave on the real workspace.
    """

    was: Task
    task: Task
    folder: RunFolder
    record: RunRecord
    grader: OfflineGrader
    has_new_judge: bool = False

    def regraded(self, result: Result) -> Result | Unjudged:
        """The trial's new result, or what it takes to make one, which may need a judge."""
        result = replace(result, family=self.task.family)
        due = self._is_changed or result.failure == "grader"
        if not (due and result.changes and rules_for(result.failure).regradable):
            return result
        try:
            again = self._graded_again(result, self.folder.path / result.changes)
        except _TooLittleKeptError as error:
            return replace(result, not_regraded=str(error)) if result.is_scored or self._is_changed else result
        is_broken = any(each and each.broken and not each.open_questions for each in (again.first, again.final))
        return result if is_broken and result.failure == "grader" and not self._is_changed else again

    @cached_property
    def _is_changed(self) -> bool:
        if self.has_new_judge and statements_in(self.task):
            return True
        return replace(self.task, family=self.was.family, timeout=self.was.timeout) != self.was

    def _graded_again(self, result: Result, files: Path) -> Unjudged:
        rounds, messages = result.round_details, self._messages(result)

        def again(index: int, folder: Path) -> Grade:
            if not folder.is_dir():
                raise UsageError(f"{folder} is gone, so that trial cannot be graded again. Nothing was changed.")
            saved = Played(
                self._trace(result, rounds=index + 1),
                read_changes_by_turn(files),
                self.record.lost_skills.get(result.arm, []),
            )
            self._require_whole_story(rounds[index], saved)
            return self._grade(result, rounds[index], read_end_state(folder), messages.get(index + 1, ""), saved)

        final, first = again(len(rounds) - 1, files), None
        recovered, first_graded = len(result.graded_rounds) > 1, len(rounds) - len(result.graded_rounds)
        if recovered and rules_for(rounds[first_graded].failure).regradable:
            first = again(first_graded, first_round_folder(files))
        opening = first if recovered else final
        staleness = result.staleness and opening and staleness_of(opening, recovered=result.staleness == "recovered")
        stops_early = result.stops_early or self.task.stop_after is not None
        kept = JudgeFiles.of(self.folder.path, result.trace).read_unjudged()
        return Unjudged(
            result=replace(result, staleness=staleness, stops_early=stops_early, not_regraded=None),
            task=with_only_expectations(self.task),
            final=final,
            first=first,
            if_wrong=kept.if_wrong if kept else None,
        )

    def _trace(self, result: Result, rounds: int) -> SavedTrace:
        arm = self.record.arm(result.arm)
        return SavedTrace(self.folder.path / result.trace, arm, self.record.agent_versions[arm.cli], rounds)

    def _require_whole_story(self, played: Round, saved: Played) -> None:
        """Raise _TooLittleKeptError if the agent was ended before it could settle the expectations of today."""
        if played.cut_short and not anyio.run(is_settled, self.task, saved.trace.activity(self.task)):
            raise _TooLittleKeptError("what the agent would have done had `stop_after` not ended it")

    def _grade(self, result: Result, played: Round, left: EndState, message: str, saved: Played) -> Grade:
        was, task, drifted = self.was, self.task, bool(result.drift_landed)
        # A trial that an earlier regrade had to leave was graded by a version of the task that is gone.
        met = {} if result.not_regraded else _recorded_passes(played, was)
        same = {"check": (was.check, was.harbor) == (task.check, task.harbor), "answer": was.answer == task.answer}
        # Grading an answer is cheap, and says more of a wrong one than that it was wrong.
        same["answer"] &= MASK in message
        settled = {name: _recorded_finding(name, passed, result) for name, passed in met.items() if same.get(name)}
        checks = task.check is not None and "check" not in settled
        if checks and task.harbor and task.harbor.outside:
            raise _TooLittleKeptError("the files outside the workspace")
        if (
            (task.answer and "answer" not in settled) or (checks and check_reads(task, "ARMRUNNER_ANSWER"))
        ) and MASK in message:
            raise _TooLittleKeptError("the answer as it was before masking")
        compares_more = IGNORED_FILES in (result.not_regraded or "") or not set(was.ignore) <= set(task.ignore)
        if task.compare != "off" and compares_more and IGNORED_FILES in left.unkept:
            raise _TooLittleKeptError(IGNORED_FILES)
        graded = self.grader.grade(task, left, message, played=saved, drifted=drifted, settled=settled)
        if graded.differences and MASKED_FILES in left.unkept and played.failure != "mismatch":
            raise _TooLittleKeptError(MASKED_FILES)
        if checks:
            others = dict.fromkeys(["answer", *(expected.title for expected in was.expect)])
            as_it_was = partial(self.grader.grade, was, left, message, played=saved, settled=others)
            passed = _recorded_passes(played, was).get("check")
            self._require_trustworthy_check(not graded.fault_of("check"), passed, left, result, as_it_was)
        return graded

    def _require_trustworthy_check(
        self, passes: bool, passed: bool | None, left: EndState, result: Result, as_it_was: Callable[[], Grade]
    ) -> None:
        """Raise _TooLittleKeptError if a new outcome may come from what the rebuilt workspace lacks."""
        if not passes and left.unkept:
            raise _TooLittleKeptError(left.unkept[0])
        if passed is None or passes == passed:
            return
        if result.not_regraded:
            differs = _WHAT_THE_CHECK_READS in result.not_regraded
        else:
            differs = passed == bool(as_it_was().fault_of("check"))
        if differs:
            raise _TooLittleKeptError(_WHAT_THE_CHECK_READS)

    def _messages(self, result: Result) -> dict[int, str]:
        """The agent's final message in each round."""
        if not (self.task.answer or self.task.check):
            return {}
        arm = self.record.arm(result.arm)
        version = self.record.agent_versions[arm.cli]
        recorded = read_recorded_trial(self.folder.path / result.trace, arm, version, passed=result.passed)
        if self.task.calls is None or result.returned_bytes is None or result.replay:
            return recorded.messages
        return dict.fromkeys(range(1, result.rounds + 1), "\n".join(step.output for step in recorded.steps))


def _recorded_passes(played: Round, task: Task) -> dict[str, bool]:
    """Whether each grader passed in the round. An older run's rounds have only their failure to tell by."""
    if played.met or played.failure not in (None, "check-failed"):
        return played.met
    return ({"check": not played.failure} if task.check else {}) | ({"answer": True} if task.answer else {})


def _recorded_finding(grader: str, passed: bool, result: Result) -> Finding:
    if kept := next((each for each in result.expectations if (each.name, each.met) == (grader, passed)), None):
        return Finding(proof=kept.detail) if passed else Finding(kept.detail, partial=kept.partial)
    if passed:
        return Finding(proof=f"The {grader} passed, as it did in the run.")
    subjects = ("The check ", "The verifier ") if grader == "check" else ("The answer ",)
    return Finding(
        result.detail if result.detail.startswith(subjects) else f"The {grader} failed, as it did in the run."
    )
