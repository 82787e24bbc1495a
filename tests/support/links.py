"""The links of a Markdown page that lead to no file or heading, as GitHub would render it."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt


def broken_links(page):
    spans = (span for token in _tokens(page) for span in token.children or ())
    for link in filter(None, (span.attrGet("href") or span.attrGet("src") for span in spans)):
        address = urlsplit(unquote(link))
        target = page.parent / address.path if address.path else page
        if address.scheme:
            continue
        if not target.exists() or (address.fragment and address.fragment not in _anchors(target)):
            yield link


def _anchors(page):
    """GitHub drops a heading's punctuation, and numbers the repeats of a heading from 1."""
    headings = (token for opening, token in pairwise(_tokens(page)) if opening.type == "heading_open")
    texts = ("".join(span.content for span in heading.children) for heading in headings)
    counts = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())
