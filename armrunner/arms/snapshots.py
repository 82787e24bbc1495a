"""Freezing a version of the repository into the snapshot cache."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate
from pathlib import Path

from msgspec.structs import replace

from armrunner import bundled
from armrunner.arms.arm import Snapshot
from armrunner.arms.node_modules import has_lent_modules, lend_node_modules
from armrunner.arms.tampering import record_fingerprint, was_written_to
from armrunner.errors import Announce, UsageError
from armrunner.files.archives import pack, unpack
from armrunner.files.cache import build_once, cache_key, is_built
from armrunner.files.eval_places import eval_paths
from armrunner.files.operations import write_atomically
from armrunner.files.times import CACHE_LAYOUT, backdate_build, reset_times
from armrunner.git.command import Git
from armrunner.git.refs import find_commit, resolve_commit
from armrunner.git.scratch import Listing, scratch_repository
from armrunner.processes.setup_command import run_setup
from armrunner.settings.project import CONFIG_FILE, RESULTS, SCRIPT_FILE, SNAPSHOTS, Project


class Snapshots:
    """Makes each snapshot of a run once, and collects what the user should know about them."""

    def __init__(self, project: Project, announce: Announce, task_paths: Iterable[Path] = ()) -> None:
        self._project = project
        self._announce = announce
        self._task_paths = list(task_paths)
        self._made: dict[tuple[str, str | None], Snapshot] = {}
        self.warnings: list[str] = []

    def check(self, source: str) -> None:
        """Refuse a bad source before any slow setup has run."""
        if source == "working":
            self._checkout(source)
        elif source.startswith("ref:"):
            self._commit(source)

    def freeze(self, source: str, setup: str | None) -> Snapshot:
        if (source, setup) not in self._made:
            make = self._copy_bundled if source == "bundled" else self._archive
            self._made[source, setup] = make(source, setup)
        return self._made[source, setup]

    def restore(self, snapshot: Snapshot, setup: str | None) -> Snapshot | None:
        """The same snapshot, made again if it has left the cache. None where its content is gone too."""
        if is_built(self._project.snapshots / snapshot.key) and Path(snapshot.root).is_dir():
            return snapshot
        pinned = f"ref:{snapshot.commit}" if snapshot.source.startswith("ref:") else snapshot.source
        again = self.freeze(pinned, setup)
        return again if again.tree == snapshot.tree else None

    def has_moved(self, snapshot: Snapshot) -> bool:
        """Whether the source now holds something other than what was frozen."""
        try:
            if snapshot.source != "working":
                return snapshot.source != "bundled" and self._commit(snapshot.source) != snapshot.commit
            with scratch_repository(self._checkout("working")) as scratch:
                listing = _without(scratch.read_working_tree(_is_own_output), _is_own_output)
                return scratch.write_tree(listing) != snapshot.tree
        except UsageError:
            return True

    def _checkout(self, source: str) -> Path:
        if not self._project.checkout:
            raise UsageError(
                f"The arm '{source}' needs a git repository, and {self._project.root} is not in one. "
                "Run armrunner in your tool's repository, or name other arms with --arms."
            )
        return self._project.checkout

    def _commit(self, source: str) -> str:
        return resolve_commit(Git(self._checkout(source)), source.removeprefix("ref:"))

    def _archive(self, source: str, setup: str | None) -> Snapshot:
        checkout = self._checkout(source)
        package = self._project.root.relative_to(checkout).as_posix()
        commit = find_commit(Git(checkout), "HEAD") if source == "working" else self._commit(source)
        with scratch_repository(checkout) as scratch:
            committed = _without(scratch.read_commit(commit), _is_own_output) if commit else {}
            listing = committed
            if source == "working":
                scratch.missing.clear()
                listing = _without(scratch.read_working_tree(_is_own_output), _is_own_output)
            tree = scratch.write_tree(listing)
            shown = _without(self._without_tasks(listing, checkout), partial(_is_made_by_init, package))
            key = cache_key(_digest(shown), package, setup, CACHE_LAYOUT)
            folder = self._project.snapshots / key
            likeness = cache_key(_digest(_without(shown, partial(_is_declaration, package))), package, setup)

            def build(lock: int) -> None:
                scratch.extract(shown, folder)
                if not (folder / package).is_dir():
                    raise UsageError(f"'{source}' has no folder {package}. Choose a ref that has this package.")
                self._set_up(source, setup, folder, package, lock)

            build_once(folder, build, needs_rebuild=partial(self._was_written_to, source))
            if not listing_file(folder).exists():
                write_atomically(
                    listing_file(folder), json.dumps({path: f"{b.mode} {b.id}" for path, b in shown.items()})
                )
            self.warnings += [f"The snapshot of '{source}' lacks {what}." for what in scratch.missing]
        if not setup:
            self.warnings += lend_node_modules(checkout, folder, package, source)
        version = (commit or "")[:12] + (f"+{tree[:8]}" if listing != committed else "")
        return Snapshot(
            source=source,
            version=version,
            commit=commit,
            tree=tree,
            key=key,
            likeness=likeness,
            root=str(folder / package),
        )

    def _copy_bundled(self, source: str, setup: str | None) -> Snapshot:
        files = [path for path in sorted(bundled.ROOT.glob("arms/*/**/*")) if path.is_file() and path.suffix != ".pyc"]
        digest = hashlib.sha256()
        for path in files:
            digest.update(os.fsencode(path.relative_to(bundled.ROOT)) + hashlib.sha256(path.read_bytes()).digest())
        tree = digest.hexdigest()
        folder = self._project.snapshots / cache_key(tree, setup, CACHE_LAYOUT)

        def build(lock: int) -> None:
            shutil.copytree(bundled.ROOT / "arms", folder / "arms", ignore=shutil.ignore_patterns("__pycache__"))
            self._set_up(source, setup, folder, ".", lock)

        build_once(folder, build, needs_rebuild=partial(self._was_written_to, source))
        return Snapshot(
            source=source,
            version=f"bundled-{tree[:8]}",
            tree=tree,
            key=folder.name,
            likeness=cache_key(tree, setup),
            root=str(folder),
        )

    def _was_written_to(self, source: str, folder: Path) -> bool:
        if written := was_written_to(folder):
            self._announce(f"Something has written into the snapshot of '{source}', so it is made again.")
        return written

    def _set_up(self, source: str, setup: str | None, folder: Path, package: str, lock: int) -> None:
        reset_times(folder)
        if setup:
            # For a cluster, whose workers run `setup` themselves. By then the working tree may have moved on.
            folder.with_suffix(".tar").write_bytes(_without_declarations(folder, package))
            self._announce(f"Setting up {source}: {setup}")
            run_setup(setup, folder, within=package, lock=lock, owner=f"'{source}'")
            backdate_build(folder)
        record_fingerprint(folder)

    def _without_tasks(self, listing: Listing, checkout: Path) -> Listing:
        """Leave out tasks and evals: an arm must not carry the answers, and a new task must not change an arm."""
        prompts = {path.removesuffix("prompt.md") for path in listing if path.endswith("/prompt.md")}
        graded = {path.partition("/expected/")[0] + "/" for path in listing if "/expected/" in path}
        graded |= {path.removesuffix("task.toml") for path in listing if path.endswith("/task.toml")}
        named = {path.relative_to(checkout).as_posix() for path in self._task_paths if path.is_relative_to(checkout)}
        folders = (
            {folder.rstrip("/") for folder in prompts & graded} | (named - {"."}) | set(eval_paths(listing, checkout))
        )
        if not folders:
            return listing
        return _without(listing, lambda path: not folders.isdisjoint(accumulate(path.split("/"), "{}/{}".format)))


def listing_file(folder: Path) -> Path:
    """The file beside a snapshot that has the mode and the hash of each of its files, as they were before `setup`."""
    return folder.with_suffix(".files")


def pack_snapshot(snapshot: Snapshot, setup: str | None) -> bytes:
    """Return an archive of the snapshot's files as they were before `setup`."""
    folder = snapshot.folder
    if setup:
        if not folder.with_suffix(".tar").exists():
            raise UsageError(
                f"The cache no longer holds '{snapshot.source}' as it was before its setup. Remove {folder}, "
                "and it is made again."
            )
        return folder.with_suffix(".tar").read_bytes()
    if has_lent_modules(folder):
        raise UsageError(
            f"'{snapshot.source}' borrows the checkout's node_modules, which a cluster's workers cannot reach. "
            'Set setup = "npm ci" under [arm] in armrunner.toml, and start a new run.'
        )
    return _without_declarations(folder, _package_of(snapshot))


def unpack_snapshot(
    snapshot: Snapshot, setup: str | None, fetch: Callable[[], bytes], cache: Path, *, repair: bool
) -> Snapshot:
    """Set up another machine's snapshot in our cache. With `repair`, one that was written to is made again."""
    folder, package = cache / cache_key(snapshot.likeness, CACHE_LAYOUT), _package_of(snapshot)

    def build(lock: int) -> None:
        unpack(fetch(), folder)
        reset_times(folder)
        if setup:
            run_setup(setup, folder, within=package, lock=lock, owner=f"'{snapshot.source}'")
            backdate_build(folder)
        record_fingerprint(folder)

    build_once(folder, build, needs_rebuild=lambda folder: repair and was_written_to(folder))
    return replace(snapshot, key=folder.name, root=str(folder / package))


def _package_of(snapshot: Snapshot) -> str:
    return Path(snapshot.root).relative_to(snapshot.folder).as_posix()


def _without_declarations(folder: Path, package: str) -> bytes:
    """Pack the folder without armrunner.toml and arm files, which are not needed and may hold credentials."""
    return pack(folder, partial(_is_declaration, package))


def _is_own_output(path: str) -> bool:
    return f"/{SNAPSHOTS}/" in f"/{path}" or f"/{RESULTS}/" in f"/{path}"


def _is_made_by_init(package: str, path: str) -> bool:
    """These are read from the checkout. In a snapshot, writing or editing them would make `setup` run again."""
    return path.removeprefix(f"{package}/") in (CONFIG_FILE, SCRIPT_FILE)


def _is_declaration(package: str, path: str) -> bool:
    inner = path.removeprefix(f"{package}/")
    return inner == CONFIG_FILE or (inner.startswith("arms/") and inner.endswith(".toml") and inner.count("/") == 1)


def _without(listing: Listing, unwanted: Callable[[str], bool]) -> Listing:
    return {path: blob for path, blob in listing.items() if not unwanted(path)}


def _digest(listing: Listing) -> str:
    """Return a hash of the listing's content. A tree's id would take git two calls and an index."""
    lines = sorted(f"{path}\0{blob.mode} {blob.id}\0" for path, blob in listing.items())
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()
