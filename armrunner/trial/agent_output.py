"""Following one round's output: into the trace, into the tallies, and up to the limits."""

import time
from collections.abc import Callable, Iterable

import msgspec

from armrunner.agents.protocol import Translator
from armrunner.events import Event, Record, Spend
from armrunner.events.fields import text
from armrunner.processes.run import Stream
from armrunner.store.model_calls import Call
from armrunner.store.trace import Trace, parse_line, split_at_events
from armrunner.trial.masking import Mask
from armrunner.trial.provider_faults import ProviderFaults
from armrunner.trial.provider_waits import Waits
from armrunner.trial.spec import TrialSpec
from armrunner.trial.tally import Tally

_ROUNDING = 1e-9
LINGER_SECONDS = 3
"""How long an agent may stay alive after its closing event, with nothing under way."""


class AgentOutput:
    def __init__(
        self,
        spec: TrialSpec,
        translator: Translator,
        trace: Trace,
        mask: Mask,
        whole_trial: Tally,
        listeners: list[Callable[[Event], None]],
    ) -> None:
        self._settings = spec.settings
        # A replay makes one call a turn, where the recorded model may have made several.
        self.most_turns = None if spec.to_replay else spec.settings.max_turns
        self._trace = trace
        self._mask = mask
        self._listeners = listeners
        self._whole_trial = whole_trial
        self._bytes_left = spec.settings.max_output_mb * 1e6
        self._last_event = time.monotonic()
        self.translator = translator
        translator.begin_round()
        self.tally = Tally(spec.arm)
        self.waits = Waits()
        self.provider = ProviderFaults(self.waits)
        self.turns = 0
        """The model calls that the gateway has passed or is passing, but for errands and those that failed."""
        self.refused: tuple[str, str] | None = None
        """The kind of failure and the reason, once the gateway has refused a call through no fault of the arm's."""
        self.last_stderr_line = ""
        self.cut_off = False
        """The last line on stdout is half an event."""
        self.met_read_only = False
        self.exceeded: str | None = None
        """The limit that the agent went past."""

    def on_line(self, stream: Stream, line: bytes) -> None:
        if self._bytes_left < 0:
            return
        self.met_read_only |= b"ead-only file system" in line
        record = parse_line(stream, line)
        parts = split_at_events(line, self.translator.is_event) if record.get("type") == "stdout" else []
        if len(parts) < 2:
            self._take(stream, line, record)
            return
        for part in parts:
            self._take(stream, part, parse_line(stream, part))

    def _take(self, stream: Stream, line: bytes, record: Record) -> None:
        try:
            record = self._write(self.translator.trim(record))
        except RecursionError:
            record = self._write({"type": stream, "text": line.decode(errors="replace")})
        if stream == "stdout":
            self.cut_off = record.get("type") == "stdout" and line.startswith(b"{")
        if stream == "stderr" and (complaint := text(record.get("text")).strip()):
            self.last_stderr_line = complaint[:1000]
        self._count(self.translator.translate(record))

    def close(self, leftovers: Iterable[Record], exit_code: int | None) -> None:
        """Take in the records that the CLI left in files, and the events that only the round's end reveals."""
        self.waits.end()
        self.take_records(leftovers)
        self._count(self.translator.close(exit_code))

    def follow(self, new_records: Callable[[], Iterable[Record]]) -> None:
        """Take in the records that a running CLI has written to files since the last look."""
        if self.translator.is_at_work():
            self.take_records(new_records())

    def take_records(self, records: Iterable[Record]) -> None:
        for record in records:
            self._count(self.translator.translate(self._write(record)))

    def should_stop(self) -> bool:
        done = self.tally.finished and not self.tally.may_go_on
        lingering = done and time.monotonic() - self._last_event > LINGER_SECONDS
        # Some agents carry on without the arm's tools, and would spend for nothing.
        unloaded = self.tally.problem is not None and self.tally.problem.kind == "arm-not-loaded"
        return lingering or unloaded or self.waits.too_long or self.is_past_a_limit

    @property
    def is_past_a_limit(self) -> bool:
        return bool(self.exceeded or self.refused or self.is_out_of_turns or self.provider.is_hopeless)

    @property
    def is_out_of_turns(self) -> bool:
        return self.most_turns is not None and max(self.tally.model_calls, self.turns) > self.most_turns

    def may_call(self) -> bool:
        """Whether another model call may begin. A guessed cost can stop a trial, but must not fail its arm."""
        budget = self._settings.trial_budget
        if budget and not self.is_past_a_limit and self._whole_trial.likely_cost > budget + _ROUNDING:
            cause = "The provider left out the usage, and by the size of its calls the trial may have cost more than"
            self.refused = "budget", f"{cause} --trial-budget, ${budget:g}. Raise it."
        return not self.is_past_a_limit

    def add_call(self, call: Call) -> None:
        self._write(msgspec.to_builtins(call))
        self._trace.flush()
        for tally in (self.tally, self._whole_trial):
            tally.calls.add(call)
        self._check_cost()

    def _write(self, record: Record) -> Record:
        masked: Record = self._mask.value(record)
        self._bytes_left -= self._trace.write(masked)
        if self._bytes_left < 0:
            self.exceeded = f"The agent printed more than --max-output-mb, {self._settings.max_output_mb:g} MB."
        return masked

    def _count(self, events: Iterable[Event]) -> None:
        for event in events:
            self._last_event = time.monotonic()
            self.tally.add(event)
            self._whole_trial.add(event)
            if not self.tally.calls.count:  # the gateway knows the waits better
                self.waits.add(event)
            for listener in self._listeners:
                listener(event)
            if isinstance(event, Spend):
                self._check_cost()

    def _check_cost(self) -> None:
        if (budget := self._settings.trial_budget) and self._whole_trial.known_cost > budget + _ROUNDING:
            self.exceeded = f"The trial cost more than --trial-budget, ${budget:g}."
