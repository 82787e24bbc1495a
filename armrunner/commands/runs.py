"""What `armrunner runs` prints: two lines for each run."""

from collections.abc import Iterator

from armrunner.analysis.paired import common_blocks
from armrunner.analysis.results import RunResults
from armrunner.analysis.tasks import Tally
from armrunner.errors import UsageError
from armrunner.report.formatting import plural, printable
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder
from armrunner.store.runs import all_runs


def list_runs(project: Project) -> Iterator[str]:
    """An entry for each run, which begins with the name that other commands take."""
    for folder in all_runs(project):
        name = folder.path.name if folder.path.parent == project.results else str(folder.path)
        try:
            run_results = RunResults.read(folder)
        except UsageError as error:
            yield f"{printable(name)}  unreadable\n  {printable(str(error))}"
            continue
        record = run_results.record
        models = ", ".join(dict.fromkeys(f"{arm.agent} {arm.model}" for arm in record.arms))
        shard = f", shard {record.shard}" if record.shard else ""
        about = f"{name}  {_state(folder, run_results)}{shard}  {plural(len(record.tasks), 'task')}  {models}"
        yield f"{printable(about)}\n  {printable(_tallies(run_results))}"


def _state(folder: RunFolder, run_results: RunResults) -> str:
    record = run_results.record
    scored = sum(result.is_scored for result in run_results.latest.values())
    if folder.is_running:
        return f"running ({scored}/{record.planned_trials})"
    if scored >= record.planned_trials:
        return "complete"
    settled = record.stop and record.stop.reason == "settled" and scored == len(run_results.latest)
    return f"{'stopped early' if settled else 'incomplete'} ({scored}/{record.planned_trials})"


def _tallies(run_results: RunResults) -> str:
    own, common = (
        ", ".join(_passes(each, arm) for arm in run_results.arms) for each in (run_results, common_blocks(run_results))
    )
    same = "trials and expectations" if any(run_results.record.declared_without.values()) else "trials"
    return own if own == common else f"{own}; on the same {same} {common}"


def _passes(run_results: RunResults, arm: str) -> str:
    tally = Tally.of([result for result in run_results.latest.values() if result.arm == arm and result.is_scored])
    return f"{arm} {tally.passed}/{tally.scored}"
