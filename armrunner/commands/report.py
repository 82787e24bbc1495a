"""Reporting on a run from its folder alone."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.errors import UsageError
from armrunner.export.bundle.read import is_bundle, read_bundle
from armrunner.planning.block_conditions import with_unrecorded_limits
from armrunner.planning.resume import with_added_aliases
from armrunner.planning.validation import check_gates
from armrunner.report.publish import Report
from armrunner.settings.flags import Flags, with_flags
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder
from armrunner.store.runs import find_run


def report_on_run(run: str | None, project: Project, flags: Flags) -> Report:
    """The report on a run or a bundle.

    Flags apply to this report only; without any, the folder's summaries are written again.
    """
    bundle = Path(run).expanduser() if run and is_bundle(Path(run).expanduser()) else None
    folder = RunFolder(bundle) if bundle else find_run(run, project)
    run_results = read_bundle(bundle) if bundle else _read(folder, project)
    record = replace(run_results.record, settings=with_flags(run_results.record.settings, flags))
    if record.shard and flags:
        raise UsageError(f"--fail-on cannot judge shard {record.shard} alone. Give it to `armrunner merge`.")
    check_gates(record.settings, diagnostic=record.diagnostic)
    report = Report.of(folder, RunResults(record, run_results.lines))
    if not flags and not bundle:
        with suppress(OSError):  # a read-only folder can still be reported on
            report.save()
    return report


def _read(folder: RunFolder, project: Project) -> RunResults:
    """The run's results, with the aliases and the uneven blocks that a resume would take into account."""
    record = folder.read_record()
    if record.project == str(project.root):
        record = with_added_aliases(record, project)
    run_results = RunResults.read(folder, record)
    with suppress(UsageError):  # a report needs no tasks
        run_results.record = with_unrecorded_limits(run_results, folder.read_tasks())
    return run_results
