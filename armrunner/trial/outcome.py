"""How a round ended, and the fields of a result that follow from that."""

from dataclasses import dataclass
from typing import Any

from armrunner.grading.grade import Grade
from armrunner.store.result import Round, Staleness, status_of
from armrunner.tasks.workspace import EndState
from armrunner.trial.blame import Fault

_MOST_DIFFS = 200

_RECOVERABLE = ("mismatch", "check-failed", "timeout", "too-many-turns", "crash")


@dataclass(frozen=True)
class Outcome:
    cause: Fault | None = None
    """What ended the round, whatever its grade."""
    grade: Grade | None = None
    left: EndState | None = None

    @property
    def failure(self) -> str | None:
        return self.cause.kind if self.cause else self.grade.failure if self.grade else None

    @property
    def is_recoverable(self) -> bool:
        return self.failure in _RECOVERABLE

    def round_fields(self) -> dict[str, Any]:
        graded = self.grade or Grade()
        return {
            "failure": self.failure,
            "eof_pass": not self.cause and graded.passes_but_for_eof,
            "met": {name: not found.fault for name, found in graded.findings.items() if not found.error},
        }

    def result_fields(self, rounds: list[Round]) -> dict[str, Any]:
        """For a trial that ends with this outcome."""
        graded = self.grade or Grade()
        return graded_fields(graded) | {
            "status": status_of(self.failure),
            "passed": self.failure is None,
            "failure": self.failure,
            "detail": self.cause.detail if self.cause else graded.detail,
            "first_pass": self.failure is None and rounds[0].failure is None,
            "eof_pass": self.round_fields()["eof_pass"],
            "round_details": rounds,
        }


def graded_fields(grade: Grade) -> dict[str, Any]:
    """The fields of a result that describe its files."""
    diffs = [str(difference) for difference in grade.differences[:_MOST_DIFFS]]
    return {"diffs": diffs, "files_matched": grade.files_matched, "files_graded": grade.files_graded}


def staleness_of(grade: Grade, *, recovered: bool) -> Staleness | None:
    outcomes: dict[str | None, Staleness] = {"refused": "refused", "lost": "silently-wrong"}
    return ("recovered" if recovered else "applied") if grade.drift == "kept" else outcomes.get(grade.drift)
