"""Claude Code's tokens and dollars.

Tokens come with each message, but dollars only with a round's result, which a killed round never prints. So each
message is charged at an estimate, which budgets can act on, and the result settles the difference.
"""

from collections.abc import Iterator

from armrunner.events import Record, Spend, Usage
from armrunner.events.fields import amount, count, mapping
from armrunner.events.token_counts import NO_TOKENS, usage_beyond
from armrunner.providers.names import split_model
from armrunner.providers.prices import estimate_cost

_MESSAGE_BUCKETS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_RESULT_BUCKETS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Spending:
    """The tokens and dollars of one round."""

    def __init__(self, model: str) -> None:
        self._billed = split_model(model)[0] == "anthropic"  # Claude Code applies its price list to any server
        self.model = model
        """The model whose prices the estimates use. An alias has no price."""
        self._by_message: dict[str, Usage] = {}
        self._hour_writes: dict[str, int] = {}
        """The cache writes that are kept for an hour, by message."""
        self._hour_share = 0.0
        """The share of the stream's latest cache writes that are kept for an hour."""
        self._unsettled = NO_TOKENS
        self._estimate = 0.0

    def message(self, message_id: str, usage: Record) -> Iterator[Spend]:
        """Charge the tokens that are new, as several events repeat a message's counts so far."""
        before = self._by_message.get(message_id, NO_TOKENS)
        added = usage_beyond(Usage(*(count(usage.get(bucket)) for bucket in _MESSAGE_BUCKETS)), before)
        self._by_message[message_id] = before + added
        hour_writes = count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")) or 0
        counted = self._hour_writes.get(message_id, 0)
        added_hour_writes = min(max(hour_writes - counted, 0), added.cache_write or 0)
        self._hour_writes[message_id] = counted + added_hour_writes
        if added.cache_write:
            self._hour_share = added_hour_writes / added.cache_write
        yield from self._charge(added, before, added_hour_writes)

    def forget(self, message_id: str) -> None:
        self._by_message.pop(message_id, None)
        self._hour_writes.pop(message_id, None)

    def settle(self, result: Record) -> Iterator[Spend]:
        """Correct the estimates by the result, which also counts sub-agents' output, compaction and side calls."""
        models = [mapping(each) for each in mapping(result.get("model_usage_since_last_result")).values()]
        total = sum((Usage(*(count(each.get(key)) or 0 for key in _RESULT_BUCKETS)) for each in models), NO_TOKENS)
        unseen = usage_beyond(total, self._unsettled)  # the result does not say how long its writes are kept
        yield from self._charge(unseen, NO_TOKENS, round((unseen.cache_write or 0) * self._hour_share))
        costs = [None if each.get("costBasis") == "unknown" else amount(each.get("costUSD")) for each in models]
        if self._billed and total.total and None not in costs:
            yield Spend(NO_TOKENS, sum(filter(None, costs)) - self._estimate)
            self._unsettled, self._estimate = NO_TOKENS, 0.0
        yield from self.close()

    def close(self) -> Iterator[Spend]:
        """If estimates are unsettled, yield a Spend without a cost, which marks the cost as estimated or unknown."""
        if self._billed and self._unsettled.total:
            yield Spend(NO_TOKENS)
        self._unsettled, self._estimate = NO_TOKENS, 0.0

    def _charge(self, usage: Usage, earlier: Usage, hour_writes: int) -> Iterator[Spend]:
        """Charge new tokens. `earlier` are the same request's, as the size of its prompt sets its output's rate."""
        if usage.total:
            cost = self._estimated(earlier + usage, hour_writes) - self._estimated(earlier, 0) if self._billed else None
            self._unsettled += usage
            self._estimate += cost or 0.0
            yield Spend(usage, cost, hour_writes=hour_writes)

    def _estimated(self, usage: Usage, hour_writes: int) -> float:
        return estimate_cost(self.model, None, usage, hour_writes) or 0.0
