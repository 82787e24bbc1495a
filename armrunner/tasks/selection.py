"""From `--tasks` and `--sample` to the tasks of a run."""

import glob
import hashlib
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from armrunner.errors import UsageError, suggest
from armrunner.files.misnamed import plain_name
from armrunner.tasks.catalog import SUITE_NAMES, Catalog, TaskRef

DEFAULT_SAMPLE = 2


class MissingTaskError(UsageError):
    """A selector names nothing."""


def sampled(task_refs: list[TaskRef], size: int) -> list[TaskRef]:
    """Return `size` tasks of each family, chosen by the hash of the id, so a larger sample holds a smaller one."""
    families: dict[str, list[TaskRef]] = defaultdict(list)
    for task_ref in task_refs:
        families[task_ref.family].append(task_ref)
    return [
        task_ref
        for family in families.values()
        for task_ref in sorted(family, key=lambda task_ref: hashlib.sha256(task_ref.id.encode()).digest())[:size]
    ]


def resolve_selector(selector: str, catalog: Catalog) -> list[TaskRef]:
    """Return the tasks that one value of `--tasks` selects: a path, a suite, an id or a glob."""
    if selector.startswith("/"):
        paths = [selector] if Path(selector).exists() else sorted(glob.glob(selector))  # noqa: PTH207
        if len(paths) > 1:  # a glob also catches the notes that lie beside tasks
            paths = [
                path
                for path in paths
                if Path(path).is_dir() or plain_name(path).endswith((".json", ".xz", ".toml", ".xml"))
            ]
        if not paths:
            beside = (path.name for path in Path(selector).parent.glob("[!.]*"))
            raise MissingTaskError(f"No tasks at {selector}. {suggest(Path(selector).name, beside)}")
        return [task_ref for path in paths for task_ref in catalog.at(Path(path))]
    if selector in SUITE_NAMES:
        return catalog.suite(selector)
    if selector in catalog.by_id:
        return [catalog.by_id[selector]]
    if matches := [task_ref for task_ref in catalog.by_id.values() if fnmatchcase(task_ref.id, selector)]:
        return matches
    if Path(selector).is_dir():
        return catalog.at(Path(selector).resolve())
    raise MissingTaskError(
        f"Unknown task '{selector}'. {suggest(selector, [*SUITE_NAMES, *catalog.by_id])} "
        "`armrunner tasks list` shows them all."
    )
