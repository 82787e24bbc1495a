"""Putting the page together."""

import base64
import hashlib
from importlib.resources import files
from string import ascii_uppercase
from urllib.parse import urlencode

from markdown_it import MarkdownIt

from armrunner.analysis.arms import passed_by_round
from armrunner.analysis.diffs import LEGEND
from armrunner.analysis.paired import side_by_side
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.report.caveats import caveats
from armrunner.report.coupling import about_coupling
from armrunner.report.formatting import printable
from armrunner.report.page.contents import Contents, embedded_contents, written_contents
from armrunner.report.page.data import as_script_data, grid_of
from armrunner.report.page.scatter import scatter_of
from armrunner.report.scripts import scripts_run
from armrunner.report.templating import render
from armrunner.report.traces.blocks import BlockReader
from armrunner.report.uneven_trials import uneven_trials
from armrunner.report.verdict import headlines
from armrunner.store.folder import RunFolder
from armrunner.store.page_files import PAGE_DATA

_SCRIPTS = ("dom.js", "grid.js", "block.js", "children.js", "main.js")


def save_page(folder: RunFolder, run_results: RunResults, summary: Summary, *, everything: bool) -> None:
    reader = BlockReader(folder, run_results)
    contents = written_contents(reader, summary, everything=everything)
    folder.page.write_page(_page(reader, summary, contents, None))


def standalone_page(folder: RunFolder, run_results: RunResults, summary: Summary) -> str:
    reader = BlockReader(folder, run_results)
    if not folder.holds_a_run:  # a published bundle has no traces
        return _page(reader, summary, Contents([], []), {})
    return _page(reader, summary, *embedded_contents(reader, summary))


def link_to(task: str, attempt: int | None = None, arm: int | None = None, call: int | None = None) -> str:
    parts = {"task": printable(task), "attempt": attempt, "arm": arm, "call": call}
    return f"#{urlencode({name: value for name, value in parts.items() if value is not None})}"


def _page(reader: BlockReader, summary: Summary, contents: Contents, embedded: dict[str, str] | None) -> str:
    run_results, names = reader.run_results, reader.arms
    arms = sorted(summary.shown_arms, key=lambda arm: names.index(arm.name))
    shown = side_by_side(run_results) if summary.is_uneven else run_results
    letters = [ascii_uppercase[index] if index < 26 else str(index + 1) for index in range(len(names))]
    script = f'"use strict";\n{"".join(map(_asset, _SCRIPTS))}'
    data = {
        "arms": [{"name": printable(name), "letter": letter} for name, letter in zip(names, letters, strict=True)],
        "armsOnAModel": len(reader.groups[0]),
        "tasks": grid_of(run_results, summary, names),
        "blocks": contents.blocks,
        "folder": PAGE_DATA if embedded is None else None,
        "legend": LEGEND,
    }
    return render(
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
        # Only the marks that our own sentences use: no HTML, link or image can come of a name.
        inline=MarkdownIt("zero").enable(["backticks", "emphasis", "escape"]).renderInline,
        scatter=scatter_of(arms, intervals=not summary.scripted),
        rounds={name: passed_by_round(shown, name) for name in names},
        insights=contents.insights,
        link_to=link_to,
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=as_script_data(data),
        embedded=embedded or {},
    )


def _asset(name: str) -> str:
    return files("armrunner.report").joinpath("templates", "page", name).read_text(encoding="utf-8")
