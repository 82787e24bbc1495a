"""`--fail-on`: the conditions under which a run should fail a build."""

import re
from typing import NamedTuple

from msgspec import Struct

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.results import MEASURES
from armrunner.errors import UsageError, suggest

_ALIASES = {"seconds": "time", "turns": "model-calls"}
_ROUNDING = 1e-9
_MOST_TASKS_NAMED = 10
_MOST_UNMEASURED = 0.1


class Gate(NamedTuple):
    rule: str
    subject: str
    limit: float
    """The limit as a fraction."""


class GateOutcome(Struct, frozen=True):
    rule: str
    arm: str
    tripped: bool
    detail: str
    judged: bool = True
    """False where there was too little to go by."""


def parse_gate(rule: str) -> Gate:
    if rule == "worse":
        return Gate(rule, rule, 0)
    subject, _, limit = (part.strip() for part in rule.replace("_", "-").partition(">"))
    subject, subjects = _ALIASES.get(subject, subject), ["may-drop", *MEASURES]
    if subject not in subjects:
        raise UsageError(f"Unknown gate --fail-on '{rule}'. {suggest(subject, ['worse', *subjects])}")
    unit = "%?" if subject == "may-drop" else "%"
    if not (number := re.fullmatch(rf"(\d+\.?\d*)\s*{unit}", limit)):
        example = "may-drop>5" if subject == "may-drop" else f"{subject}>10%"
        raise UsageError(f"--fail-on '{rule}' needs a limit, as in '{example}'. Quote it, or the shell takes the >.")
    return Gate(rule, subject, float(number[1]) / 100)


def judge_gates(
    rules: list[str], comparisons: list[Comparison], *, complete: bool, earlier_grades: int = 0
) -> list[GateOutcome]:
    """`earlier_grades` counts the trials that `regrade` had to leave as they were."""
    mixed = (True, "Some trials keep the grade of an earlier version of their task. Start a new run.", False)
    return [
        GateOutcome(gate.rule, comparison.arm, *(mixed if earlier_grades else _judge(gate, comparison, complete)))
        for gate in map(parse_gate, rules)
        for comparison in comparisons
        if comparison.candidate
    ]


class _Finding(NamedTuple):
    tripped: bool
    detail: str
    judged: bool = True


def _judge(gate: Gate, comparison: Comparison, complete: bool) -> tuple[bool, str] | _Finding:
    if comparison.nothing_passed:
        cause = f"Neither it nor {comparison.baseline} passed a trial, so the run cannot show that nothing broke."
        return _Finding(True, cause, judged=False)
    if gate.subject in MEASURES:
        return _limit(gate, comparison, complete)
    if comparison.low is None or comparison.difference is None:
        cause = "No task was scored for both arms, so no loss can be ruled out."
        return _Finding(gate.subject == "may-drop", cause, judged=False)
    if gate.subject == "worse":
        return _worse(comparison, -comparison.low)
    if comparison.verdict is None:  # a script decides the same every time, so there is no interval
        loss = max(0.0, -comparison.difference)
        return loss > gate.limit + _ROUNDING, f"The pass rate fell by {100 * loss:.1f} points."
    return -comparison.low > gate.limit + _ROUNDING, _possible_loss(-comparison.low)


def _worse(comparison: Comparison, possible_loss: float) -> tuple[bool, str]:
    if comparison.verdict is None:
        if not comparison.losses:
            return False, "It fails no task that the baseline passes."
        more = ", ..." if len(comparison.losses) > _MOST_TASKS_NAMED else "."
        return (True, f"It fails what the baseline passes: {', '.join(comparison.losses[:_MOST_TASKS_NAMED])}{more}")
    if "worse" in (comparison.verdict, comparison.pass_verdict):
        return (True, f"It is worse in {'pass rate' if comparison.pass_verdict == 'worse' else comparison.metric}.")
    if comparison.pass_verdict == "inconclusive" and possible_loss > 0:
        return (
            False,
            f"The run is inconclusive, and could have missed a loss of up to {100 * possible_loss:.1f} points.",
        )
    return False, _possible_loss(possible_loss)


def _possible_loss(loss: float) -> str:
    return (
        f"The interval allows a loss of up to {100 * loss:.1f} points."
        if loss > 0
        else "The interval rules out any loss."
    )


def _limit(gate: Gate, comparison: Comparison, complete: bool) -> tuple[bool, str] | _Finding:
    efficiency = comparison.efficiency.get(gate.subject)
    if not efficiency or efficiency.unmeasured > _MOST_UNMEASURED * (efficiency.blocks + efficiency.unmeasured):
        # A gate that cannot be measured must not pass a build. An incomplete run fails it by its own status.
        lacking = f"{efficiency.unmeasured} of {efficiency.blocks + efficiency.unmeasured}" if efficiency else "all"
        cause = f"In {lacking} blocks an arm reported no {gate.subject}, so the limit cannot be checked."
        return _Finding(complete, cause, judged=False)
    if efficiency.ratio is None:
        return efficiency.arm_total > 0, f"The baseline has none, and the arm has {efficiency.arm_total:g}."
    change = efficiency.ratio - 1
    detail = f"The change is {change:+.1%}"
    if efficiency.unmeasured:
        detail += f" in the {efficiency.blocks} of {efficiency.blocks + efficiency.unmeasured} blocks that report it"
    if comparison.verdict and efficiency.high is not None:
        detail += f", and the interval allows up to {efficiency.high - 1:+.1%}"
    if comparison.difference and comparison.difference < 0:
        detail += f". The pass rate fell by {-100 * comparison.difference:.1f} points, which this gate does not judge"
    return change > gate.limit + _ROUNDING, f"{detail}."
