"""The answer, in words. Sentences are Markdown."""

from armrunner.analysis.comparisons import Comparison, Efficiency
from armrunner.analysis.scripted import ReplayTally
from armrunner.analysis.summary import Summary
from armrunner.grading.visible import contrasting_excerpts
from armrunner.report.advice import advice
from armrunner.report.formatting import code, listed, percent, plural, points, times
from armrunner.scripted.replay import Divergence
from armrunner.stats.power import ASSUMED_FLIP_RATE, fewest_differing


def headlines(summary: Summary) -> list[str]:
    """The paragraphs that open a report: one for each candidate."""
    if summary.replays:
        others = [summary.baseline, *(each.arm for each in summary.comparisons if not each.candidate)]
        leading = [tally for tally in summary.replays if tally.arm not in others]
        nothing_measured = [paragraph(each, summary) for each in summary.comparisons if each.candidate and each.cause]
        return [*nothing_measured, *map(_replayed, leading or summary.replays)]
    if summary.comparisons:
        return [paragraph(comparison, summary) for comparison in summary.comparisons if comparison.candidate]
    arm = summary.arms[0]
    passed = f"**{code(arm.name)} passed {arm.passed} of {plural(arm.scored, 'scored trial')}**"
    why = f" {advice(arm.cause, scripted=summary.scripted)}" if arm.cause else ""
    return [f"{passed}, with no arm to compare.{why}"]


def paragraph(comparison: Comparison, summary: Summary) -> str:
    """The verdict on one comparison, with its evidence."""
    arm, baseline = code(comparison.arm), code(comparison.baseline)
    if comparison.difference is None or comparison.low is None or comparison.high is None:
        lead = "Inconclusive" if comparison.verdict else "No result"
        return f"**{lead}: no task was scored for both {arm} and {baseline}.**"
    if comparison.cause:
        where = " in the blocks scored for both" if summary.paired else " in this shard" if summary.shard else ""
        where += "" if summary.complete else " so far"
        lead = f"**Nothing was measured: neither {arm} nor {baseline} passed a trial{where}.**"
        return f"{lead} {advice(comparison.cause, scripted=summary.scripted)}"
    if comparison.verdict is None:
        return _without_verdict(comparison, summary)
    answer = {"better": f"{arm} is better than", "worse": f"{arm} is worse than"}.get(
        comparison.verdict, f"Inconclusive: {arm} cannot be told apart from"
    )
    rate = f"{points(comparison.difference)} points in pass rate"
    interval = f"95% interval {points(comparison.low)} to {points(comparison.high)}"
    evidence = (
        f"{_p_value(comparison.p or 0)}, {plural(comparison.tasks, 'task')}{'' if summary.complete else ' so far'}"
    )
    if comparison.spending and comparison.difference < 0:
        return _loss_first(comparison, f"{rate} ({interval}; {_p_value(comparison.pass_p or 0)})")
    if comparison.spending:
        better = ", which is better" if comparison.pass_verdict == "better" else ""
        sentence = f"**{answer} {baseline} in {comparison.metric}**: {_typical_change(comparison)}"
        total = f"at {_relative_cost(comparison)} in total"
        return f"{sentence}, {total} and {rate} ({interval}){better}.{_what_would_settle_spending(comparison)}"
    sentence = f"**{answer} {baseline}**: {rate} ({interval}; {evidence}), at {_relative_cost(comparison)}."
    return (
        f"{sentence} {_what_would_settle_it(comparison, summary)}" if comparison.verdict == "inconclusive" else sentence
    )


def ratio_with_interval(efficiency: Efficiency, *, judged: bool) -> str:
    if efficiency.ratio is None:
        return f"{efficiency.arm_total:g} against 0" if efficiency.arm_total else "none in either"
    if not judged or efficiency.low is None or efficiency.high is None:
        return times(efficiency.ratio)
    clear = ", **less**" if efficiency.high < 1 - 1e-9 else ", **more**" if efficiency.low > 1 + 1e-9 else ""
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


def _loss_first(comparison: Comparison, loss: str) -> str:
    """The paragraph for an arm that passed less often.

    Failing is the cheapest way through a task, so the loss comes before any saving.
    """
    arm, baseline = code(comparison.arm), code(comparison.baseline)
    spent = {"better": "spent less", "worse": "spent more"}.get(comparison.verdict or "")
    if comparison.pass_verdict == "worse":
        lead = f"**{arm} is worse than {baseline} in pass rate**: {loss}."
    else:
        lead = f"**{arm} passed less often than {baseline}{f', and {spent}' if spent else ''}**: {loss}"
        lead += ", which this run can neither confirm nor rule out."
    spending = f"In {comparison.metric}, fails included, it {spent or 'cannot be told apart'}"
    return f"{lead} {spending}: {_typical_change(comparison)}, at {_relative_cost(comparison)} in total."


def _p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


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
    found = []
    if comparison.losses:
        found.append(f"does worse than {baseline} on {plural(len(comparison.losses), 'task')}")
    if comparison.wins:
        found.append(f"does better{'' if found else f' than {baseline}'} on {plural(len(comparison.wins), 'task')}")
    finding = " and ".join(found) or f"has the same outcome as {baseline} on {plural(comparison.tasks, 'task')}"
    sides = (("Worse", comparison.losses), ("Better", comparison.wins))
    names = "".join(f" {side}: {listed(tasks)}." for side, tasks in sides if tasks)
    if not found and comparison.failed_by_both:  # the same outcome need not be a good one
        names = f" Both fail: {listed(comparison.failed_by_both)}."
    so_far = "" if summary.complete else " so far"
    return f"**In this {kind}, {arm} {finding}{so_far}**, at {_relative_cost(comparison)}.{names}"


def _what_would_settle_it(comparison: Comparison, summary: Summary) -> str:
    rivals = sum(other.candidate == comparison.candidate for other in summary.comparisons)
    differing = len(comparison.wins) + len(comparison.losses)
    if comparison.resolvable_gap is None:
        seen = (
            "A run this small cannot confirm any gap, as "
            f"a verdict takes at least {fewest_differing(comparisons=rivals)} tasks on which the arms differ"
        )
    else:
        seen = f"This run could have seen a gap of about {100 * comparison.resolvable_gap:.0f} points"
        seen += "" if differing else f" (if an arm differs from itself on {percent(ASSUMED_FLIP_RATE)} of tasks)"
    if comparison.tasks_to_settle is None:
        return f"{seen}. It saw none, so there is no telling how many more tasks would settle it."
    more = plural(comparison.tasks_to_settle, "more task")
    return f"{seen}; if the observed gap is real, about {more} would settle it."


def _typical_change(comparison: Comparison) -> str:
    spending = comparison.spending
    if not spending or not spending.tasks:
        return f"no task has a {comparison.metric} figure from both"
    change, low, high = (
        "unbounded" if value is None else f"{value:+.0%}"
        for value in (spending.difference, spending.low, spending.high)
    )
    evidence = f"{_p_value(spending.p)}, {plural(spending.tasks, 'task')}"
    return f"{change} on a typical task (95% interval {low} to {high}; {evidence})"


def _what_would_settle_spending(comparison: Comparison) -> str:
    spending = comparison.spending
    if comparison.verdict != "inconclusive" or not spending or spending.low is None or spending.high is None:
        return ""
    # 80% power takes a gap of 2.8 standard errors, and a 95% interval is 3.92 of them wide.
    gap = (spending.high - spending.low) * 2.8 / 3.92
    seen = f" This run could have seen a change of about {gap:.0%}"
    if not spending.difference or not gap:
        return f"{seen}."
    needed = max(fewest_differing(), round(spending.tasks * (gap / spending.difference) ** 2))
    more = max(1, needed - spending.tasks)
    return f"{seen}; if the change that it saw is real, about {plural(more, 'more task')} would settle it."
