"""The conversation, kept on disk as one JSON message a line."""

import json
import os
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_INTERRUPTED = "The agent was stopped before this call returned. It may or may not have taken effect."


class Session:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self.messages = self._saved()
        for call_id in self._unanswered():
            self.answer(call_id, _INTERRUPTED)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        with self._path.open("a", encoding="ascii") as file:
            file.write(json.dumps(message) + "\n")

    def answer(self, call_id: str, output: str) -> None:
        self.add({"role": "tool", "tool_call_id": call_id, "content": output})

    def _saved(self) -> list[Message]:
        if not self._path.exists():
            return []
        data = self._path.read_bytes()
        whole = data.rfind(b"\n") + 1
        os.truncate(self._path, whole)  # a kill can tear the last line
        return [json.loads(line) for line in data[:whole].splitlines()]

    def _unanswered(self) -> list[str]:
        """Return the ids of the calls that have no result. Providers refuse a conversation with any."""
        waiting: list[str] = []
        for message in self.messages:
            waiting = waiting[1:] if message["role"] == "tool" else [c["id"] for c in message.get("tool_calls", [])]
        return waiting
