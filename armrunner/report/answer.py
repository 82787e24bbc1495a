"""The short answer, for a terminal's screen or a pull request's comment. Sentences are Markdown."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from armrunner.analysis.arms import ArmSummary
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.report.caveats import Aside, caveats, how_to_continue
from armrunner.report.fork_causes import commonest_fork
from armrunner.report.formatting import amount, code, dollars, duration, number, percent, plural, prose, spending
from armrunner.report.telling_tasks import TellingTask, telling_tasks
from armrunner.report.uneven_trials import uneven_trials
from armrunner.report.verdict import headlines

Part = Literal["headlines", "gates", "arms", "tasks", "explanations", "caveats"]
_MOST = 50
_BY_IMPORTANCE: tuple[tuple[Part, int], ...] = (
    *(("headlines", 1), ("gates", 1), ("arms", 2), ("caveats", 1), ("tasks", 1)),
    *(("headlines", 4), ("arms", 6), ("caveats", 3), ("gates", 3), ("explanations", 2), ("tasks", 3)),
    *(("headlines", _MOST), ("arms", _MOST), ("caveats", _MOST), ("gates", _MOST), ("explanations", _MOST)),
    ("tasks", _MOST),
)
"""In this order each part grows to so many entries, for as long as there is room."""


@dataclass(frozen=True)
class Answer:
    headlines: list[str]
    gates: list[str]
    """Those that did not pass."""
    columns: list[str]
    arms: list[list[str]]
    """A row of plain text under `columns` for each arm, the candidates and their baselines first."""
    tasks: list[TellingTask]
    explanations: list[str]
    """How often skills fired, and where the arms' requests came to differ."""
    caveats: list[str]
    """Those that bear on the verdict, the gravest first."""
    extent: str
    """The size and the cost of the run, and whether it was scripted. It is never left out."""
    totals: dict[Part, int]

    @classmethod
    def of(cls, run_results: RunResults, summary: Summary) -> "Answer":
        every_caveat = caveats(summary, run_results.record)
        # A screen ends with that command, and a comment's reader cannot run it.
        weighty = [each.removesuffix(how_to_continue(summary)) for each in every_caveat if not isinstance(each, Aside)]
        weighty += [*_commonest_error(summary), *uneven_trials(summary)]
        columns = dict(_columns(summary, run_results.record.settings.metric))
        answer = cls(
            headlines=headlines(summary),
            gates=list(_gates(summary)),
            columns=list(columns),
            arms=[[cell(arm) for cell in columns.values()] for arm in summary.leading_arms + summary.other_arms],
            tasks=telling_tasks(run_results, summary),
            explanations=[
                *_firing_rates(summary),
                *(commonest_fork(each) for each in summary.comparisons if each.candidate and each.forked),
            ],
            caveats=sorted(weighty, key=lambda each: "**" not in each),
            extent=_extent(summary),
            totals={},
        )
        return replace(answer, totals={part: len(getattr(answer, part)) for part, _ in _BY_IMPORTANCE})

    def left_out(self, part: Part) -> int:
        return self.totals[part] - len(getattr(self, part))

    def cut_until(self, fits: Callable[["Answer"], bool]) -> "Answer":
        """The most important entries for which `fits` still holds."""
        counts = dict.fromkeys(self.totals, 0)
        for part, most in _BY_IMPORTANCE:
            while counts[part] < min(most, self.totals[part]) and fits(self._first(counts | {part: counts[part] + 1})):
                counts[part] += 1
        return self._first(counts)

    def _first(self, counts: dict[Part, int]) -> "Answer":
        return replace(self, **{str(part): getattr(self, part)[:count] for part, count in counts.items()})


def _gates(summary: Summary) -> Iterator[str]:
    for gate in sorted(summary.gates, key=lambda gate: not gate.tripped):
        if gate.tripped or not gate.judged:
            outcome = "tripped" if gate.tripped else "was not judged"
            yield f"**The gate {code(gate.rule)} {outcome} for {code(gate.arm)}.** {prose(gate.detail)}"


def _firing_rates(summary: Summary) -> Iterator[str]:
    leading = [arm.name for arm in summary.leading_arms]
    for skill in summary.triggers:
        rates = {arm: skill.arms[arm] for arm in leading if arm in skill.arms}
        counts = {
            "should": {arm: each.wanted for arm, each in rates.items() if each.wanted.trials},
            "should not": {arm: each.unwanted for arm, each in rates.items() if each.unwanted.trials},
        }
        clauses = [
            f"where it {where}: " + ", ".join(f"{code(arm)} {f.fired}/{f.trials}" for arm, f in firings.items())
            for where, firings in counts.items()
            if firings
        ]
        if clauses:
            yield f"The skill {code(skill.subject.removeprefix('skill '))} fired {'; and '.join(clauses)}."


def _commonest_error(summary: Summary) -> Iterator[str]:
    """The full report has a section for errors. One that stopped the run is in a caveat already."""
    if summary.errors and not (summary.stop and summary.stop.reason in ("errors", "interrupted")):
        kind, count = Counter(error.failure for error in summary.errors).most_common(1)[0]
        example = next(error.detail for error in summary.errors if error.failure == kind)
        yield f"**{plural(count, 'trial')} ended in the error {code(kind or '')}**, as in {code(example)}"


def _extent(summary: Summary) -> str:
    attempts = f", {summary.repeat} attempts each" if summary.repeat > 1 else ""
    attempts += ", with no model" if summary.scripted else ""
    judge = f", and {spending(summary.judge.spent)} on the judge" if summary.judge else ""
    passed = sum(gate.judged and not gate.tripped for gate in summary.gates)
    gates = f" {plural(passed, 'gate')} passed." if passed else ""
    return f"{plural(summary.tasks, 'task')}{attempts}. Spent: {spending(summary.spent)}{judge}.{gates}"


def _columns(summary: Summary, metric: str) -> Iterator[tuple[str, Callable[[ArmSummary], str]]]:
    """The most important first, as a narrow screen drops the last. One with nothing to say is left out."""
    arms, baselines = summary.shown_arms, set(summary.baselines.values())
    yield "Arm", lambda arm: f"{arm.name} (baseline)" if arm.name in baselines else arm.name
    yield "Passed", lambda arm: f"{arm.passed}/{arm.scored}" if arm.scored else "-"
    yield "Pass rate", lambda arm: percent(arm.rate.value) if arm.rate else "-"
    if any(arm.errors for arm in arms):
        yield "Errors", lambda arm: f"{arm.errors:,}"
    if summary.shows_score:
        yield "Score", lambda arm: percent(arm.mean_score) if arm.scored else "-"
    if metric in arms[0].counters:
        yield metric, lambda arm: amount(arm.counters[metric])
    means = {"tokens": number, "cost": dollars, "time": duration}
    for name in sorted(means, key=lambda name: name != metric):
        if any(arm.means[name] for arm in arms):
            yield f"{name.title()}/trial", _mean(name, means[name])


def _mean(name: str, write: Callable[[float | None], str]) -> Callable[[ArmSummary], str]:
    return lambda arm: write(arm.means[name]) if arm.scored > arm.stop_after else "-"
