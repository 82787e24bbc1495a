"""What a plan would take, before anything is spent."""

from collections import defaultdict
from contextlib import suppress
from statistics import fmean

from msgspec import Struct

from armrunner.analysis.coupling import forks_at_once
from armrunner.analysis.results import MEASURES, RunResults
from armrunner.errors import UsageError
from armrunner.planning.judge import JudgeForecast, forecast_judge
from armrunner.planning.plan import Plan, concurrency_of
from armrunner.planning.reach import ASSUMED_FORKING, Reach, reaches
from armrunner.providers.names import is_scripted
from armrunner.providers.prices import is_free
from armrunner.report.coupling import first_causes
from armrunner.settings.schema import Thinking
from armrunner.store.record import RunRecord
from armrunner.store.result import Result
from armrunner.store.runs import all_runs

FEW_TRIALS = 6
_RUNS_CONSULTED = 20
_Setup = tuple[str, str, Thinking]
"""Agent, model and thinking level."""
_Trial = tuple[_Setup, str, str, bool]
"""Its setup, arm and task, and whether a `stop_after` ends it."""


class CouplingForecast(Struct, frozen=True):
    """What sharing responses can do for the plan."""

    cannot_help: dict[str, str]
    """By candidate, how its first request differs from the baseline's."""
    may_help: list[str]
    """The other candidates."""
    gap: float | None
    """The largest of their resolvable gaps, if the share `forking` of the blocks fork."""
    least_cost: float | None
    """The cost if no block forks. None where that is unknown, or cannot be."""
    forking: float = ASSUMED_FORKING


class Forecast(Struct, frozen=True):
    trials: int
    concurrency: int | None
    """None where it follows the size of a cluster."""
    reach: Reach | None
    """That of the candidate with the least to compare."""
    cost: float | None
    """With no response shared."""
    seconds: float | None
    earlier_trials: int
    """How many earlier trials the cost and the time rest on."""
    judge: JudgeForecast | None = None
    coupling: CouplingForecast | None = None


def needs_confirmation(plan: Plan) -> bool:
    """Whether the plan has enough paid trials to ask the user before starting."""
    judge = [plan.record.judge.arm] if plan.record.judge else []
    paid = not all(is_free(arm.model) for arm in (*plan.record.arms, *judge))
    return paid and plan.record.planned_trials - len(plan.done) > FEW_TRIALS


def forecast(plan: Plan) -> Forecast:
    record, history = plan.record, _history(plan)
    setups = _setups(record)
    stops_early = {task.id: task.stops_early for task in record.tasks}
    trials = [
        (setups[arm], arm, block.task, stops_early[block.task])
        for block in record.pending_blocks(plan.done | plan.unjudged)
        for arm in block.arms
    ]
    seconds = _expected(trials, history, "time")
    cost = 0.0 if all(is_free(arm.model) for arm in record.arms) else _expected(trials, history, "cost")
    concurrency = concurrency_of(record)
    return Forecast(
        trials=len(trials),
        concurrency=concurrency,
        reach=next(iter(reaches(record)), None),
        cost=cost,
        seconds=seconds and seconds / min(concurrency or 1, len(trials)),
        earlier_trials=sum(len(history[setup]) for setup in set(setups.values())),
        judge=forecast_judge(record, plan.tasks, plan.done),
        coupling=_coupling(record, cost),
    )


def _coupling(record: RunRecord, cost: float | None) -> CouplingForecast | None:
    """None where nothing is coupled."""
    if not record.settings.is_coupled or any(is_scripted(arm.model) for arm in record.arms):
        return None
    if not (found := reaches(record)):
        return None
    gaps = {each.arm: each.coupled_gap for each in found if not each.forks_at_once}
    may_never_fork = not any(forks_at_once(record, *sides) for sides in RunResults(record, []).baselines.items())
    share_paid = 0 if record.settings.recording else 1 / len(record.settings.arms)
    return CouplingForecast(
        least_cost=cost * share_paid if cost and may_never_fork else None,
        cannot_help={each.arm: first_causes(each.forks_at_once) for each in found if each.forks_at_once},
        may_help=list(gaps),
        gap=max(filter(None, gaps.values())) if gaps and all(gaps.values()) else None,
    )


def _setups(record: RunRecord) -> dict[str, _Setup]:
    return {arm.name: (arm.agent, arm.model, arm.thinking_under(record.settings)) for arm in record.arms}


def _history(plan: Plan) -> dict[_Setup, list[Result]]:
    history: dict[_Setup, list[Result]] = defaultdict(list)
    seen = set()  # a merged run holds its shards' trials again
    for run in all_runs(plan.project)[:_RUNS_CONSULTED]:
        with suppress(UsageError):  # a damaged run must not stand in the way of a new one
            setups = _setups(run.read_record())
            for line in run.read_results():
                if line.is_scored and not line.reused_from and (line.key, line.started_at) not in seen:
                    seen.add((line.key, line.started_at))
                    history[setups[line.arm]].append(line)
    return history


def _expected(trials: list[_Trial], history: dict[_Setup, list[Result]], measure: str) -> float | None:
    """The trials' total of a measure, with each at the mean of the earlier ones most like it."""

    def likenesses(setup: _Setup, arm: str, task: str, stops_early: bool) -> list[tuple[object, ...]]:
        return [(setup, stops_early, *like) for like in ((arm, task), (arm, None), (None, task), (None, None))]

    values = defaultdict(list)
    for setup, results in history.items():
        for result in results:
            if (value := MEASURES[measure](result)) is not None:
                for key in likenesses(setup, result.arm, result.task, result.stops_early):
                    values[key].append(value)
    means = {key: fmean(each) for key, each in values.items()}
    expected = [next((means[key] for key in likenesses(*trial) if key in means), None) for trial in trials]
    return None if None in expected else sum(filter(None, expected))
