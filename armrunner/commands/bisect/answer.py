"""A search's ending, for a person to read."""

from collections.abc import Callable
from math import floor
from pathlib import Path
from typing import NamedTuple

from armrunner.analysis.arms import spent
from armrunner.analysis.judge_summary import spent_on
from armrunner.commands.bisect.driver import Ending
from armrunner.commands.bisect.history import short
from armrunner.commands.bisect.options import BisectOptions
from armrunner.commands.bisect.search import BestGuess, Search
from armrunner.report.templating import render
from armrunner.store.result import Result

_MOST_SUSPECTS = 10
_WORTH_LISTING = 0.01


class Trace(NamedTuple):
    commit: str
    result: Result
    path: Path


def describe(options: BisectOptions, ending: Ending, shown_path: Callable[[Path], str]) -> str:
    search = ending.search
    lead = search.lead() if search else None
    lines = [line for step in ending.steps for line in step.run_results.lines]
    agents, judge = spent(lines), spent_on(line.judge for line in lines)
    return render(
        "bisect.txt",
        options=options,
        history=options.history,
        ending=ending,
        search=search,
        lead=lead,
        found=_found(ending, search, lead) if search and lead and not ending.stop else None,
        suspects=_suspects(lead) if lead else [],
        most_suspects=_MOST_SUSPECTS,
        errors={error.task: error for step in ending.steps[:2] for error in step.errors},
        trials=len(lines),
        cost=None if agents.known is None else agents.known + (judge.known or 0),
        unpriced=agents.unknown_trials + judge.unknown_trials,
        short=short,
        chance=_chance,
        shown_path=shown_path,
    )


def _found(ending: Ending, search: Search, lead: BestGuess) -> dict[str, object]:
    history, culprit = search.history, lead.commits[-1]
    tasks = [task for task, weights in lead.by_task.items() if sum(weights.get(c, 0) for c in lead.commits) > 0.5]
    tested = [commit for commit in history.commits if commit in search.outcomes.commits]
    ruled_out = set().union(*search.old_failures().values())
    after = [commit for commit in tested if history.holds(commit, culprit)]
    before = [commit for commit in tested if commit not in after and commit not in ruled_out]
    earlier = [commit for commit in reversed(before) if history.holds(culprit, commit)]
    nearest_good = [*history.parents[culprit], *earlier, history.good]
    return {
        "tasks": tasks,
        "others": [task for task in search.tasks if task not in tasks],
        "is_merge": len(history.parents[culprit]) > 1,
        "good": _trace(ending, lead.task, nearest_good, "pass"),
        "bad": _trace(ending, lead.task, after, "fail"),
        "before": search.outcomes.count(lead.task, history.good, *before),
        "after": search.outcomes.count(lead.task, *after),
    }


def _trace(ending: Ending, task: str, commits: list[str], status: str) -> Trace | None:
    """A trial of the task with this status, from the first of the commits that has one."""
    traces = (
        Trace(commit, result, step.folder.path / result.trace)
        for commit in commits
        for step in ending.steps
        if step.commit == commit
        for result in step.results
        if (result.task, result.status) == (task, status)
    )
    return next(traces, None)


def _suspects(lead: BestGuess) -> list[tuple[str, float]]:
    ranked = sorted(lead.weights.items(), key=lambda pair: -pair[1])
    return [(commit, weight) for commit, weight in ranked if weight >= min(_WORTH_LISTING, ranked[0][1])]


def _chance(fraction: float) -> str:
    """A probability as a percentage, rounded down and never 100%."""
    return f"{min(99, floor(100 * fraction))}%" if fraction >= 0.01 else "under 1%"
