"""Copilot's process log, which alone shows a provider's Retry-After."""

from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.adapters.copilot.events import LAST_REFUSAL
from armrunner.agents.files import lines_of, parse_object
from armrunner.events import Record

_FAILED = "Model provider request failed "


def last_refusal(copilot_home: Path) -> Iterator[Record]:
    """Yield the last failed request in the newest log. Each process has its own, named by its start time."""
    for log in sorted(copilot_home.glob("logs/process-*.log"))[-1:]:
        for line in [line for line in lines_of(log) if _FAILED in line][-1:]:
            wait = parse_object(line.partition(_FAILED)[2]).get("retry_after_ms")
            yield {"type": LAST_REFUSAL, "data": {"retry_after_ms": wait}}
