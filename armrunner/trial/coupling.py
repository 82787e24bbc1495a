"""The responses that one block's trials may share: their own, and those of a recording up to the fork."""

from collections.abc import Callable
from pathlib import Path

import anyio

from armrunner.gateway.sharing import Responses, SharedResponses
from armrunner.store.record import RunRecord
from armrunner.store.responses import BlockResponses
from armrunner.trial.shared_path import SharedPath
from armrunner.trial.spec import TrialSpec
from armrunner.trial.trial import Trial, throwaway_files


class Coupling:
    """One block's, on the machine that runs it."""

    def __init__(self, record: RunRecord, spec_of: Callable[[str], TrialSpec], scratch: Path) -> None:
        self._record = record
        self._spec_of = spec_of
        self._scratch = scratch
        self._responses = SharedResponses()
        self._rehearsed: set[str] = set()
        self._rehearsing = anyio.Lock()

    async def prepare(self, arm: str, known: BlockResponses, path: SharedPath | None) -> None:
        """Take in what is on disk, before a try of that arm."""
        self._responses.add(known.own.items())
        if not known.recorded:
            return
        async with self._rehearsing:
            if arm not in self._rehearsed:
                peers = next(names for each in self._record.by_model() if arm in (names := each.settings.arms))
                self._responses.add((await self._before_the_fork(known.recorded, peers, path)).items())
                self._rehearsed.update(peers)

    @property
    def responses(self) -> SharedResponses | None:
        return self._responses if self._record.settings.is_coupled else None

    async def _before_the_fork(self, recorded: Responses, arms: list[str], path: SharedPath | None) -> Responses:
        """Keep the recorded responses that every arm asks for.

        If one arm followed the recording past the fork while another met today's model, drift in the model would pass
        for a difference between them. So each arm is first run on the recording alone, which costs nothing.
        """
        for arm in reversed(arms):  # the candidate, which comes last, is the likelier to leave it early
            rehearsal = SharedResponses(recorded, is_rehearsal=True)
            with throwaway_files(self._scratch) as files:
                await Trial(self._spec_of(arm), files, responses=rehearsal).run(self._scratch, shared=path)
            if not (recorded := {draw: recorded[draw] for draw in rehearsal.served}):
                break
        return recorded
