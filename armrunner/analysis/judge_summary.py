"""What a run's judge decided and spent. None of it is in an arm's figures."""

from collections.abc import Iterable

from msgspec import Struct

from armrunner.analysis.arms import Spent
from armrunner.analysis.results import RunResults
from armrunner.events import Usage
from armrunner.grading.prose.reply import CUT, MISQUOTED
from armrunner.store.judging import total_spend
from armrunner.store.result import JudgeSpend


class JudgeSummary(Struct, frozen=True, kw_only=True):
    model: str
    agent: str
    calls: int
    """Retries included."""
    tokens: Usage
    spent: Spent
    decided: int
    """The statements in the scored trials."""
    cut: int
    """Those of them whose evidence was cut."""
    misquoted: int
    """Those of them for which it quoted what is not in the evidence."""
    waiting: int
    """The trials that are errors until it answers."""


def spent_on(spends: Iterable[JudgeSpend | None]) -> Spent:
    billed = [each for each in spends if each]
    total, unknown = total_spend(billed), sum(each.cost is None for each in billed)
    is_unknown = billed and unknown == len(billed) and not total.known_cost
    return Spent(None if is_unknown else total.known_cost, unknown, total.cost_estimated)


def summarise_judge(run_results: RunResults) -> JudgeSummary | None:
    if not (setup := run_results.record.judge):
        return None
    spends = [line.judge for line in run_results.lines if line.judge]
    total = total_spend(spends)
    scored = [result for result in run_results.latest.values() if result.is_scored]
    details = [each.detail for result in scored for each in result.expectations if each.kind == "judge"]
    return JudgeSummary(
        model=setup.arm.model,
        agent=setup.arm.agent,
        calls=total.calls,
        tokens=total.tokens,
        spent=spent_on(spends),
        decided=len(details),
        cut=sum(detail.endswith(CUT) for detail in details),
        misquoted=sum(detail.removesuffix(f" {CUT}").endswith(MISQUOTED) for detail in details),
        waiting=sum(result.awaits_judge for result in run_results.latest.values()),
    )
