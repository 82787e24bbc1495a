"""What the gateway sees a provider do wrong in one round, whatever the agent makes of it."""

from collections.abc import Iterable

from armrunner.agents.provider_errors import model_problem
from armrunner.events import Wait, Working
from armrunner.store.model_calls import Call
from armrunner.trial.provider_waits import Waits

_LONGEST_SILENCE = 120
_MOST_IN_A_ROW = 8
_RATE_LIMITED = 429
_TIMED_OUT = 408


def is_a_stall(silence: float, timeout: float) -> bool:
    return silence >= min(timeout / 2, _LONGEST_SILENCE)


class ProviderFaults:
    def __init__(self, waits: Waits) -> None:
        self._waits = waits
        self._unrecovered: dict[tuple[str, int], str] = {}
        self._silence = 0.0
        self._in_a_row = 0

    @property
    def is_hopeless(self) -> bool:
        """Whether to end the agent. Some would ask again and again until their time is up, and each call may cost."""
        return self._in_a_row >= _MOST_IN_A_ROW

    @property
    def unrecovered(self) -> str | None:
        """The fault with which a conversation ended, if one did. An errand's does not count."""
        return next(iter(self._unrecovered.values()), None)

    def stall(self, timeout: float) -> str | None:
        """Describe the silence that the round ended in, if it was long."""
        is_long = is_a_stall(self._silence, timeout)
        return f"The provider stalled: it had sent nothing for {self._silence:.0f} s." if is_long else None

    def note_silences(self, silences: Iterable[float]) -> None:
        self._silence = max(silences, default=0)

    def call_began(self) -> None:
        self._waits.add(Working())

    def call_ended(self, call: Call, retry_after: float | None) -> None:
        if call.role == "errand":
            return
        self._unrecovered.pop((call.role, call.child), None)
        self._in_a_row = self._in_a_row if call.error else 0
        is_a_refusal = 300 <= call.status < 500 and call.status not in (_TIMED_OUT, _RATE_LIMITED)
        if not call.error or is_a_refusal or (problem := model_problem(call.error)).kind != "provider":
            return  # a refused request may be the arm's doing, which the agent's own report tells
        self._unrecovered[call.role, call.child] = call.error
        self._in_a_row += not retry_after
        self._waits.seconds += call.seconds
        if retry_after:
            self._waits.add(Wait(retry_after))
        elif call.status == _RATE_LIMITED:
            self._waits.report(0)
        self._waits.add(problem)
