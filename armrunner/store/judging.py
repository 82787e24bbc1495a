"""What a run folder keeps of its judge's work: a folder under judge/ for each try of a trial."""

import hashlib
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from armrunner.events.token_counts import NO_TOKENS
from armrunner.files.operations import write_atomically
from armrunner.grading.grade import Grade
from armrunner.grading.prose.reply import Ruling
from armrunner.store.folder import JUDGE, RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import BlockKey, JudgeSpend, Result
from armrunner.store.trace import decode_line, encode_line, read_records
from armrunner.tasks.task import Task


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of answers.jsonl: what came of putting one question to a judge, once."""

    judge: str
    question: str
    """A hash of all that the judge was sent."""
    statement: str
    evidence: str = ""
    """The file that holds it."""
    is_cut: bool = False
    reply: str = ""
    ruling: Ruling | None = None
    error: str | None = None
    """Why there is no ruling."""
    spend: JudgeSpend | None = None
    """None where another trial paid for it, or nothing was billed."""


class Unjudged(Struct, frozen=True, kw_only=True):
    """All that it takes to finish grading a trial once its judge answers, with neither the agent nor its files."""

    result: Result
    task: Task
    """Only its `compare` and `expect`, as they were when the trial was graded."""
    final: Grade
    first: Grade | None = None
    """The grade before the recovery rounds, where that is open too."""
    if_wrong: tuple[str, str] | None = None
    """The failure and detail that take the place of wrong work, as the agent had run out of time."""


@dataclass(frozen=True)
class JudgeFiles:
    path: Path

    @classmethod
    def of(cls, run: Path, trace: str) -> "JudgeFiles":
        stem = Path(trace).with_suffix("").parts[1:]
        return cls(run.joinpath(JUDGE, *(part for part in stem if part != "..")))

    def answers(self) -> list[Answer]:
        answers = []
        with suppress(FileNotFoundError):
            for record in read_records(self.path / "answers.jsonl"):
                with suppress(msgspec.ValidationError):  # its question is asked again
                    answers.append(msgspec.convert(record, Answer))
        return answers

    def add(self, answer: Answer, evidence: str = "") -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        if evidence:
            name = f"evidence-{hashlib.sha256(evidence.encode()).hexdigest()[:12]}.txt"
            (self.path / name).write_bytes(evidence.encode())
            answer = msgspec.structs.replace(answer, evidence=name)
        self.write_answers([*self.answers(), answer])

    def write_answers(self, answers: list[Answer]) -> None:
        write_atomically(self.path / "answers.jsonl", "".join(f"{encode_line(each).decode()}\n" for each in answers))

    def spend(self) -> JudgeSpend | None:
        """All that judging this try has cost, in the run and since."""
        spends = [answer.spend for answer in self.answers() if answer.spend]
        return total_spend(spends) if spends else None

    def read_unjudged(self) -> Unjudged | None:
        with suppress(OSError, ValueError):
            return msgspec.convert(decode_line((self.path / "unjudged.json").read_bytes()), Unjudged)
        return None

    def write_unjudged(self, unjudged: Unjudged | None) -> None:
        if unjudged:
            self.path.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path / "unjudged.json", encode_line(unjudged).decode())
        else:
            (self.path / "unjudged.json").unlink(missing_ok=True)


def answers_in(block: BlockKey, folder: RunFolder, record: RunRecord) -> list[Answer]:
    """The rulings that any try of any arm has got within a block."""
    return [
        answer
        for arm in record.arms
        for files in folder.begun_tries((arm.name, *block))
        for answer in JudgeFiles.of(folder.path, files.trace).answers()
        if answer.ruling
    ]


def total_spend(spends: list[JudgeSpend]) -> JudgeSpend:
    known = round(math.fsum(each.known_cost for each in spends), 10)
    is_known = all(each.cost is not None for each in spends)
    return JudgeSpend(
        calls=sum(each.calls for each in spends),
        tokens=sum((each.tokens for each in spends), NO_TOKENS),
        cost=known if is_known else None,
        partial_cost=0 if is_known else known,
        cost_estimated=any(each.cost_estimated for each in spends),
    )
