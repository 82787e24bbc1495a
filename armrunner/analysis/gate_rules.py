"""`--fail-on`: how a gate is written."""

import re
from typing import NamedTuple

from armrunner.analysis.metrics import MEASURE_ALIASES
from armrunner.analysis.results import MEASURES
from armrunner.errors import UsageError, suggest
from armrunner.settings.expectations import Counter
from armrunner.settings.schema import Settings

DROPS = {"may-drop": "pass", "score-may-drop": "score"}
"""The gates on a possible loss, each with the grade that it guards."""
_NUMBER = r"(\d+\.?\d*)"


class Gate(NamedTuple):
    rule: str
    subject: str
    limit: float
    """The limit as a fraction, or in a counter's own units where it is not relative."""
    is_on_a_counter: bool = False
    is_relative: bool = True
    guards_a_fall: bool = False


def gates_of(settings: Settings) -> list[Gate]:
    return [_parse(rule, settings.metrics) for rule in settings.fail_on]


def margins_of(settings: Settings) -> dict[str, float]:
    """By grade, the tightest `may-drop` limit. An early stop may end the run once the gap is within each.

    Empty beside `worse`, which asks about a loss of any size, and so needs the whole run.
    """
    gates = gates_of(settings)
    if any(gate.subject == "worse" for gate in gates):
        return {}
    limits = {grade: [gate.limit for gate in gates if gate.subject == drop] for drop, grade in DROPS.items()}
    return {grade: min(each) for grade, each in limits.items() if each}


def _parse(rule: str, counters: dict[str, Counter]) -> Gate:
    if rule == "worse":
        return Gate(rule, rule, 0)
    if (name := re.split("[<>]", rule)[0].strip()) in counters:
        return _on_a_counter(rule, name, counters[name])
    subject = name.replace("_", "-")
    subject, subjects = MEASURE_ALIASES.get(subject, subject), [*DROPS, *MEASURES]
    if subject == "score":
        raise UsageError(f"Unknown gate --fail-on '{rule}'. To guard the score, write 'score-may-drop>5'.")
    if subject not in subjects:
        raise UsageError(f"Unknown gate --fail-on '{rule}'. {suggest(subject, ['worse', *subjects, *counters])}")
    unit = "%?" if subject in DROPS else "%"
    if not (number := re.fullmatch(rf"[^<>]*>\s*{_NUMBER}\s*{unit}\s*", rule)):
        example = f"{subject}>5" if subject in DROPS else f"{subject}>10%"
        raise UsageError(f"--fail-on '{rule}' needs a limit, as in '{example}'. Quote it, or the shell takes the >.")
    return Gate(rule, subject, float(number[1]) / 100)


def _on_a_counter(rule: str, name: str, counter: Counter) -> Gate:
    """A limit is on the change from the baseline. It needs its sign, as `>2` would read as a limit on the count."""
    falls = counter.better == "higher"
    limit = re.sub(r"\s", "", rule).removeprefix(name)
    if number := re.fullmatch(rf"{'<-' if falls else '>[+]?'}{_NUMBER}%", limit):
        return Gate(rule, name, float(number[1]) / 100, is_on_a_counter=True, guards_a_fall=falls)
    if number := re.fullmatch(rf"{'<-' if falls else '>[+]'}{_NUMBER}", limit):
        return Gate(rule, name, float(number[1]), is_on_a_counter=True, is_relative=False, guards_a_fall=falls)
    signs = "<-" if falls else ">+"
    raise UsageError(
        f"--fail-on '{rule}' needs a limit on how far {name} may {'fall' if falls else 'rise'} from the baseline's, "
        f"as {counter.better} is better: '{name}{signs}10%', or '{name}{signs}0.5' for a trial. Quote it for the shell."
    )
