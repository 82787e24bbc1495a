"""The answer, in words. Sentences are Markdown."""

import math

from armrunner.analysis.arms import ArmSummary
from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.differences import Efficiency, MeanDifference
from armrunner.analysis.metrics import GRADES
from armrunner.analysis.scripted import ReplayTally
from armrunner.analysis.summary import Summary
from armrunner.grading.visible import contrasting_excerpts
from armrunner.report.across_models import across_models
from armrunner.report.advice import advice
from armrunner.report.formatting import amount, code, listed, percent, plural, points, prose, times
from armrunner.report.settling import what_would_settle_a_mean, what_would_settle_passes, what_would_settle_spending
from armrunner.scripted.replay import Divergence


def headlines(summary: Summary) -> list[str]:
    """The paragraphs that open a report: one for each candidate on each model, after whether it holds on all."""
    if summary.replays:
        others = [summary.baseline, *(each.arm for each in summary.comparisons if not each.candidate)]
        leading = [tally for tally in summary.replays if tally.arm not in others]
        nothing_measured = [
            paragraph(each, summary)
            for each in summary.comparisons
            if each.candidate and each.cause and each.nothing_measured
        ]
        return [*nothing_measured, *map(_replayed, leading or summary.replays)]
    if summary.comparisons:
        return [*across_models(summary), *(paragraph(each, summary) for each in summary.comparisons if each.candidate)]
    return [_alone(arm, summary) for arm in summary.arms]


def _alone(arm: ArmSummary, summary: Summary) -> str:
    passed = f"**{code(arm.name)} passed {arm.passed} of {plural(arm.scored, 'scored trial')}**"
    passed += f", for a mean score of {percent(arm.mean_score)}" if summary.partial_scores else ""
    why = f" {advice(arm.cause, summary)}" if arm.cause else ""
    return f"{passed}, with no arm to compare.{why}"


def paragraph(comparison: Comparison, summary: Summary) -> str:
    """The verdict on one comparison, with its evidence."""
    arm, baseline = code(comparison.arm), code(comparison.baseline)
    if comparison.nothing_to_compare:
        return (
            f"**Nothing was compared between {arm} and {baseline}**: every expectation is about "
            f"{listed(comparison.left_out_subjects)}, which one of them is declared without. Add an expectation on "
            "the outcome, or compare two versions that have it."
        )
    if comparison.difference is None or comparison.low is None or comparison.high is None:
        lead = "Inconclusive" if comparison.verdict else "No result"
        return f"**{lead}: no task was scored for both {arm} and {baseline}.**"
    if comparison.cause and comparison.nothing_measured:
        where = " in the blocks scored for both" if summary.is_uneven else " in this shard" if summary.shard else ""
        where += "" if summary.complete else " so far"
        lead = f"**Nothing was measured: neither {arm} nor {baseline} passed a trial{where}.**"
        return f"{lead} {advice(comparison.cause, summary)}"
    if comparison.verdict is None:
        return _without_verdict(comparison, summary)
    if comparison.no_difference:
        return _no_difference(comparison, summary, max(-comparison.low, comparison.high))
    answer = {"better": f"{arm} is better than", "worse": f"{arm} is worse than"}.get(
        comparison.verdict, f"Inconclusive: {arm} cannot be told apart from"
    )
    if comparison.within:
        answer = f"{arm} is within {100 * comparison.within:g} points of"
    # What would settle a run that has trials left is to finish it.
    is_open = comparison.verdict == "inconclusive" and not (comparison.within or summary.pending)
    rate = f"{points(comparison.difference)} points in pass rate"
    interval = f"95% interval {points(comparison.low)} to {points(comparison.high)}"
    rivals = sum(other.candidate == comparison.candidate for other in summary.comparisons)
    if comparison.metric == "pass":
        blocks = comparison.basis.blocks if comparison.basis else 0
        evidence = _evidence(comparison, comparison.tasks, blocks) + ("" if summary.complete else " so far")
        sentence = f"**{answer} {baseline}{_on_these(comparison)}**: {rate} ({interval}; {evidence})"
        settling = f" {what_would_settle_passes(comparison, rivals)}" if is_open else ""
        return f"{sentence}{_at_a_cost(comparison)}.{settling}"
    if comparison.difference < 0 and comparison.metric not in GRADES:
        return _loss_first(comparison, f"{rate} ({interval}; {_p_value(comparison.pass_p or 0)})")
    sentence = f"**{answer} {baseline} in {prose(comparison.metric)}{_on_these(comparison)}**: {_change(comparison)}"
    which = f", which is {comparison.pass_verdict}" if comparison.pass_verdict != "inconclusive" else ""
    settling = "" if summary.pending else what_would_settle_spending(comparison)
    if is_open and (found := comparison.in_the_metric):
        settling = f" {what_would_settle_a_mean(comparison, found, rivals)}"
    cost = _at_a_cost(comparison, " in total")
    return f"{sentence}{cost}{' and' if cost else ', at'} {rate} ({interval}){which}.{settling}"


def ratio_with_interval(efficiency: Efficiency, *, judged: bool) -> str:
    if efficiency.ratio is None:
        return f"{efficiency.arm_total:g} against 0" if efficiency.arm_total else "none in either"
    if not judged or efficiency.low is None or efficiency.high is None:
        return times(efficiency.ratio)
    clear = ", **less**" if round(efficiency.high, 2) < 1 else ", **more**" if round(efficiency.low, 2) > 1 else ""
    return f"{times(efficiency.ratio)} ({efficiency.low:.2f} to {efficiency.high:.2f}){clear}"


def diverging(divergence: Divergence) -> str:
    if divergence.replayed is None:
        return "the replay never got its result"
    if divergence.replayed == divergence.recorded:
        return "the text is the same, but only one of the two is an error"
    was, now = contrasting_excerpts(
        *(text.encode(errors="replace") for text in (divergence.recorded, divergence.replayed))
    )
    return f"it returned {code(was)}, and now {code(now)}"


def _replayed(tally: ReplayTally) -> str:
    changed = [change.trial.task for change in tally.trials[: tally.changed]]
    finding = f"changes {tally.changed} of" if changed else "reproduces all"
    sentence = f"**In this replay, {code(tally.arm)} {finding} {plural(tally.replayed, 'recorded outcome')}**"
    divergence = f"{plural(tally.diverged, 'trial')} diverging" if tally.diverged else "no divergence"
    return f"{sentence}, with {divergence}.{f' Changed: {listed(dict.fromkeys(changed))}.' if changed else ''}"


def _no_difference(comparison: Comparison, summary: Summary, bound: float) -> str:
    """The paragraph for arms that never forked. Its bound is the interval's, so it counts the scope's units."""
    arms = f"{code(comparison.arm)} and {code(comparison.baseline)}"
    lead = f"**No difference between {arms}{_on_these(comparison)}{'' if summary.complete else ' so far'}**"
    blocks = plural(comparison.forks.blocks if comparison.forks else 0, "block")
    units = plural(comparison.tasks, "task")
    if comparison.scope == "these" and comparison.basis:
        units = plural(comparison.basis.blocks, "block")
    what = "pass rate or score" if summary.shows_score else "pass rate"
    if summary.shows_score and comparison.score:
        bound = max(bound, -(comparison.score.low or 0), comparison.score.high or 0)
    return (
        f"{lead}: in {blocks} they never forked, and were graded alike. Any gap in {what} is within "
        f"{math.ceil(1000 * bound) / 10:.1f} points (95% interval, from {units}). If they should differ, add a task "
        "that reaches the change."
    )


def _loss_first(comparison: Comparison, loss: str) -> str:
    """The paragraph for an arm that passed less often.

    Failing is the cheapest way through a task, so the loss comes before any saving.
    """
    arm, baseline = code(comparison.arm), code(comparison.baseline)
    words = ("spent less", "spent more") if comparison.spending else ("did better", "did worse")
    did = dict(zip(("better", "worse"), words, strict=True)).get(comparison.verdict or "")
    metric, scope = prose(comparison.metric), _on_these(comparison)
    if comparison.pass_verdict == "worse":
        lead = f"**{arm} is worse than {baseline} in pass rate{scope}**: {loss}."
    else:
        also = f", and {did}{'' if comparison.spending else f' in {metric}'}" if did else ""
        lead = f"**{arm} passed less often than {baseline}{scope}{also}**: {loss}"
        lead += ", which this run can neither confirm nor rule out."
    in_the_metric = f"In {metric}, fails included, it {did or 'cannot be told apart'}"
    return f"{lead} {in_the_metric}: {_change(comparison)}{_at_a_cost(comparison, ' in total')}."


def _on_these(comparison: Comparison) -> str:
    return " on these tasks only" if comparison.scope == "these" else ""


def _evidence(comparison: Comparison, tasks: int, blocks: int) -> str:
    units = f"{plural(blocks, 'block')} of " if comparison.scope == "these" else ""
    return f"{_p_value(comparison.p or 0)}, {units}{plural(tasks, 'task')}"


def _p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _at_a_cost(comparison: Comparison, suffix: str = "") -> str:
    return "" if comparison.all_stop_after else f", at {_relative_cost(comparison)}{suffix}"


def _relative_cost(comparison: Comparison) -> str:
    for measure in ("tokens", "cost") if comparison.metric == "tokens" else ("cost", "tokens"):
        efficiency = comparison.efficiency.get(measure)
        if efficiency and efficiency.ratio is not None:
            bounded = comparison.verdict and efficiency.low is not None and efficiency.high is not None
            interval = f" ({efficiency.low:.2f} to {efficiency.high:.2f})" if bounded else ""
            part = f" in the {plural(efficiency.blocks, 'block')} that reported it" if efficiency.unmeasured else ""
            return f"{times(efficiency.ratio)} the {measure}{interval}{part}"
    return "an unknown cost"


def _without_verdict(comparison: Comparison, summary: Summary) -> str:
    arm, baseline = code(comparison.arm), code(comparison.baseline)
    kind = "shard" if summary.shard else "scripted run" if summary.scripted else "diagnostic run"
    # With a counter as the metric, passes still lead, as failing may be the way to a good count.
    grade = comparison.score if comparison.metric == "score" and comparison.score else comparison
    found = []
    if grade.losses:
        found.append(f"does worse than {baseline} on {plural(len(grade.losses), 'task')}")
    if grade.wins:
        found.append(f"does better{'' if found else f' than {baseline}'} on {plural(len(grade.wins), 'task')}")
    same = "outcome" if grade is comparison else "score"
    finding = " and ".join(found) or f"has the same {same} as {baseline} on {plural(comparison.tasks, 'task')}"
    sides = (("Worse", grade.losses), ("Better", grade.wins))
    names = "".join(f" {side}: {listed(tasks)}." for side, tasks in sides if tasks)
    if not found and comparison.failed_by_both:  # the same outcome need not be a good one
        names = f" Both fail: {listed(comparison.failed_by_both)}."
    so_far = "" if summary.complete else " so far"
    means = ""
    if found_in_metric := comparison.in_the_metric:
        means = f" In {prose(comparison.metric)} it has {_means(comparison, found_in_metric)}."
    elif comparison.score and (comparison.score.wins, comparison.score.losses) != (grade.wins, grade.losses):
        ours, theirs = percent(comparison.score.arm_mean), percent(comparison.score.baseline_mean)
        means = f" Its mean score is {ours} against {theirs}."
    return f"**In this {kind}, {arm} {finding}{so_far}**{_at_a_cost(comparison)}.{means}{names}"


def _means(comparison: Comparison, found: MeanDifference) -> str:
    if comparison.metric == "score":
        return f"{percent(found.arm_mean)} against {percent(found.baseline_mean)}"
    return f"{amount(found.arm_mean)} a trial against {amount(found.baseline_mean)}"


def _change(comparison: Comparison) -> str:
    """The difference in a metric other than passes, with its evidence."""
    if found := comparison.in_the_metric:
        in_points = comparison.metric == "score"
        change, low, high = (
            "unbounded" if value is None else points(value) if in_points else f"{'+' * (value >= 0)}{amount(value)}"
            for value in (found.difference, found.low, found.high)
        )
        evidence = f"95% interval {low} to {high}; {_evidence(comparison, found.tasks, found.blocks)}"
        part = f", leaving out {plural(found.unmeasured, 'block')} with no figure" if found.unmeasured else ""
        return f"{_means(comparison, found)}, or {change}{' points' if in_points else ''} ({evidence}{part})"
    spending = comparison.spending
    if comparison.all_stop_after:
        return f"every task has a `stop_after`, so none is compared in {prose(comparison.metric)}"
    if not spending or not spending.tasks:
        return f"no task has a {prose(comparison.metric)} figure from both"
    change, low, high = (
        "unbounded" if value is None else f"{value:+.0%}"
        for value in (spending.difference, spending.low, spending.high)
    )
    evidence = _evidence(comparison, spending.tasks, comparison.efficiency[comparison.metric].blocks)
    unit = "trial" if comparison.scope == "these" else "task"
    return f"{change} on a typical {unit} (95% interval {low} to {high}; {evidence})"
