"""The start of a repository task: one commit without its history, set up once and copied for each trial."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import Announce, UsageError
from armrunner.files.archives import pack
from armrunner.files.cache import build_once, cache_key
from armrunner.files.disk import apply_changes, scan
from armrunner.files.operations import copy_folder, locked, made_writable, make_ignored_folder
from armrunner.files.temporary import temporary_folder
from armrunner.files.times import AFTER_BUILD, CACHE_LAYOUT, backdate_build, reset_times, set_times
from armrunner.files.tree import Changes
from armrunner.git.command import Git, GitError
from armrunner.git.refs import find_commit, resolve_commit
from armrunner.git.scratch import scratch_repository
from armrunner.processes.setup_command import SetupError, run_setup
from armrunner.tasks.task import Repository, Task

_LARGEST_RELOCATED_FILE = 1 << 16
_BASELINE_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "armrunner" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "armrunner@localhost" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")},
}


def pinned(task: Task, cache: Path) -> Task:
    """The task with its commit as a full hash, so that a moving branch shows as changed content."""
    if not task.repository:
        return task
    try:
        commit = resolve_commit(Git(_local_copy(task.repository, cache)), task.repository.commit)
    except UsageError as error:
        raise UsageError(f"The task.toml of '{task.id}': {error}") from error
    return replace(task, repository=replace(task.repository, commit=commit))


def start_folder(task: Task, repository: Repository, cache: Path) -> Path:
    overlay = Task(id="", family="", prompt="", workspace=task.workspace).digest()
    return cache / cache_key("start", repository.commit, repository.setup, overlay, CACHE_LAYOUT)


def prepare_start(task: Task, repository: Repository, cache: Path, announce: Announce) -> Path:
    return build_start(
        task, repository, cache, lambda folder: _extract(task, repository, cache, folder, announce), announce
    )


def pack_commit(task: Task, repository: Repository, cache: Path, announce: Announce) -> bytes:
    """Return an archive of the commit's files, for a machine that cannot reach the repository."""
    with temporary_folder("armrunner-start-") as folder:
        _extract(task, repository, cache, folder, announce)
        return pack(folder)


def build_start(
    task: Task, repository: Repository, cache: Path, lay_out: Callable[[Path], None], announce: Announce
) -> Path:
    """Return the task's start folder, building it unless it is cached. `lay_out` writes the commit's files."""
    folder = start_folder(task, repository, cache)

    def build(lock: int) -> None:
        lay_out(folder)
        apply_changes(folder, task.workspace)
        reset_times(folder)
        commit_baseline(folder)
        if repository.setup:
            announce(f"Setting up {task.id}: {repository.setup}")
            run_setup(repository.setup, folder, within=".", lock=lock, owner=f"the task '{task.id}'")
        try:
            backdate_build(folder)
            relocated = _paths_to_relocate(folder)
        except PermissionError as error:
            raise SetupError(
                f"The setup of the task '{task.id}' left {error.filename} unreadable, so no trial can get a copy. "
                "Have it end with `chmod -R u+rX .`"
            ) from error
        folder.with_suffix(".relocate").write_bytes(b"\0".join(map(os.fsencode, relocated)))

    build_once(folder, build)
    return folder


def commit_baseline(folder: Path) -> None:
    """Make the folder a repository whose one commit has the same hash everywhere."""
    git = _baseline_git(folder)
    git("init", "--quiet", "--template=", "--initial-branch=main")
    git("add", "--all", "--force")
    git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message=Start")


def amend_baseline(folder: Path, changes: Changes) -> None:
    """Make changes that are on disk part of the one commit. It keeps its hash, which some agents tell the model."""
    git = _baseline_git(folder)
    for flag, is_there in (("--force-remove", False), ("--add", True)):
        paths = [os.fsencode(path) + b"\0" for path, entry in changes.items() if bool(entry) == is_there]
        git("update-index", flag, "--replace", "-z", "--stdin", stdin=b"".join(paths))
    # Made in every arm, even where nothing changes, as `git log` shows that a commit is replaced.
    git("replace", "HEAD", git("commit-tree", git("write-tree"), stdin=b"Start\n\n"))


def backdate_git(folder: Path) -> None:
    """Give a fixed time to the repository's own files. The index stays later than the files that it vouches for."""
    set_times(folder, (f".git/{name}" for name in os.listdir(folder / ".git")), AFTER_BUILD)  # noqa: PTH208


def _baseline_git(folder: Path) -> Git:
    return Git(folder, _BASELINE_ENV | {"GIT_DIR": f"{folder}/.git", "GIT_INDEX_FILE": f"{folder}/.git/index"})


def copy_start(start: Path, workspace: Path, seen_at: Path) -> None:
    """Copy the start. The files and links that name its folder, as editable installs do, come to name `seen_at`."""
    copy_folder(start, workspace)
    for name in filter(None, start.with_suffix(".relocate").read_bytes().split(b"\0")):
        path = workspace / os.fsdecode(name)
        if path.is_symlink():
            target = seen_at / path.readlink().relative_to(start)
            with made_writable(path.parent):
                path.unlink()
                path.symlink_to(target)
        else:
            with made_writable(path):
                path.write_bytes(path.read_bytes().replace(os.fsencode(start), os.fsencode(seen_at)))
        for touched in (path, path.parent):
            was = (start / touched.relative_to(workspace)).lstat()
            os.utime(touched, ns=(was.st_atime_ns, was.st_mtime_ns), follow_symlinks=False)


def _extract(task: Task, repository: Repository, cache: Path, folder: Path, announce: Announce) -> None:
    with scratch_repository(_local_copy(repository, cache)) as scratch:
        scratch.extract(scratch.read_commit(repository.commit), folder)
        for what in scratch.missing:
            announce(f"The task '{task.id}' lacks {what}.")


def _paths_to_relocate(folder: Path) -> list[str]:
    """Return the links and small text files that hold the folder's own path."""
    paths = []
    for path, status in scan(folder, skip=".git").items():
        if stat.S_ISLNK(status.st_mode) and (folder / path).readlink().is_relative_to(folder):
            paths.append(path)
        elif stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_RELOCATED_FILE:
            data = (folder / path).read_bytes()
            if os.fsencode(folder) in data and b"\0" not in data:
                paths.append(path)
    return paths


def _local_copy(repository: Repository, cache: Path) -> Path:
    if repository.source.startswith("/"):
        if not Path(repository.source).is_dir() or not Git(Path(repository.source)).maybe("rev-parse", "--git-dir"):
            raise UsageError(f"{repository.source} is not a git repository. Correct `repo`.")
        return Path(Git(Path(repository.source)).maybe("rev-parse", "--show-toplevel") or repository.source)
    clone = make_ignored_folder(cache) / cache_key("clone", repository.source)
    build_once(clone, lambda lock: _clone(repository.source, clone))
    is_hash = re.fullmatch(r"[0-9a-f]{7,64}", repository.commit)
    if not (is_hash and find_commit(Git(clone), repository.commit)):
        with locked(clone.with_suffix(".lock")), suppress(GitError):  # offline, the clone may still do
            Git(clone)("fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/heads/*")
    return clone


def _clone(url: str, folder: Path) -> None:
    Git(folder)("clone", "--quiet", "--bare", "--", url, ".")
