"""The answer as a comment on a pull request."""

import re
from functools import cache
from itertools import groupby

from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.report.answer import Answer
from armrunner.report.caveats import Aside, caveats
from armrunner.report.formatting import code, prose
from armrunner.report.templating import render

LARGEST = 65_000
"""In bytes. GitHub takes 65,536 characters, and whoever posts the comment adds a marker and a link."""
_LONGEST_SENTENCE = 1500
_MOST_ASIDES = 10
_LIVE_WORD = re.compile(r"(?<!\S)(?=\S*(?:@|#\d|://|www\.|gh-\d|:[\w+-]+:|\$\S+\$))(\S+)", re.IGNORECASE)
"""GitHub makes a mention, a link, an emoji or a formula of such a word, however it is escaped, except in code."""


def to_comment(run_results: RunResults, summary: Summary) -> str:
    asides = [each for each in caveats(summary, run_results.record) if isinstance(each, Aside)]
    inert = cache(_inert)

    def write(answer: Answer) -> str:
        return render("comment.md", answer=answer, asides=asides[:_MOST_ASIDES], inert=inert)

    return write(Answer.of(run_results, summary).cut_until(lambda answer: len(write(answer).encode()) <= LARGEST))


def _inert(sentence: str) -> str:
    """The sentence with no markup but bold and code. Even our own sentences may quote an agent or a provider."""
    from armrunner.report.spans import spans_of  # slow

    written = []
    for is_bold, spans in groupby(spans_of(sentence, _LONGEST_SENTENCE), key=lambda span: span.is_bold):
        pieces = [
            (span.is_code or place % 2 == 1, text)
            for span in spans
            for place, text in enumerate([span.text] if span.is_code else _LIVE_WORD.split(span.text))
            if text
        ]
        # Two code spans that touch would run their backticks together.
        text = "".join(
            (code if is_code else prose)("".join(text for _, text in alike))
            for is_code, alike in groupby(pieces, key=lambda piece: piece[0])
        )
        written.append(f"**{text}**" if is_bold else text)
    return "".join(written)
