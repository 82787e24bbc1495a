"""Asking for a thinking level. Servers disagree on how to ask for none, and only their refusals tell."""

import re
import sys

from armrunner.basic.config import NO_THINKING
from armrunner.basic.errors import ProviderError

_WANTS_NONE = re.compile(r"reasoning_effort to .none", re.IGNORECASE)
_ALWAYS_THINKS = re.compile(r"does not support .none|reasoning is mandatory|only works in thinking mode", re.IGNORECASE)
_ABOUT_THINKING = re.compile(r"reasoning[ _.]?(effort|value)|support thinking|think value", re.IGNORECASE)
_OTHER_AGENT = "an agent that speaks the Responses protocol, such as pi or codex"


class Thinking:
    def __init__(self, level: str) -> None:
        self._is_off = level in ("off", NO_THINKING)
        self._level = "off" if self._is_off else level
        self._may_switch = self._is_off
        self.effort = None if level == "off" else level
        """What to send as `reasoning_effort`."""

    def adapt_to(self, refusal: str) -> bool:
        """Whether a bad request is worth sending again. Raises where the level cannot be had."""
        if self._is_off and _ALWAYS_THINKS.search(refusal):
            raise self._impossible(f"Give --thinking low, or use {_OTHER_AGENT}. The server says: {refusal}")
        if self._may_switch and (self.effort or _WANTS_NONE.search(refusal)):
            # Where a model cannot think, the parameter itself is refused, and not always by name.
            self.effort, self._may_switch = None if self.effort else NO_THINKING, False
            return True
        if not self._is_off and _ABOUT_THINKING.search(refusal):
            fix = f"--thinking off, or use {_OTHER_AGENT}" if "tools" in refusal else "another level"
            raise self._impossible(f"Give {fix}. The server says: {refusal}")
        return False

    def check_answer(self, *, thought: bool) -> None:
        self._may_switch = False
        if thought and self.effort == NO_THINKING:
            raise self._impossible("It thinks although it is asked not to. Give --thinking low.")
        if thought and self._is_off:
            print("The model thought at its own level, as the server was not asked for one.", file=sys.stderr)

    def _impossible(self, advice: str) -> ProviderError:
        return ProviderError(f"This model cannot run at --thinking {self._level}. {advice}")
