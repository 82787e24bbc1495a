"""Grading one saved trial again, where what the run folder keeps of it is enough."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from armrunner.commands.offline_grader import OfflineGrader
from armrunner.errors import UsageError
from armrunner.grading.evidence import Finding
from armrunner.grading.grade import Grade
from armrunner.providers.secrets import MASK
from armrunner.store.changes import first_round_folder, read_end_state
from armrunner.store.failures import rules_for
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.recording import read_recording
from armrunner.store.result import Result, Round
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import IGNORED_FILES, MASKED_FILES, EndState
from armrunner.trial.graded_outcome import Outcome, staleness_of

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

    def regraded(self, result: Result) -> Result:
        result = replace(result, family=self.task.family)
        due = self._is_changed or result.failure == "grader"
        if not (due and result.changes and rules_for(result.failure).regradable):
            return result
        try:
            again = self._graded_again(result, self.folder.path / result.changes)
        except _TooLittleKeptError as error:
            return replace(result, not_regraded=str(error)) if result.is_scored or self._is_changed else result
        return result if again.failure == result.failure == "grader" and not self._is_changed else again

    @cached_property
    def _is_changed(self) -> bool:
        return replace(self.task, family=self.was.family, timeout=self.was.timeout) != self.was

    def _graded_again(self, result: Result, files: Path) -> Result:
        rounds, messages = list(result.round_details), self._messages(result)

        def again(index: int, folder: Path) -> Grade:
            if not folder.is_dir():
                raise UsageError(f"{folder} is gone, so that trial cannot be graded again. Nothing was changed.")
            graded = self._grade(result, rounds[index], read_end_state(folder), messages.get(index + 1, ""))
            rounds[index] = replace(rounds[index], **Outcome(grade=graded).round_fields())
            return graded

        final = again(len(rounds) - 1, files)
        first = final if len(rounds) == 1 else None
        if len(rounds) > 1 and rules_for(rounds[0].failure).regradable:
            first = again(0, first_round_folder(files))
            if not rules_for(first.failure).recoverable:  # by these graders, the trial would have ended there
                final = first
        staleness = result.staleness and first and staleness_of(first, recovered=result.staleness == "recovered")
        fields = Outcome(grade=final).result_fields(rounds)
        fields["first_pass"] &= not result.recovery_cut_off
        return replace(result, staleness=staleness, not_regraded=None, **fields)

    def _grade(self, result: Result, played: Round, left: EndState, message: str) -> Grade:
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
        if task.answer and "answer" not in settled and MASK in message:
            raise _TooLittleKeptError("the answer as it was before masking")
        compares_more = IGNORED_FILES in (result.not_regraded or "") or not set(was.ignore) <= set(task.ignore)
        if task.compare != "off" and compares_more and IGNORED_FILES in left.unkept:
            raise _TooLittleKeptError(IGNORED_FILES)
        graded = self.grader.grade(task, left, message, drifted=drifted, settled=settled)
        if graded.differences and MASKED_FILES in left.unkept and played.failure != "mismatch":
            raise _TooLittleKeptError(MASKED_FILES)
        if checks:
            self._require_trustworthy_check(
                not graded.fault_of("check"), _recorded_passes(played, was).get("check"), left, result
            )
        return graded

    def _require_trustworthy_check(self, passes: bool, passed: bool | None, left: EndState, result: Result) -> None:
        """Raise _TooLittleKeptError if a new outcome may come from what the rebuilt workspace lacks."""
        if not passes and left.unkept:
            raise _TooLittleKeptError(left.unkept[0])
        if passed is None or passes == passed:
            return
        if result.not_regraded:
            differs = _WHAT_THE_CHECK_READS in result.not_regraded
        else:
            differs = passed == bool(self.grader.grade(self.was, left, "", settled={"answer": None}).fault_of("check"))
        if differs:
            raise _TooLittleKeptError(_WHAT_THE_CHECK_READS)

    def _messages(self, result: Result) -> dict[int, str]:
        """The agent's final message in each round."""
        if not self.task.answer:
            return {}
        arm = self.record.arm(result.arm)
        version = self.record.agent_versions[arm.agent]
        recording = read_recording(self.folder.path / result.trace, arm, version, passed=result.passed)
        if self.task.calls is None or result.returned_bytes is None or result.replay:
            return recording.messages
        return dict.fromkeys(range(1, result.rounds + 1), "\n".join(step.output for step in recording.steps))


def _recorded_passes(played: Round, task: Task) -> dict[str, bool]:
    """Whether each grader passed in the round. An older run's rounds have only their failure to tell by."""
    if played.met or played.failure not in (None, "check-failed"):
        return played.met
    return ({"check": not played.failure} if task.check else {}) | ({"answer": True} if task.answer else {})


def _recorded_finding(grader: str, passed: bool, result: Result) -> Finding:
    if passed:
        return Finding()
    subjects = ("The check ", "The verifier ") if grader == "check" else ("The answer ",)
    return Finding(
        result.detail if result.detail.startswith(subjects) else f"The {grader} failed, as it did in the run."
    )
