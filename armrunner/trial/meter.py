"""One try's model calls at the gateway: each is admitted, answered live or by a shared response, and recorded."""

import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from armrunner.agents.registry import agent_of
from armrunner.basic.retry_after import wait_in_headers
from armrunner.events.fields import mapping
from armrunner.events.token_counts import NO_TOKENS
from armrunner.gateway.conversations import Conversation, Conversations
from armrunner.gateway.matching import request_key
from armrunner.gateway.messages import Reading, Request, Wire
from armrunner.gateway.reading import json_in, read_response
from armrunner.gateway.registry import wire_for
from armrunner.gateway.sharing import Draw, PackedResponse, SharedResponses, StoredResponse
from armrunner.gateway.transfer import Outgoing, Transfer, decompressed, header
from armrunner.providers.names import same_model, split_model
from armrunner.providers.prices import has_price
from armrunner.store.model_calls import Call
from armrunner.store.requests import RequestLog
from armrunner.store.trace import CALLING, Trace
from armrunner.trial.agent_output import AgentOutput
from armrunner.trial.masking import Mask
from armrunner.trial.provider_faults import is_a_stall
from armrunner.trial.run_budget import budget_keeper
from armrunner.trial.spec import TrialSpec
from armrunner.trial.spending import cost_of, guessed_cost
from armrunner.trial.token_split import TokenSplit

if TYPE_CHECKING:  # it is slow to import
    from armrunner.gateway.provider import Provider

_HEADERS_THAT_MATTER = (b"anthropic-beta", b"anthropic-version", b"openai-beta")


@dataclass
class _Asked:
    """A model call under way."""

    wire: Wire
    outgoing: Outgoing
    body: dict[str, Any]
    request: Request
    conversation: Conversation
    transfer: Transfer
    number: int = 0
    draw: Draw | None = None
    shared: StoredResponse | None = None
    """It is recorded with its own pace, and not with the wait for it."""


class Meter:
    _output: AgentOutput
    _provider: "Provider"
    _conversations: Conversations
    _is_settled: Callable[[], bool]

    def __init__(
        self, spec: TrialSpec, trace: Trace, requests: Path, mask: Mask, responses: SharedResponses | None
    ) -> None:
        self._arm = spec.arm
        self._trace = trace
        self._log = RequestLog(requests, mask.anywhere)
        self._responses = responses
        self._noise = agent_of(spec.arm).noise
        self._may_spend = budget_keeper() if spec.settings.budget else None
        self.token_split = TokenSplit()
        self._paid = 0.0
        self._numbers = count(1)
        self._drawn: dict[str, set[int]] = defaultdict(set)
        self._under_way: set[Transfer] = set()
        """The calls that wait for the provider."""
        self._stalled: set[Transfer] = set()

    @property
    def requests_digest(self) -> str | None:
        return hashlib.sha256("".join(sorted(self._drawn)).encode()).hexdigest()[:16] if self._drawn else None

    def begin_round(self, output: AgentOutput, provider: "Provider", is_settled: Callable[[], bool]) -> None:
        self._output, self._provider, self._is_settled = output, provider, is_settled
        has_price(self._arm.model, self._arm.price)  # loads the table now, and not in the agent's time
        config = self._arm.config
        has_tools = not self._arm.command and (config.builtin_tools != [] or config.loads_tools)
        is_own_model = partial(same_model, self._arm.model, aliases=self._arm.provider.aliases)
        self._conversations = Conversations(is_own_model, has_tools=has_tools)

    def note_silences(self, output: AgentOutput, timeout: float) -> None:
        """Call this while the agent runs. A response that ends later, after a stall, is not to be shared."""
        silences = {transfer: transfer.silence for transfer in self._under_way}
        output.provider.note_silences(silences.values())
        self._stalled = {transfer for transfer, seconds in silences.items() if is_a_stall(seconds, timeout)}

    async def answer(self, outgoing: Outgoing, transfer: Transfer) -> None:
        if not (wire := wire_for(outgoing.method, outgoing.path)):
            await self._provider.forward(outgoing, transfer)
            return
        data = decompressed(outgoing.headers, outgoing.body)
        body = mapping(json_in(data))
        request = wire.parse(outgoing.path, body, len(data))
        asked = _Asked(wire, outgoing, body, request, self._conversations.place(request), transfer)
        self._output.turns += asked.conversation.role != "errand"
        self._under_way.add(transfer)
        try:
            if self._is_settled() or not self._output.may_call() or not await self._obtain(asked):
                await transfer.refuse(400, wire.refusal(400, "armrunner has ended this trial."))
        finally:
            self._under_way.discard(transfer)

    async def _obtain(self, asked: _Asked) -> bool:
        """Get the response. False if it is not to be paid for."""
        responses, transfer = self._responses, asked.transfer
        self._output.provider.call_began()
        draw = asked.draw = self._draw(asked) if responses and asked.body else None
        if responses and draw and (stored := await responses.find(draw, transfer)):
            asked.shared = stored
            self._under_way.remove(transfer)
            await self._recorded(asked, partial(stored.play, transfer, paced=not responses.is_rehearsal))
            return True
        if responses and responses.is_rehearsal:
            self._output.refused = "runner", "The recording has no response to this request."
            return False
        if transfer.has_followed and transfer.is_unwanted:
            return False
        self._output.waits.seconds += transfer.restart()  # spent on another trial's request, which failed
        with responses.asking(draw, transfer) if responses and draw else nullcontext():
            if self._may_spend and not await self._may_spend(self._paid):
                self._output.refused = "budget", "The run's --budget ran out during this trial."
                return False
            await self._recorded(asked, partial(self._provider.forward, asked.outgoing, transfer))
        if self._may_spend:
            await self._may_spend(self._paid)  # for the other trials to know
        return True

    def _draw(self, asked: _Asked) -> Draw:
        headers = (header(asked.outgoing.headers, name) for name in _HEADERS_THAT_MATTER)
        setting = (self._arm.agent, self._arm.model, self._provider.address, asked.outgoing.path, *headers)
        key = request_key(setting, asked.body, self._noise)
        draw = Draw(key, next(number for number in count() if number not in self._drawn[key]))
        self._drawn[key].add(draw.occurrence)
        return draw

    async def _recorded(self, asked: _Asked, transmit: Callable[[], Awaitable[None]]) -> None:
        asked.number, (role, child), shared = next(self._numbers), asked.conversation, bool(asked.shared)
        self._trace.write({"type": CALLING, "number": asked.number, "role": role, "child": child, "shared": shared})
        self._trace.flush()
        try:
            await transmit()
        except BaseException:
            self._record(asked, was_abandoned=True)
            raise
        self._record(asked, was_abandoned=False)

    def _record(self, asked: _Asked, *, was_abandoned: bool) -> None:
        reading = read_response(asked.wire, asked.transfer)
        call, response = self._call(asked, reading), asked.shared or StoredResponse.of(asked.transfer)
        self._paid += 0 if call.shared else call.cost or call.guessed_cost
        self._output.add_call(call)
        self.token_split.add(asked.request, asked.wire.history(asked.body), call.usage)
        is_whole = not call.error and not (asked.transfer.is_unwanted and asked.transfer in self._stalled)
        self._log.write(call.number, asked.outgoing.path, asked.body, response, asked.draw, is_whole=is_whole)
        if was_abandoned:
            return
        self._output.provider.call_ended(call, _retry_after(asked.transfer))
        if call.error:
            self._output.turns -= call.role != "errand"
        else:
            self._conversations.answered(asked.conversation, calls_tools=reading.calls_tools)
        if asked.draw and call.error:
            self._drawn[asked.draw.key].remove(asked.draw.occurrence)
        elif asked.draw and is_whole and self._responses and not asked.shared:
            self._responses.add([(asked.draw, PackedResponse.of(response))])

    def _call(self, asked: _Asked, reading: Reading) -> Call:
        transfer = asked.transfer
        was_refused = transfer.status not in (0, 200) and not transfer.may_be_billed
        cost, is_estimate = (0.0, False) if was_refused else cost_of(self._arm, asked.request.model, reading)
        return Call(
            number=asked.number,
            role=asked.conversation.role,
            child=asked.conversation.number,
            model=f"{split_model(self._arm.model)[0]}/{reading.model}" if reading.model else None,
            status=transfer.status,
            error=reading.error or None,
            usage=NO_TOKENS if was_refused else reading.usage,
            cost=cost,
            cost_estimated=is_estimate,
            guessed_cost=guessed_cost(self._arm, asked.request, transfer.body) if cost is None else 0,
            is_cut=bool(reading.error) and not was_refused,
            first_byte=transfer.first_byte and round(transfer.first_byte, 3),
            seconds=round(transfer.seconds, 3),
            shared=bool(asked.shared),
        )


def _retry_after(transfer: Transfer) -> float | None:
    return None if transfer.status == 200 else wait_in_headers(lambda name: header(transfer.headers, name.encode()))
