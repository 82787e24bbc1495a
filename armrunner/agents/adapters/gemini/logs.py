"""What Gemini CLI leaves in files and not in its stream, as records for the trace."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.adapters.gemini.events import LOAD_FAILURE
from armrunner.agents.files import lines_of, read_objects
from armrunner.events import Record
from armrunner.events.fields import mapping, records, text

_LAST_LINES = 20


def load_failures(log: Path) -> Iterator[Record]:
    for line in lines_of(log):
        if found := re.match(rf"{LOAD_FAILURE}.*", line):
            yield {"type": "load_failure", "text": line[found.start(2) :]}


def server_logs(folder: Path) -> Iterator[Record]:
    for log in sorted(folder.glob("*.log")):
        if lines := lines_of(log)[-_LAST_LINES:]:
            yield {"type": "server_stderr", "server": log.stem, "text": "\n".join(lines)}


def saved_answers(folder: Path, reported_file: Path) -> Iterator[Record]:
    """The model's answers that no earlier round reported, with their tokens and what their calls returned."""
    reported = {text(each.get("id")) for each in read_objects(reported_file)}
    answers: dict[str, Record] = {}
    for path in sorted(folder.glob("tmp/*/chats/**/*.jsonl")):
        for message in read_objects(path):  # written again, whole, at each change
            if message.get("type") == "gemini":
                answers[text(message.get("id"))] = {
                    "type": "saved_answer",
                    "subagent": path.parent.name != "chats",
                    "model": message.get("model"),
                    "tokens": message.get("tokens"),
                    "calls": [_call(call) for call in records(message.get("toolCalls"))],
                }
    reported_file.write_text("".join(json.dumps({"id": key}) + "\n" for key in reported | set(answers)))
    return (answer for key, answer in answers.items() if key not in reported)


def _call(call: Record) -> Record:
    responses = [mapping(mapping(part.get("functionResponse")).get("response")) for part in records(call.get("result"))]
    output = "".join(text(response.get("output") or response.get("error")) for response in responses)
    return {key: call.get(key) for key in ("id", "name", "args", "status")} | {"output": output}
