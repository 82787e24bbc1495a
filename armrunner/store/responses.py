"""The responses that a block may share, read back from its own run and from a `--recording`."""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from armrunner.gateway.sharing import PackedResponse, Responses
from armrunner.store.folder import RunFolder, requests_file
from armrunner.store.record import RunRecord
from armrunner.store.requests import RequestReader
from armrunner.store.result import BlockKey


class BlockResponses(NamedTuple):
    """The responses that a block has got so far, and those that it got in the run's recording."""

    own: Responses
    recorded: Responses


class ResponseStore:
    def __init__(self, folder: RunFolder, record: RunRecord, rerun: Container[str]) -> None:
        """`rerun` has the kinds of fail that are run again. Another model's answers would only fail those anew."""
        lines = folder.read_results() if "model-mismatch" in rerun else []
        self._spoilt = {folder.path / line.trace for line in lines if line.failure == "model-mismatch"}
        self._own = (folder, record) if record.settings.is_coupled else None
        recording = RunFolder(Path(path)) if (path := record.settings.recording) else None
        self._recording = recording and (recording, recording.read_record())

    def of(self, block: BlockKey) -> BlockResponses:
        runs = (self._own, self._recording)
        return BlockResponses(*(_responses_in(block, *run, self._spoilt) if run else {} for run in runs))


def _responses_in(block: BlockKey, folder: RunFolder, record: RunRecord, spoilt: set[Path]) -> Responses:
    """The responses of every try of every arm, whatever came of it."""
    responses: Responses = {}
    arms = record.arms if folder.has_requests and any(task.id == block[0] for task in record.tasks) else []
    for files in (files for arm in arms for files in folder.begun_tries((arm.name, *block))):
        if folder.path / files.trace in spoilt:
            continue
        for exchange in RequestReader(folder.path / requests_file(files.trace)):
            if exchange.draw and exchange.shareable and exchange.draw not in responses:
                responses[exchange.draw] = PackedResponse.of(exchange.response)
    return responses
