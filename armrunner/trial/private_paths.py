"""Where there is no sandbox, noticing tool calls that name what the agent should not see."""

import json
import os
import re

from armrunner.events import Event, ToolCall
from armrunner.trial.spec import TrialSpec

_as_text = json.JSONEncoder(ensure_ascii=False).encode


class PrivatePathWatch:
    def __init__(self, spec: TrialSpec) -> None:
        # Home is left out: toolchains live there, and calls name them for good reasons.
        home = os.path.expanduser("~")  # noqa: PTH111
        self._private = [] if spec.sandbox.isolates else [path for path in spec.sandbox.policy.private if path != home]
        self._own = spec.arm.snapshot.root if spec.arm.snapshot else None
        self.found: list[str] = []

    def observe(self, event: Event) -> None:
        if not (self._private and isinstance(event, ToolCall)):
            return
        arguments = _as_text(event.arguments)
        if "/" not in arguments:
            return
        if self._own:  # a skill is read from the arm's snapshot, which lies inside the checkout
            arguments = re.sub(rf"{re.escape(self._own)}(?!/\.\.)", "", arguments)
        for path in self._private:
            if path not in self.found and re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w.-])", arguments):
                self.found.append(path)
