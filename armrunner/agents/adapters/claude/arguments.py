"""A call's arguments as the model sent them. In its messages, Claude Code has added defaults and converted types."""

import json
from typing import Any

from armrunner.agents.files import parse_object
from armrunner.events import Record
from armrunner.events.fields import mapping, text
from armrunner.providers.secrets import MASK


class StreamedArguments:
    def __init__(self) -> None:
        self._call = ""
        self._pieces: list[str] = []

    def follow(self, event: Record) -> None:
        if event.get("type") == "content_block_start":
            self._call, self._pieces = text(mapping(event.get("content_block")).get("id")), []
        elif piece := text(mapping(event.get("delta")).get("partial_json")):
            self._pieces.append(piece)

    def of(self, block: Record) -> Any:
        """A sub-agent's calls are not streamed, and a secret that was streamed in pieces has escaped the mask."""
        tidied = block.get("input")
        if block.get("id") != self._call or MASK in json.dumps(tidied, ensure_ascii=False):
            return tidied
        return parse_object("".join(self._pieces)) or tidied
