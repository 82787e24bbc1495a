"""Copies of snapshots, which are moved to where a trial expects its own. A link would not do: Node resolves it."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from anyio import to_thread

from armrunner.arms.arm import SNAPSHOT_NAME, Snapshot
from armrunner.arms.tampering import record_fingerprint, was_written_to
from armrunner.files.times import set_times


class SnapshotCopies:
    """A copy serves one trial after another, so there are only as many as run at once."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._idle: dict[str, list[Path]] = defaultdict(list)

    async def take(self, snapshot: Snapshot) -> Path:
        idle = self._idle[snapshot.key]
        return idle.pop() if idle else await to_thread.run_sync(self._copy, snapshot.folder)

    @contextmanager
    def lent(self, copy: Path, snapshot: Snapshot, place: Path) -> Iterator[None]:
        copy.rename(place)
        try:
            yield
        finally:
            with suppress(OSError):  # the agent did away with it
                self._idle[snapshot.key].append(place.rename(copy))

    def were_written_to(self, snapshot: Snapshot) -> bool:
        return any(map(was_written_to, self._idle[snapshot.key]))

    def _copy(self, original: Path) -> Path:
        copy = Path(tempfile.mkdtemp(prefix="", dir=self._scratch), SNAPSHOT_NAME)
        linked: list[Path] = []

        def left_out(parent: str, names: list[str]) -> list[str]:
            installed = [name for name in names if _is_installed(Path(parent, name))]
            linked.extend(Path(parent, name).relative_to(original) for name in installed)
            return installed

        shutil.copytree(original, copy, symlinks=True, ignore=left_out)
        for path in linked:
            (copy / path).symlink_to(original / path)
        set_times(copy, map(str, linked))
        record_fingerprint(copy)
        return copy


def _is_installed(path: Path) -> bool:
    """Whether it holds installed packages, which are too many to copy."""
    return not path.is_symlink() and (path.name == "node_modules" or (path / "pyvenv.cfg").is_file())
