"""Expectations as a bundle holds them: all that a verdict rests on, with numbers in place of the user's words."""

from msgspec.structs import replace

from armrunner.grading.scores import BUILT_IN_KINDS, ExpectationResult
from armrunner.store.record import RunRecord, TaskInfo
from armrunner.store.result import WITHHELD, Result


class PublicNames:
    """Numbers a run's expectations and their subjects, each in the order in which it is first met."""

    def __init__(self, record: RunRecord) -> None:
        self._record = record
        self._subjects: dict[str, str] = {}
        self._names: dict[str, dict[str, str]] = {}

    def task(self, info: TaskInfo) -> TaskInfo:
        return replace(info, subjects=[each and self._subject(each) for each in info.subjects], prompt=None)

    def declared_without(self) -> dict[str, list[str]]:
        return {arm: list(map(self._subject, subjects)) for arm, subjects in self._record.declared_without.items()}

    def expectations(self, result: Result) -> list[ExpectationResult]:
        return [
            replace(
                each,
                name=each.name if each.kind in BUILT_IN_KINDS else self._name(result.task, each),
                detail=WITHHELD,
                subject=each.subject and self._subject(each.subject),
            )
            for each in result.expectations
        ]

    def _name(self, task: str, expectation: ExpectationResult) -> str:
        names = self._names.setdefault(task, {})
        return names.setdefault(expectation.name, f"expectation-{len(names) + 1}")

    def _subject(self, subject: str) -> str:
        kind = subject.partition(" ")[0]
        return self._subjects.setdefault(subject, f"{kind} {kind}-{len(self._subjects) + 1}")
