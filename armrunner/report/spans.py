"""Taking one of our Markdown sentences apart, to write it in another way."""

from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt


class Span(NamedTuple):
    text: str
    is_bold: bool
    is_code: bool


def spans_of(sentence: str, longest: int) -> list[Span]:
    """The sentence's spans, cut off after so many characters."""
    spans, is_bold, room = [], False, longest
    for token in _parser().parseInline(sentence)[0].children or []:
        if token.type.startswith("strong_"):
            is_bold = token.type == "strong_open"
        elif token.content:
            spans.append(Span(token.content[:room], is_bold, token.type == "code_inline"))
            if (room := room - len(token.content)) < 0:
                return [*spans, Span("...", is_bold=False, is_code=False)]
    return spans


def new_parser() -> MarkdownIt:
    """It knows only the marks that our own sentences use, so no HTML, link or image can come of a name."""
    return MarkdownIt("zero").enable(["backticks", "emphasis", "escape"])


_parser = cache(new_parser)
