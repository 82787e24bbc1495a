"""`armrunner clean`."""

from pathlib import Path
from typing import Annotated

import typer


def clean(dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False) -> None:
    """Remove the cached snapshots that no unfinished run needs. Runs are kept."""
    from armrunner.cli.terminal import shown_path
    from armrunner.commands.clean import clean as clean_cache
    from armrunner.report.formatting import plural
    from armrunner.settings.project import Project

    removed, spared = clean_cache(Project.find(Path.cwd()), dry_run=dry_run)
    for folder in removed if dry_run else []:
        print(shown_path(folder))
    for folder, run in spared.items():
        reason = f"the unfinished {shown_path(run)} needs it" if run else "it is being built"
        print(f"Kept {shown_path(folder)}: {reason}.")
    print(f"{'Would remove' if dry_run else 'Removed'} {plural(len(removed), 'cached folder')}.")
