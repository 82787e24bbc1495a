"""`armrunner export`: which format takes a run, and which takes tasks."""

from pathlib import Path

from armrunner.errors import Announce, UsageError, suggest
from armrunner.export.atif import write_trajectories
from armrunner.export.bundle.write import write_bundle
from armrunner.export.harbor.write import write_harbor_tasks
from armrunner.planning.tasks import choose_tasks, load_tasks
from armrunner.report.formatting import plural
from armrunner.settings.flags import Flags, configured_settings, with_flags
from armrunner.settings.project import Project
from armrunner.store.runs import find_run

_FORMATS = ("bundle", "atif", "harbor")


def export_as(
    format_name: str, run: str | None, selection: Flags, out: Path, project: Project, announce: Announce
) -> str:
    """Write the export, and return what was written, in words."""
    if format_name not in _FORMATS:
        raise UsageError(f"Unknown format '{format_name}'. {suggest(format_name, _FORMATS)}")
    if format_name == "harbor":
        if run or "tasks" not in selection:
            raise UsageError(f"--format harbor exports tasks, not a run. Name them with --tasks {run or 'scenarios'}.")
        chosen = load_tasks(choose_tasks(with_flags(configured_settings(project), selection), project), project)
        return plural(write_harbor_tasks(chosen.tasks.values(), out, project.snapshots, announce), "Harbor task")
    if selection:
        raise UsageError("--tasks, --sample and --bench-dir choose tasks for Harbor. Add --format harbor.")
    if format_name == "bundle":
        return f"a bundle of {plural(write_bundle(find_run(run, project), out), 'trial')}"
    written = write_trajectories(find_run(run, project), out, announce)
    announce("Trajectories hold prompts, commands and output. Read them before you share them.")
    return plural(written, "ATIF file")
