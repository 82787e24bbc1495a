"""The page of a run that has trials under way. It is what a killed run leaves, in place of a stale page or none."""

from contextlib import suppress
from html import escape
from pathlib import Path

from armrunner.store.folder import RunFolder

_TEMPLATE = Path(__file__).parents[1] / "templates/page/under_way.html"


def mark_as_under_way(folder: RunFolder) -> None:
    with suppress(OSError):  # a full disk is for the first trial to report
        folder.page.write_page(_TEMPLATE.read_text(encoding="utf-8").format(run=escape(folder.argument)))
