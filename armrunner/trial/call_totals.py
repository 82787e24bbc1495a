"""Adding up the model calls that passed the gateway."""

from armrunner.events import Usage
from armrunner.events.token_counts import NO_TOKENS
from armrunner.store.model_calls import Call


class CallTotals:
    def __init__(self) -> None:
        self.count = 0
        self.answered = 0
        self.of_children = 0
        self.known_tokens = NO_TOKENS
        self.known_cost = 0.0
        self.guessed_cost = 0.0
        self.cost_estimated = False
        self.shared = 0
        self.shared_tokens = 0
        self.shared_cost = 0.0
        self.verified = True
        self._models: dict[str, dict[str, None]] = {"main": {}, "child": {}, "errand": {}}
        self._lacks_tokens = self._lacks_cost = self._lacks_paid = False

    def add(self, call: Call) -> None:
        self.count += 1
        if call.usage.total is not None:
            self.known_tokens += call.usage
        self.known_cost += call.cost or 0.0
        self.guessed_cost += call.guessed_cost
        self.cost_estimated |= call.cost_estimated
        lacks_cost = call.cost is None or call.is_cut
        self._lacks_tokens |= call.usage.total is None or call.is_cut
        self._lacks_cost |= lacks_cost
        self._lacks_paid |= lacks_cost and not call.shared
        if call.shared:
            self.shared += 1
            self.shared_tokens += call.usage.total or 0
            self.shared_cost += call.cost or 0.0
        if call.error or call.is_cut:
            return
        self.answered += 1
        self.of_children += call.role == "child"
        self.verified &= call.model is not None
        if call.model:
            self._models[call.role][call.model] = None

    @property
    def tokens(self) -> Usage:
        return Usage() if self._lacks_tokens else self.known_tokens

    @property
    def cost(self) -> float | None:
        return None if self._lacks_cost else round(self.known_cost, 10)

    @property
    def paid(self) -> float | None:
        return None if self._lacks_paid else round(self.known_cost - self.shared_cost, 10)

    @property
    def models(self) -> list[str]:
        """Those of the agent's own conversation. Where none asked for the arm's model, any conversation is its own."""
        return list(self._models["main"] or self._models["child"])

    @property
    def side_models(self) -> list[str]:
        return [name for name in self._models["child"] | self._models["errand"] if name not in self.models]
