"""Without a sandbox, the one path at which a block's trials take turns, so that their requests can be the same."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from anyio import to_thread

from armrunner.arms.arm import SNAPSHOT_NAME, Arm
from armrunner.arms.copies import SnapshotCopies
from armrunner.files.moves import is_plain
from armrunner.files.operations import remove
from armrunner.processes.watchdog import named_scratch
from armrunner.providers.names import OLLAMA, is_scripted, split_model
from armrunner.sandbox.sandbox import TRIAL_NAME, Sandbox
from armrunner.store.record import RunRecord
from armrunner.trial.site import Site
from armrunner.trial.spec import TrialSpec


def takes_turns(record: RunRecord, sandbox: Sandbox) -> bool:
    """Whether responses could be shared, and only taking turns gives the arms the same paths."""
    paid = [(arm.agent, arm.model) for arm in record.arms if _may_pass_the_gateway(arm)]
    may_share = len(set(paid)) < len(paid) or bool(paid and record.settings.recording)
    return record.settings.is_coupled and may_share and not sandbox.backend.can_remap_paths


def _may_pass_the_gateway(arm: Arm) -> bool:
    has_a_server = bool(arm.provider.base_url) or split_model(arm.model)[0] == OLLAMA
    return not is_scripted(arm.model) and (has_a_server or not arm.command)


class SharedPath:
    """One block's path. It is claimed for the first trial, and held until `close`."""

    def __init__(self, scratch: Path, copies: SnapshotCopies) -> None:
        self._scratch = scratch
        self._copies = copies
        self._held = ExitStack()
        self._root: Path | None = None

    def close(self) -> None:
        self._held.close()

    async def enter(self, spec: TrialSpec, turn: ExitStack) -> Site:
        """Make the path ready for a trial, which has it until `turn` is closed."""
        root = self._root = self._root or self._claim(spec)
        for left_over in root.iterdir():
            await to_thread.run_sync(remove, left_over)
        folder, place, snapshot = root / TRIAL_NAME, root / SNAPSHOT_NAME, spec.arm.snapshot
        folder.mkdir(mode=0o700)
        if not (snapshot and spec.arm.reads_snapshot and is_plain(place)):
            return Site(folder, folder)
        turn.enter_context(self._copies.lent(await self._copies.take(snapshot), snapshot, place))
        return Site(folder, folder, place)

    def _claim(self, spec: TrialSpec) -> Path:
        """The same folder in every run of this task and attempt, or the next in line while another run has it."""
        for rank in count():
            name = hashlib.sha256(ascii((spec.task.id, spec.attempt, rank)).encode()).hexdigest()[:8]
            with suppress(FileExistsError):
                return self._held.enter_context(named_scratch(self._scratch, name))
        raise AssertionError


@contextmanager
def shared_path(
    record: RunRecord, sandbox: Sandbox, scratch: Path, copies: SnapshotCopies
) -> Iterator[SharedPath | None]:
    """Give a block its path, or None where its trials need not take turns."""
    shared = SharedPath(scratch, copies) if takes_turns(record, sandbox) else None
    try:
        yield shared
    finally:
        if shared:
            shared.close()
