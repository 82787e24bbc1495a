"""`--fail-on`: whether a run meets the conditions under which it should fail a build."""

from typing import NamedTuple

from msgspec import Struct

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.gate_rules import Gate
from armrunner.analysis.metrics import GRADES, SPENDING
from armrunner.analysis.results import MEASURES

_ROUNDING = 1e-9
_MOST_TASKS_NAMED = 10
_MOST_UNMEASURED = 0.1


class GateOutcome(Struct, frozen=True):
    rule: str
    arm: str
    tripped: bool
    detail: str
    judged: bool = True
    """False where there was too little to go by."""


class _Finding(NamedTuple):
    tripped: bool
    detail: str
    judged: bool = True


def judge_gates(
    gates: list[Gate], comparisons: list[Comparison], *, complete: bool, fewest_units: int, earlier_grades: int = 0
) -> list[GateOutcome]:
    """Judge each gate for each candidate, on every model.

    A verdict on passes or the score takes `fewest_units` that differ. `earlier_grades` counts the trials that `regrade`
    had to leave as they were.
    """
    mixed = (True, "Some trials keep the grade of an earlier version of their task. Start a new run.", False)
    return [
        GateOutcome(
            gate.rule, comparison.arm, *(mixed if earlier_grades else _judge(gate, comparison, complete, fewest_units))
        )
        for gate in gates
        for comparison in comparisons
        if comparison.candidate
    ]


def _judge(gate: Gate, comparison: Comparison, complete: bool, fewest_units: int) -> _Finding:
    if comparison.nothing_to_compare:
        cause = f"Every expectation is about something that it or {comparison.baseline} is declared without"
        return _Finding(True, f"{cause}, so nothing was compared.", judged=False)
    if _measured_nothing(gate, comparison):
        cause = f"Neither it nor {comparison.baseline} passed a trial, so the run cannot show that nothing broke."
        return _Finding(True, cause, judged=False)
    figure = comparison.metric if gate.subject == "worse" else gate.subject
    if comparison.all_stop_after and figure not in (*GRADES, "may-drop", "score-may-drop"):
        return _Finding(True, f"Every task has a stop_after, so none is compared in {figure}.", judged=False)
    if gate.subject in MEASURES:
        return _limit(gate, comparison, complete)
    if gate.is_on_a_counter:
        return _counter_limit(gate, comparison, complete)
    grade = comparison.score if gate.subject == "score-may-drop" or figure == "score" else comparison
    if not grade or grade.low is None or grade.difference is None:
        cause = "No task was scored for both arms, so no loss can be ruled out."
        return _Finding(gate.subject != "worse", cause, judged=False)
    what = "pass rate" if grade is comparison else "score"
    if gate.subject == "worse":
        return _worse(comparison, -grade.low, complete, fewest_units)
    if comparison.verdict is None:  # a script decides the same every time, so there is no interval
        loss = max(0.0, -grade.difference)
        return _Finding(loss > gate.limit + _ROUNDING, f"The {what} fell by {100 * loss:.1f} points.")
    return _Finding(-grade.low > gate.limit + _ROUNDING, _possible_loss(-grade.low))


def _measured_nothing(gate: Gate, comparison: Comparison) -> bool:
    """Where nothing passed, scores can still tell the arms apart, for a gate that goes by them."""
    if gate.subject == "score-may-drop":
        return comparison.nothing_passed and not comparison.earned_credit
    return comparison.nothing_passed if gate.subject == "may-drop" else comparison.nothing_measured


def _worse(comparison: Comparison, possible_loss: float, complete: bool, fewest_units: int) -> _Finding:
    metric, found = comparison.metric, comparison.in_the_metric
    if comparison.verdict is None and comparison.losses:
        return _Finding(True, f"It fails what the baseline passes: {_named(comparison.losses)}")
    if comparison.verdict is None and found and found.losses:
        return _Finding(True, f"It is worse than the baseline in {metric} on: {_named(found.losses)}")
    if "worse" in (comparison.verdict, comparison.pass_verdict):
        return _Finding(True, f"It is worse in {'pass rate' if comparison.pass_verdict == 'worse' else metric}.")
    if metric not in (*GRADES, *SPENDING) and (unknown := _unknown_counter(metric, comparison, complete)):
        return unknown
    if comparison.verdict is None:
        also = f", and is worse in {metric} on none" if found else ""
        return _Finding(False, f"It fails no task that the baseline passes{also}.")
    if complete and _lost_in_too_small_a_run(comparison, fewest_units):
        cause = "It did worse than the baseline, in a run too small for any verdict"
        return _Finding(True, f"{cause}. Add tasks, or start a run with --scope these and more repeats.", judged=False)
    if (comparison.verdict if metric == "score" else comparison.pass_verdict) == "inconclusive" and possible_loss > 0:
        missed = f"a loss of up to {100 * possible_loss:.1f} points"
        return _Finding(False, f"The run is inconclusive, and could have missed {missed}.")
    return _Finding(False, _possible_loss(possible_loss))


def _lost_in_too_small_a_run(comparison: Comparison, fewest_units: int) -> bool:
    """Otherwise the gate would stay green even if the arm failed every trial."""
    grade = comparison.score if comparison.metric == "score" else comparison
    units = comparison.basis.blocks if comparison.basis and comparison.scope == "these" else comparison.tasks
    return bool(grade and (grade.difference or 0) < 0) and units < fewest_units


def _named(tasks: list[str]) -> str:
    return ", ".join(tasks[:_MOST_TASKS_NAMED]) + (", ..." if len(tasks) > _MOST_TASKS_NAMED else ".")


def _possible_loss(loss: float) -> str:
    return (
        f"The interval allows a loss of up to {100 * loss:.1f} points."
        if loss > 0
        else "The interval rules out any loss."
    )


def _unknown(subject: str, blocks: int, unmeasured: int, complete: bool) -> _Finding | None:
    """A gate that cannot be measured must not pass a build. An incomplete run fails it by its own status."""
    if blocks and unmeasured <= _MOST_UNMEASURED * (blocks + unmeasured):
        return None
    lacking = f"{unmeasured} of {blocks + unmeasured}" if blocks else "all"
    cause = f"In {lacking} blocks an arm reported no {subject}, so the limit cannot be checked."
    return _Finding(complete, cause, judged=False)


def _unknown_counter(name: str, comparison: Comparison, complete: bool) -> _Finding | None:
    found = comparison.counters.get(name)
    return _unknown(name, *((found.blocks, found.unmeasured) if found else (0, 0)), complete)


def _limit(gate: Gate, comparison: Comparison, complete: bool) -> _Finding:
    found = comparison.efficiency.get(gate.subject)
    if unknown := _unknown(gate.subject, *((found.blocks, found.unmeasured) if found else (0, 0)), complete):
        return unknown
    efficiency = comparison.efficiency[gate.subject]
    if efficiency.ratio is None:
        return _Finding(efficiency.arm_total > 0, f"The baseline has none, and the arm has {efficiency.arm_total:g}.")
    change = efficiency.ratio - 1
    detail = f"The change is {change:+.1%}{_in_some_blocks(efficiency.blocks, efficiency.unmeasured)}"
    if comparison.verdict and efficiency.high is not None:
        detail += f", and the interval allows up to {efficiency.high - 1:+.1%}"
    return _Finding(change > gate.limit + _ROUNDING, f"{detail}.{_unjudged_loss(comparison)}")


def _counter_limit(gate: Gate, comparison: Comparison, complete: bool) -> _Finding:
    if unknown := _unknown_counter(gate.subject, comparison, complete):
        return unknown
    found = comparison.counters[gate.subject]
    harm = -found.difference if gate.guards_a_fall else found.difference
    allowed = gate.limit * abs(found.baseline_mean) if gate.is_relative else gate.limit
    detail = f"The mean for a trial went from {found.baseline_mean:.4g} to {found.arm_mean:.4g}"
    if gate.is_relative and found.baseline_mean:
        detail += f", a change of {found.difference / abs(found.baseline_mean):+.1%}"
    detail += _in_some_blocks(found.blocks, found.unmeasured)
    return _Finding(harm > allowed + _ROUNDING, f"{detail}.{_unjudged_loss(comparison)}")


def _in_some_blocks(blocks: int, unmeasured: int) -> str:
    return f" in the {blocks} of {blocks + unmeasured} blocks that report it" if unmeasured else ""


def _unjudged_loss(comparison: Comparison) -> str:
    if not comparison.difference or comparison.difference > 0:
        return ""
    return f" The pass rate fell by {-100 * comparison.difference:.1f} points, which this gate does not judge."
