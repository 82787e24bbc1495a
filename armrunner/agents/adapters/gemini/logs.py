"""What Gemini CLI leaves in files and not in its stream, as records for the trace."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.adapters.gemini.events import LOAD_FAILURE
from armrunner.agents.files import lines_of, read_object, read_objects, sizes_of, write_anew
from armrunner.events import Record
from armrunner.events.fields import count, mapping, records, text

_LAST_LINES = 20
_CHATS = "tmp/*/chats/**/*.jsonl"


def load_failures(log: Path) -> Iterator[Record]:
    for line in lines_of(log):
        if found := re.match(rf"{LOAD_FAILURE}.*", line):
            yield {"type": "load_failure", "text": line[found.start(2) :]}


def server_logs(folder: Path) -> Iterator[Record]:
    for log in sorted(folder.glob("*.log")):
        if lines := lines_of(log)[-_LAST_LINES:]:
            yield {"type": "server_stderr", "server": log.stem, "text": "\n".join(lines)}


class Follower:
    """Gives the saved answers of a running Gemini CLI."""

    def __init__(self, folder: Path, reported_file: Path) -> None:
        self._folder = folder
        self._reported_file = reported_file
        self._sizes: dict[Path, int] = {}

    def __call__(self) -> Iterator[Record]:
        if (sizes := sizes_of(self._folder, _CHATS)) != self._sizes:
            self._sizes = sizes
            yield from saved_answers(self._folder, self._reported_file)


def saved_answers(folder: Path, reported_file: Path) -> Iterator[Record]:
    """The model's answers, with their tokens and what their calls returned. One comes again only if it has grown."""
    reported = read_object(reported_file)
    answers: dict[str, Record] = {}
    for path in sorted(folder.glob(_CHATS)):
        for message in read_objects(path):  # written again, whole, at each change
            if message.get("type") == "gemini":
                answers[text(message.get("id"))] = {
                    "type": "saved_answer",
                    "id": message.get("id"),
                    "subagent": path.parent.name != "chats",
                    "model": message.get("model"),
                    "tokens": message.get("tokens"),
                    "calls": [_call(call) for call in records(message.get("toolCalls"))],
                }
    grown = {key: answer for key, answer in answers.items() if _parts(answer) > (count(reported.get(key)) or 0)}
    write_anew(reported_file, json.dumps(reported | {key: _parts(answer) for key, answer in grown.items()}))
    return iter(grown.values())


def _parts(answer: Record) -> int:
    return 1 + bool(answer["tokens"]) + len(answer["calls"])


def _call(call: Record) -> Record:
    responses = [mapping(mapping(part.get("functionResponse")).get("response")) for part in records(call.get("result"))]
    output = "".join(text(response.get("output") or response.get("error")) for response in responses)
    return {key: call.get(key) for key in ("id", "name", "args", "status")} | {"output": output}
