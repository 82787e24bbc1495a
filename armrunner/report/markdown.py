"""summary.md."""

from armrunner.analysis.arms import has_recovery_figures
from armrunner.analysis.results import MEASURES, RunResults
from armrunner.analysis.summary import Summary
from armrunner.analysis.tasks import cells
from armrunner.report.caveats import caveats
from armrunner.report.coupling import about_coupling
from armrunner.report.disputes import disputed_expectations, disputed_tasks
from armrunner.report.scripts import scripts_run
from armrunner.report.templating import render
from armrunner.report.token_parts import token_section
from armrunner.report.uneven_trials import uneven_trials
from armrunner.report.verdict import diverging, headlines, paragraph, ratio_with_interval

MOST_CELLS = 2000


def to_markdown(run_results: RunResults, summary: Summary, most_cells: int = MOST_CELLS) -> str:
    fits = summary.tasks * len(summary.arms) <= most_cells
    return render(
        "summary.md",
        summary=summary,
        record=run_results.record,
        headlines=headlines(summary),
        caveats=caveats(summary, run_results.record),
        coupling=about_coupling(summary, run_results.record),
        disputed=disputed_tasks(run_results, summary),
        expectations=disputed_expectations(summary),
        shows_recovery=has_recovery_figures(run_results),
        uneven_trials=uneven_trials(summary),
        scripts=scripts_run(summary, run_results.record),
        tokens=token_section(summary.token_parts),
        paragraph=paragraph,
        ratio=ratio_with_interval,
        diverging=diverging,
        measures=list(MEASURES),
        cells=cells(run_results) if fits else [],
    )
