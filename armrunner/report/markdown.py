"""summary.md."""

from armrunner.analysis.ledger import MEASURES, Ledger
from armrunner.analysis.summary import Summary
from armrunner.analysis.tasks import cells
from armrunner.report.caveats import caveats
from armrunner.report.footing import footing
from armrunner.report.scripts import scripts_run
from armrunner.report.templating import render
from armrunner.report.verdict import diverging, headlines, paragraph, ratio_with_interval

MOST_CELLS = 2000


def to_markdown(ledger: Ledger, summary: Summary, most_cells: int = MOST_CELLS) -> str:
    fits = summary.tasks * len(summary.arms) <= most_cells
    return render(
        "summary.md",
        summary=summary,
        record=ledger.record,
        headlines=headlines(summary),
        caveats=caveats(summary, ledger.record),
        footing=footing(summary),
        scripts=scripts_run(summary, ledger.record),
        paragraph=paragraph,
        ratio=ratio_with_interval,
        diverging=diverging,
        measures=list(MEASURES),
        cells=cells(ledger) if fits else [],
    )
