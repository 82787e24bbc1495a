"""`armrunner view`: bringing a run's page up to date, and opening it."""

import os
import sys
import webbrowser

from armrunner.commands.show import task_named
from armrunner.errors import Announce
from armrunner.report.formatting import plural
from armrunner.report.page.document import link_to
from armrunner.report.publish import Report
from armrunner.settings.project import Project
from armrunner.store.runs import find_run

_TRIALS_WORTH_A_WORD = 1000


def prepare_page(run: str | None, task: str | None, project: Project, announce: Announce) -> str:
    """Write the page with every trace, and return its address."""
    folder = find_run(run, project)
    fragment = link_to(task_named(task, folder)) if task else ""
    report = Report.of(folder)
    if (trials := len(report.run_results.latest)) > _TRIALS_WORTH_A_WORD:
        announce(f"Preparing the traces of {plural(trials, 'trial')}.")
    try:
        report.save_page(every_trace=True)
    except OSError as error:
        if not folder.page.path.is_file():
            raise
        announce(f"The page could not be written again ({error.strerror}), so it may be out of date.")
    return folder.page.path.as_uri() + fragment


def open_in_browser(address: str) -> bool:
    # With no display Python would fall back on a text browser, which runs no script and takes over the terminal.
    has_screen = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return has_screen and webbrowser.open(address)
