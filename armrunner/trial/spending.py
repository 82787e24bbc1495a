"""Pricing tokens: those that an agent reports, and those of a response that passed the gateway."""

from armrunner.arms.arm import Arm
from armrunner.events import Spend, Usage
from armrunner.gateway.messages import Reading, Request, estimate_tokens
from armrunner.providers.names import same_model, split_model
from armrunner.providers.prices import estimate_cost, is_free
from armrunner.settings.schema import Price


class ReportedSpending:
    """The totals of an agent's own account."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._tokens: Usage | None = None
        self._unpriced = False
        self.known_cost = 0.0
        self.cost_estimated = False

    @property
    def tokens(self) -> Usage:
        """A bucket that any call left unknown is unknown, as a partial sum would be a wrong number."""
        return self._tokens or Usage()

    @property
    def cost(self) -> float | None:
        if self._tokens is None:
            return 0.0 if is_free(self._arm.model) else None
        return None if self._unpriced else round(self.known_cost, 10)

    def add(self, spend: Spend) -> None:
        self._tokens = spend.usage if self._tokens is None else self._tokens + spend.usage
        arm, cost = self._arm, spend.cost
        price = _own_price(arm, [spend.model]) if spend.model else arm.price
        if price and spend.usage.total is not None:
            cost = None  # the user's own price beats the agent's table
        elif cost is None and is_free(arm.model):
            cost = 0.0
        if cost is None:
            cost = estimate_cost(spend.model or arm.model, price, spend.usage, spend.hour_writes)
            self.cost_estimated |= cost is not None
        self._unpriced |= cost is None
        self.known_cost += cost or 0.0


def cost_of(arm: Arm, requested: str, reading: Reading) -> tuple[float | None, bool]:
    """Return a response's cost at the price of its own model, and whether that is an estimate."""
    provider = split_model(arm.model)[0]
    names = [f"{provider}/{name}" for name in (reading.model, requested) if name]
    own = _own_price(arm, names)
    if not own and (reading.cost is not None or is_free(arm.model)):
        return reading.cost or 0.0, False
    costs = (estimate_cost(name, own, reading.usage, reading.hour_writes) for name in names)
    cost = next((cost for cost in costs if cost is not None), None)
    return cost, cost is not None


def guessed_cost(arm: Arm, request: Request, response: bytes) -> float:
    """Return a rough cost for a call without usage, by its size, so that a budget can still end its trial."""
    written = response.count(b"\ndata:") or estimate_tokens(len(response))  # an event holds about one token
    usage = Usage(estimate_tokens(request.size), written, 0, 0)
    return cost_of(arm, request.model, Reading(usage=usage))[0] or 0.0


def _own_price(arm: Arm, names: list[str]) -> Price | None:
    """The price that armrunner.toml gives for the first of a model's names that has one."""
    prices, aliases = {arm.model: arm.price} | arm.other_prices, arm.provider.aliases
    fitting = (price for name in names for model, price in prices.items() if same_model(model, name, aliases))
    return next(filter(None, fitting), None)
