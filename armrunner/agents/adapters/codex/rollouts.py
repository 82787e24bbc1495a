"""Reading Codex's session files, which hold the tool calls, errors and tokens that its stream leaves out."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.files import lines_of, parse_object, read_object, sizes_of, write_anew
from armrunner.events import Record
from armrunner.events.fields import count, joined_text, mapping, text

ROLLOUT = "rollout"
"""The type of these records in the trace."""
SKILL = "skill"
"""The kind of record for a skill that Codex adds to the conversation, where a prompt names it as `$name`."""
_FILES = "sessions/**/rollout-*.jsonl"
_ADDED_SKILL = re.compile(r"<skill>\s*<name>(.*?)</name>")


class Follower:
    """Gives the records of a running Codex, one call late: stderr has then told which of its calls were rejected."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._seen: dict[Path, int] = {}
        self._read: dict[Path, int] = {}

    def __call__(self) -> Iterator[Record]:
        settled, self._seen = self._seen, sizes_of(self._home, _FILES)
        if settled != self._read:
            self._read = settled
            yield from unread(self._home, settled)


def unread(home: Path, sizes: dict[Path, int] | None = None) -> Iterator[Record]:
    """Yield the records that are new since the last call. The main thread's come last, with the final message."""
    bookmarks = home.with_name("lines-read.json")
    lines_read = read_object(bookmarks)
    limits = dict.fromkeys(sorted(home.glob(_FILES))) if sizes is None else sizes
    files = {path.name: lines_of(path, size) for path, size in limits.items()}
    write_anew(bookmarks, json.dumps(lines_read | {name: len(lines) for name, lines in files.items()}))
    headers = {name: mapping(parse_object(lines[0]).get("payload")) for name, lines in files.items() if lines}
    for name, header in sorted(headers.items(), key=lambda each: "parent_thread_id" not in each[1]):
        # A sub-agent's file starts with a copy of its parent's conversation.
        inherited = count(header.get("subagent_history_start_ordinal")) or 0
        for line in map(parse_object, files[name][count(lines_read.get(name)) or 0 :]):
            if (count(line.get("ordinal")) or 0) < inherited:
                continue
            record = {"type": ROLLOUT, "thread": header.get("id")}
            if _is_activity(line):
                yield record | {"kind": line["type"], "payload": line.get("payload")}
            elif skill := _added_skill(line):
                yield record | {"kind": SKILL, "payload": {"name": skill}}


def _added_skill(line: Record) -> str | None:
    payload = mapping(line.get("payload"))
    found = _ADDED_SKILL.match(joined_text(payload.get("content")))
    return found[1] if found and line.get("type") == "response_item" else None


def _is_activity(line: Record) -> bool:
    """Whether a line is the agent's work, and not a prompt, a tool's definition, a setting or an account's limit."""
    payload = mapping(line.get("payload"))
    match line.get("type"):
        case "response_item":
            return text(payload.get("role")) in ("", "assistant")
        case "event_msg":
            return payload.get("type") == "task_started" or mapping(payload.get("item")).get("status") is not None
    return line.get("type") == "token_usage_record"
