"""Reading Codex's session files, which hold the tool calls, errors and tokens that its stream leaves out."""

from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.files import lines_of, parse_object, read_object, write_json
from armrunner.events import Record
from armrunner.events.fields import count, mapping, text

ROLLOUT = "rollout"
"""The type of these records in the trace."""


def unread(home: Path) -> Iterator[Record]:
    """Yield the records that are new since the last call. The main thread's come last, with the final message."""
    bookmarks = home / "lines-read.json"
    lines_read = read_object(bookmarks)
    files = {path.name: lines_of(path) for path in sorted(home.glob("sessions/**/rollout-*.jsonl"))}
    write_json(bookmarks, {name: len(lines) for name, lines in files.items()})
    headers = {name: mapping(parse_object(lines[0]).get("payload")) for name, lines in files.items() if lines}
    for name, header in sorted(headers.items(), key=lambda each: "parent_thread_id" not in each[1]):
        # A sub-agent's file starts with a copy of its parent's conversation.
        inherited = count(header.get("subagent_history_start_ordinal")) or 0
        for line in map(parse_object, files[name][count(lines_read.get(name)) or 0 :]):
            if (count(line.get("ordinal")) or 0) >= inherited and _is_activity(line):
                yield {
                    "type": ROLLOUT,
                    "thread": header.get("id"),
                    "kind": line["type"],
                    "payload": line.get("payload"),
                }


def _is_activity(line: Record) -> bool:
    """Whether a line is the agent's work, and not a prompt, a tool's definition, a setting or an account's limit."""
    payload = mapping(line.get("payload"))
    match line.get("type"):
        case "response_item":
            return text(payload.get("role")) in ("", "assistant")
        case "event_msg":
            return payload.get("type") == "task_started" or mapping(payload.get("item")).get("status") is not None
    return line.get("type") == "token_usage_record"
