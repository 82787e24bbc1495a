"""Reading a judge's reply."""

import re

from msgspec import Struct

from armrunner.grading.prose.cutting import MARK
from armrunner.grading.prose.question import Question

CUT = "The evidence was cut to fit."
MISQUOTED = "Its quote is not in the evidence."
_LABEL = re.compile(r"^[ \t*_#-]*(reason|quote|decision)[*_]*:[*_]*", re.IGNORECASE | re.MULTILINE)
_DECISION = re.compile(r"\W*(true|false)\W*", re.IGNORECASE)
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_LONGEST_SHOWN = 300


class UnreadableError(Exception):
    pass


class Ruling(Struct, frozen=True, omit_defaults=True):
    met: bool
    reason: str
    quote: str = ""
    misquoted: bool = False
    """The quote is not in the evidence. The decision stands."""

    def sentence(self, question: Question) -> str:
        parts = [f"The judge found it {'true' if self.met else 'false'}: {_shown(self.reason).rstrip('.')}."]
        if self.misquoted:
            parts.append(MISQUOTED)
        elif self.quote:
            parts.append(f'It quotes "{_shown(self.quote)}".')
        return " ".join([*parts, *([CUT] if question.is_cut else [])])


def read_reply(reply: str, question: Question) -> Ruling:
    """Raises UnreadableError, and never guesses, unless the reply has a reason, a quote and one clear decision."""
    _, *parts = _LABEL.split(_THINKING.sub("", reply))
    labelled = [(label.lower(), text.strip()) for label, text in zip(parts[::2], parts[1::2], strict=True)]
    fields = dict(reversed(labelled))
    # A second decision may be one that the trial planted, and the judge quoted.
    found = [_DECISION.fullmatch(text.partition("\n")[0]) for label, text in labelled if label == "decision"]
    decisions = {match and match[1].lower() for match in found}
    if decisions not in ({"true"}, {"false"}):
        raise UnreadableError("has no one decision of true or false")
    if not fields.get("reason") or "quote" not in fields:
        raise UnreadableError("lacks a reason or a quote")
    quote = _plain(fields["quote"]).strip("\"'`“”<> ")
    quote = "" if quote.lower().rstrip(".") == "none" else quote
    evidence = _plain(question.evidence).lower()
    is_there = all(piece.strip(" .") in evidence for piece in re.split(r"\.\.\.|…", quote.lower()))
    return Ruling(decisions == {"true"}, " ".join(fields["reason"].split()), quote, misquoted=not is_there)


def _plain(text: str) -> str:
    return " ".join(word for line in text.splitlines() for word in line.removeprefix(MARK).split())


def _shown(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
