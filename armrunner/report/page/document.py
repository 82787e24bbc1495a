"""Putting the page together."""

import base64
import hashlib
import html
import re
from importlib.resources import files
from string import ascii_uppercase
from urllib.parse import urlencode

from markdown_it import MarkdownIt

from armrunner.analysis.arms import has_recovery_figures, passed_by_round
from armrunner.analysis.diffs import LEGEND
from armrunner.analysis.paired import side_by_side
from armrunner.analysis.summary import Summary
from armrunner.errors import Announce
from armrunner.report.caveats import caveats
from armrunner.report.coupling import about_coupling
from armrunner.report.formatting import printable
from armrunner.report.page.contents import Contents, embedded_contents, left_out_of, written_contents
from armrunner.report.page.data import as_script_data
from armrunner.report.page.grid import grid_of
from armrunner.report.page.scatter import scatter_of
from armrunner.report.scripts import scripts_run
from armrunner.report.spans import new_parser
from armrunner.report.templating import render
from armrunner.report.traces.blocks import BlockReader
from armrunner.report.uneven_trials import uneven_trials
from armrunner.report.verdict import headlines
from armrunner.store.page_files import PAGE_DATA

_SCRIPTS = (
    *("dom", "text", "address", "place", "filters", "grid", "block"),
    *("outcomes", "diffs", "traces", "appearance", "keys", "main"),
)
_STYLES = ("report", "overview", "task", "narrow")
_JOINTS = re.compile(r"(?<=[/_:@.])(?=[^/_:@.])")


def save_page(reader: BlockReader, summary: Summary, *, everything: bool) -> None:
    contents = written_contents(reader, summary, everything=everything)
    reader.folder.page.write_page(_page(reader, summary, contents, None, left_out_of(contents, reader, summary)))


def save_page_without_traces(reader: BlockReader, summary: Summary) -> None:
    contents = Contents([], None)
    reader.folder.page.write_page(_page(reader, summary, contents, None, left_out_of(contents, reader, summary)))


def standalone_page(reader: BlockReader, summary: Summary, announce: Announce) -> str:
    if not reader.folder.holds_a_run:  # a published bundle has no traces
        return _page(reader, summary, Contents([], []), {}, "")
    contents, embedded = embedded_contents(reader, summary)
    if left_out := left_out_of(contents, reader, summary):
        announce(left_out)
    return _page(reader, summary, contents, embedded, left_out)


def link_to(task: str, attempt: int | None = None, arm: int | None = None, call: int | None = None) -> str:
    parts = {"task": printable(task), "attempt": attempt, "arm": arm, "call": call}
    return f"#{urlencode({name: value for name, value in parts.items() if value is not None})}"


def _page(
    reader: BlockReader, summary: Summary, contents: Contents, embedded: dict[str, str] | None, left_out: str
) -> str:
    """The page in ASCII, so that it reads the same, and its script has the same hash, whatever encodes it."""
    run_results, names = reader.run_results, reader.arms
    arms = sorted(summary.shown_arms, key=lambda arm: names.index(arm.name))
    shown = side_by_side(run_results) if summary.is_uneven else run_results
    letters = [ascii_uppercase[index] if index < 26 else str(index + 1) for index in range(len(names))]
    source = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    script = re.sub("[^\0-\x7f]", lambda match: f"\\u{ord(match[0]):04x}", source)
    data = grid_of(reader, summary) | {
        "arms": [{"name": printable(name), "letter": letter} for name, letter in zip(names, letters, strict=True)],
        "run": printable(summary.run),
        "isBundle": not reader.folder.holds_a_run,
        "blocks": contents.blocks,
        "folder": PAGE_DATA if embedded is None else None,
        "legend": LEGEND,
    }
    page = render(
        "page/report.html",
        name=reader.folder.path.name,
        record=run_results.record,
        summary=summary,
        arms=arms,
        names=names,
        letters=letters,
        headlines=headlines(summary),
        caveats=caveats(summary, run_results.record),
        coupling=about_coupling(summary, run_results.record),
        uneven_trials=uneven_trials(summary),
        scripts=scripts_run(summary, run_results.record),
        inline=_sentence_renderer().renderInline,
        scatter=scatter_of(arms, intervals=not summary.scripted),
        rounds={name: passed_by_round(shown, name) for name in names},
        shows_recovery=has_recovery_figures(run_results),
        insights=contents.insights,
        link_to=link_to,
        left_out=left_out,
        breakable=_breakable,
        style="".join(_asset(f"{name}.css") for name in _STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=as_script_data(data),
        embedded=embedded or {},
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _sentence_renderer() -> MarkdownIt:
    renderer = new_parser()
    renderer.add_render_rule("code_inline", lambda _, tokens, at, *__: f"<code>{_breakable(tokens[at].content)}</code>")
    return renderer


def _breakable(name: str) -> str:
    """The name as HTML that wraps at its joints, and not within a word."""
    return "<wbr>".join(map(html.escape, _JOINTS.split(printable(name))))


def _asset(name: str) -> str:
    return files("armrunner.report").joinpath("templates", "page", name).read_text(encoding="utf-8")
