"""What `show` and the page say of a child agent."""

from armrunner.report.formatting import dollars, number, plural, printable
from armrunner.store.transcript import Child, Step


def child_title(child: Child) -> str:
    return f"Child agent {child.number}"


def child_figures(child: Child) -> str:
    tokens = "tokens unknown" if child.tokens is None else f"{number(child.tokens)} tokens"
    cost = "cost unknown" if child.cost is None else dollars(child.cost)
    return printable(", ".join([*child.models, plural(child.model_calls, "model call"), tokens, cost]))


def call_title(call: Step) -> str:
    return printable(call.tool) + (f", by child agent {call.by_child}" if call.by_child else "")
