"""How a round ended, and the fields of a result that follow from that."""

from dataclasses import dataclass, field
from typing import TypedDict

from armrunner.grading.grade import Grade
from armrunner.grading.scores import ExpectationResult, score_of
from armrunner.store.failures import Status, rules_for, status_of
from armrunner.store.result import Round, Staleness
from armrunner.tasks.workspace import EndState
from armrunner.trial.exit_cause import Fault

_MOST_DIFFS = 200


class RoundFields(TypedDict):
    """The fields of a `Round` that follow from how it ended."""

    failure: str | None
    eof_pass: bool
    met: dict[str, bool]


class ResultFields(TypedDict):
    """The fields of a `Result` that follow from how its rounds ended. `regrade` replaces these."""

    status: Status
    passed: bool
    failure: str | None
    detail: str
    awaits_judge: bool
    diffs: list[str]
    expectations: list[ExpectationResult]
    score: float | None
    first_pass: bool
    eof_pass: bool
    files_matched: int | None
    files_graded: int | None
    round_details: list[Round]


@dataclass(frozen=True)
class Outcome:
    """How one round ended: its fault if it had one, its grade, and the files that it left."""

    cause: Fault | None = None
    """What ended the round, whatever its grade."""
    grade: Grade | None = None
    left: EndState | None = None
    metrics: dict[str, float | None] = field(default_factory=dict)

    @property
    def failure(self) -> str | None:
        return self.cause.kind if self.cause else self.grade.failure if self.grade else None

    @property
    def awaits_judge(self) -> bool:
        return bool(not self.cause and self.grade and self.grade.open_questions)

    def may_be_mended(self, declared_without: list[str]) -> bool:
        """Whether a recovery round could help. It cannot give the arm a tool or a skill that it lacks."""
        if self.failure == "unmet" and self.grade:
            return any(not each.met and each.subject not in declared_without for each in self.grade.expectations)
        return rules_for(self.failure).recoverable

    def round_fields(self) -> RoundFields:
        findings = self.grade.findings if self.grade else {}
        met = {name: not found.fault for name, found in findings.items() if not found.error}
        return RoundFields(failure=self.failure, eof_pass=self._eof_pass, met=met)

    def result_fields(self, rounds: list[Round]) -> ResultFields:
        """The fields for a trial that had these rounds and ends with this outcome."""
        graded = self.grade or Grade()
        return ResultFields(
            status=status_of(self.failure),
            passed=self.failure is None,
            failure=self.failure,
            detail=self.cause.detail if self.cause else graded.detail,
            awaits_judge=self.awaits_judge,
            diffs=[str(difference) for difference in graded.differences[:_MOST_DIFFS]],
            expectations=[] if self.cause else graded.expectations,
            score=self._score,
            first_pass=self.failure is None and not next(r for r in rounds if r.turn == rounds[-1].turn).failure,
            eof_pass=self._eof_pass,
            files_matched=graded.files_matched,
            files_graded=graded.files_graded,
            round_details=rounds,
        )

    @property
    def _score(self) -> float | None:
        if not rules_for(self.failure).scored:
            return None
        return score_of(self.grade.expectations) if self.grade and not self.cause else 0.0

    @property
    def _eof_pass(self) -> bool:
        return not self.cause and (self.grade or Grade()).passes_but_for_eof


def staleness_of(grade: Grade, *, recovered: bool) -> Staleness | None:
    """How the agent dealt with a change behind its back. None if no change was made."""
    outcomes: dict[str | None, Staleness] = {"refused": "refused", "lost": "silently-wrong"}
    return ("recovered" if recovered else "applied") if grade.drift == "kept" else outcomes.get(grade.drift)
