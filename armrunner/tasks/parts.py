"""Reading a task's folders of files, such as workspace/, and refusing what a workspace cannot hold."""

import os
import re
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.disk import Stats, read_entry, scan
from armrunner.files.tree import Tree

_OS_METADATA_FILES = re.compile(r"(^|/)(\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)$")


def read_part(folder: Path) -> Tree:
    """Read one of a task's folders, such as workspace/. It is empty if the folder is missing."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Make it a folder of files.")
    return read_files(folder, scan(folder.resolve()))


def read_files(folder: Path, stats: Stats) -> Tree:
    """Read these paths of the folder, without files like .DS_Store. Refuses what a workspace cannot hold."""
    if sum(status.st_size for status in stats.values()) > limits.TREE_BYTES:
        raise UsageError(
            f"{folder} holds more than the limit of {limits.TREE_BYTES // limits.MIB} MiB. "
            "Remove what is not needed, or make it a repository task."
        )
    if any(path.count("/") > limits.TREE_DEPTH for path in stats):
        raise UsageError(f"{folder} has folders more than the limit of {limits.TREE_DEPTH} deep. Flatten them.")
    tree = {
        path: read_entry(folder / path, stats[path]) for path in sorted(stats) if not _OS_METADATA_FILES.search(path)
    }
    for path, entry in tree.items():
        if entry.kind == "special":
            raise UsageError(f"{folder / path} is neither a file, a folder nor a symlink. Remove it.")
        if os.fsencode(path).decode(errors="ignore") != path:
            raise UsageError(f"{folder} holds a name that is not UTF-8: {path!a}. Rename it.")
        if entry.kind == "symlink" and _leads_outside(folder, path, os.fsdecode(entry.data)):
            raise UsageError(f"{folder / path} links to outside the workspace. Copy the file in instead.")
    return tree


def _leads_outside(folder: Path, path: str, target: str) -> bool:
    reached = Path(os.path.realpath(folder / path))
    return Path(target).is_absolute() or not reached.is_relative_to(folder.resolve())
