"""The files that an arm with `project` brings into a workspace."""

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from armrunner.arms.arm import Arm
from armrunner.arms.project_paths import INSTALLED, READS, is_configuration, is_declared, matches_one, reads_of
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.events.fields import items, mapping, text
from armrunner.files.disk import read_entry
from armrunner.files.tree import Entry, Tree, is_safe_path

_CODE = re.compile(r"^ *(```|~~~).*?^ *\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt")
_IMPORTERS = {f"**/{glob}" for reads in READS.values() if reads.follows_imports for glob in reads.always}
OPENCODE_SETTINGS = tuple(f"{folder}opencode.json{c}" for folder in ("", ".opencode/") for c in ("", "c"))


def project_files(arm: Arm) -> Tree:
    """By path from the arm's root. The result is shared, and must not be changed."""
    project = arm.config.project
    if not (project and arm.root and arm.snapshot):
        return {}
    return _read(arm.root, arm.snapshot.folder, project if isinstance(project, bool) else tuple(project))


def replaces(arm: Arm, path: str) -> bool:
    """Whether a task's file at this path gives way to the arm's, or goes because the arm has none."""
    return is_configuration(path) or is_declared(path, arm.config.project)


def imports_of(files: Tree, importers: Iterable[str]) -> set[str]:
    """The paths that these files bring in with `@`, however indirectly, whether they exist or not."""
    found: set[str] = set()
    pending = list(importers)
    while pending:
        path = pending.pop()
        new = set(_named_by(path, files.get(path, Entry()))) - found
        found |= new
        pending += new
    return found


def imported_prose(files: Tree) -> set[str]:
    """Imported code, such as `@package.json`, is left out: it is the task's, and a newer one may hold the answer."""
    importers = [path for path in files if matches_one(path, _IMPORTERS)]
    return {path for path in imports_of(files, importers) if path.lower().endswith(_PROSE)}


def check_project(arm: Arm, *, may_lack: bool) -> None:
    """Refuse a `project` that brings nothing. An old ref may predate the files, and is then a fair baseline."""
    project = arm.config.project
    if project and not arm.root:
        raise UsageError(f"The arm '{arm.name}' has no snapshot to load `project` from. Give it a source.")
    files, reads = project_files(arm), reads_of(arm.agent)
    for entry in [] if isinstance(project, bool) else project:
        if not is_safe_path(entry.removeprefix("./").rstrip("/")):
            raise UsageError(f"The arm '{arm.name}' lists {entry} under `project`. Name a path within the project.")
        if not (may_lack or any(is_declared(path, [entry]) for path in files)):
            raise UsageError(f"The arm '{arm.name}' has no {entry}, which `project` lists. Correct the path.")
    if project and not (may_lack or arm.command or any(matches_one(p, reads.always + reads.on_use) for p in files)):
        raise UsageError(
            f"The arm '{arm.name}' sets `project`, but has no file that {arm.agent} reads in one, such as "
            f"{next(iter(reads.always), 'AGENTS.md')}. Add one that git does not ignore, or choose another agent."
        )


def parse_json(content: str) -> Record:
    """Settings may have comments. Raises ValueError."""
    with suppress(ValueError):
        return mapping(json.loads(content.strip() or "{}"))
    import json5  # slow

    return mapping(json5.loads(content))


@lru_cache(maxsize=16)
def _read(root: Path, top: Path, declared: bool | tuple[str, ...]) -> Tree:
    project = declared if isinstance(declared, bool) else list(declared)
    files: Tree = {}
    for path in _paths_in(root):
        if is_declared(path, project):
            files |= _entries(root, top, path, project)
    while more := [path for path in _also_needed(root, files) if path not in files and (root / path).is_file()]:
        for path in more:
            files |= _entries(root, top, path, project)
    return dict(sorted(files.items()))


def _also_needed(root: Path, files: Tree) -> Iterator[str]:
    yield from imported_prose(files)
    for settings in filter(files.__contains__, OPENCODE_SETTINGS):
        with suppress(ValueError):  # OpenCode's own arms refuse such a file by name
            named = items(parse_json(files[settings].data.decode(errors="replace")).get("instructions"))
            globs = [text(pattern).removeprefix("./") for pattern in named]
            yield from (path for path in _paths_in(root) if path.endswith(_PROSE) and matches_one(path, globs))


def _paths_in(root: Path) -> Iterator[str]:
    """Files and links. What `setup` installed is passed over, but for an extension's own packages."""
    for folder, subfolders, names in os.walk(root):
        inner = Path(folder).relative_to(root)
        subfolders[:] = [n for n in subfolders if n not in INSTALLED or is_configuration((inner / n).as_posix())]
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        yield from ((inner / name).as_posix() for name in (*names, *links))


def _entries(root: Path, top: Path, path: str, project: bool | list[str], within: tuple[Path, ...] = ()) -> Tree:
    """A link stays one if its target comes along, as agents load a linked file once. Any other becomes a copy."""
    place, real = root / path, Path(os.path.realpath(root / path))
    if not real.exists() or real in within:
        return {}
    if place.is_symlink() and not within:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), place.readlink()))
        if is_safe_path(target) and is_declared(target, project):
            return {path: read_entry(place, place.lstat())}
    if not real.is_relative_to(top.resolve()) and "node_modules" not in real.parts:
        raise UsageError(f"The project's {path} is a link that leads out of the repository. Put the file itself there.")
    if not real.is_dir():
        return {path: read_entry(real, real.stat())}
    children = (_entries(root, top, f"{path}/{child.name}", project, (*within, real)) for child in real.iterdir())
    return {name: entry for child in children for name, entry in child.items()}


def _named_by(path: str, entry: Entry) -> Iterator[str]:
    content = entry.data.decode(errors="replace")
    named = [content] if entry.kind == "symlink" else _IMPORT.findall(_CODE.sub("", content))
    for name in named:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name.replace("\\ ", " ").rstrip(".,;:)")))
        if is_safe_path(target):
            yield target
