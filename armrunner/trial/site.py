"""Where a trial's files lie, and where its agent finds them."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from armrunner.arms.arm import SNAPSHOT_NAME, Arm
from armrunner.files.moves import Moves
from armrunner.sandbox.policy import Mount
from armrunner.sandbox.sandbox import FIXED_ROOT, Sandbox
from armrunner.trial.spec import TrialSpec

FIXED_SNAPSHOT = FIXED_ROOT / SNAPSHOT_NAME


class Site(NamedTuple):
    folder: Path
    """It holds the workspace and the agent's state."""
    seen_folder: Path
    seen_snapshot: Path | None = None
    """None where the agent finds the snapshot in the cache, or needs none."""

    @classmethod
    def fresh(cls, spec: TrialSpec, scratch: Path) -> "Site":
        """A new folder. A sandbox shows it, and the snapshot, at the same paths as in every other trial."""
        folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
        is_moved = spec.sandbox.backend.can_remap_paths and spec.arm.reads_snapshot
        return cls(folder, spec.sandbox.shown_at(folder), FIXED_SNAPSHOT if is_moved else None)

    def moves(self, arm: Arm) -> Moves:
        snapshot = {arm.snapshot.folder: self.seen_snapshot} if arm.snapshot and self.seen_snapshot else {}
        return Moves(snapshot | {self.folder: self.seen_folder})

    def with_snapshot(self, sandbox: Sandbox, arm: Arm) -> Sandbox:
        """The snapshot stays visible in the cache too, as what its `setup` made may name that path."""
        if not (arm.snapshot and self.seen_snapshot):
            return sandbox
        return sandbox.mounting(Mount(str(arm.snapshot.folder), str(self.seen_snapshot), writable=False))
