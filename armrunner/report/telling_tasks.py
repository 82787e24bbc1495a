"""The tasks that a short answer names, each with its cause."""

from collections.abc import Iterator
from typing import NamedTuple

from armrunner.analysis.disagreements import Disagreement, disagreements_with_baselines
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.report.formatting import code, excerpt, listed
from armrunner.report.verdict import diverging
from armrunner.store.result import WITHHELD

_MOST_ALIKE = 3


class TellingTask(NamedTuple):
    task: str
    arms: tuple[str, ...]
    """Those that it is about, without their baseline."""
    is_a_win: bool
    finding: str
    """Which side did how, as a clause in Markdown."""
    cause: str
    """In Markdown, with whatever an agent wrote in code spans."""
    alike: tuple[str, ...] = ()
    """The other tasks with the same cause."""
    prompt: str | None = None
    """Its start, where the task tests whether a skill fires."""

    @property
    def remarks(self) -> list[str]:
        """Further sentences in Markdown."""
        prompt = [f"Its prompt: {code(excerpt(self.prompt))}"] if self.prompt else []
        return prompt + ([f"The cause is the same in {listed(self.alike, _MOST_ALIKE)}."] if self.alike else [])


def telling_tasks(run_results: RunResults, summary: Summary) -> list[TellingTask]:
    """Where the candidates part from their baselines, or else from the recording, or else where they fail."""
    disagreements = _both_ways(disagreements_with_baselines(run_results))
    found = [TellingTask(each.task, (each.arm,), each.gap > 0, _finding(each), _cause(each)) for each in disagreements]
    by_cause: dict[tuple[object, ...], list[TellingTask]] = {}
    for each in found or list(_changed_by_the_replay(summary)) or _failed_alike(summary):
        cause = each.task if WITHHELD in each.cause else each.cause  # a bundle's causes are not known to be alike
        by_cause.setdefault((each.arms, each.is_a_win, cause), []).append(each)
    prompts = {task.id: task.prompt for task in run_results.record.tasks}
    return [
        first._replace(
            alike=tuple(each.task for each in rest),
            prompt=prompts[first.task],
        )
        for first, *rest in by_cause.values()
    ]


def _both_ways(disagreements: list[Disagreement]) -> list[Disagreement]:
    """One loss and one win come first, the commoner kind ahead, so that a mixed run never looks one-sided."""
    losses, wins = ([each for each in disagreements if each.gap * sign > 0] for sign in (-1, 1))
    fewer, more = sorted((wins, losses), key=len)
    leading = more[:1] + fewer[:1]
    return leading + [each for each in disagreements if not any(each is first for first in leading)]


def _finding(disagreement: Disagreement) -> str:
    arm, baseline = code(disagreement.arm), code(disagreement.baseline)
    ours, theirs = disagreement.tallies
    if (ours.passed - theirs.passed) * disagreement.gap <= 0:
        return f"{arm} scores {100 * disagreement.gap:+.3g} points against {baseline}"
    if ours.scored > 1:
        return f"{arm} passes {ours.passed} of {ours.scored}, and {baseline} {theirs.passed}"
    return f"{arm} passes, and {baseline} fails" if ours.passed else f"{arm} fails, and {baseline} passes"


def _cause(disagreement: Disagreement) -> str:
    """The cause of a win is the baseline's fault, and must not read as the candidate's."""
    whose = f"With {code(disagreement.baseline)}: " if disagreement.gap > 0 else ""
    return f"{whose}{code(disagreement.cause)}"


def _changed_by_the_replay(summary: Summary) -> Iterator[TellingTask]:
    leading = {arm.name for arm in summary.leading_arms}
    for tally in summary.replays:
        for change in tally.trials[: tally.changed] if tally.arm in leading else ():
            now = "fails what passed" if change.recorded_pass else "passes what failed"
            cause = code(change.trial.detail)
            if found := change.divergence:
                cause = f"Call {found.call}, {code(found.tool)}, is the first to differ: {diverging(found)}."
            yield TellingTask(
                change.trial.task, (tally.arm,), not change.recorded_pass, f"{code(tally.arm)} {now}", cause
            )


def _failed_alike(summary: Summary) -> Iterator[TellingTask]:
    leading = {arm.name for arm in summary.leading_arms}
    for outcome in [*summary.shared_fails, *summary.disagreements, *summary.unpaired_fails]:
        if fails := [trial for trial in outcome.trials if trial.status == "fail" and trial.arm in leading]:
            arms = dict.fromkeys(trial.arm for trial in fails)
            always = all(not outcome.arms[arm].passed for arm in arms)
            finding = f"{listed(arms)} {'' if always else 'sometimes '}fail{'s' * (len(arms) == 1)}"
            yield TellingTask(outcome.task, tuple(arms), False, finding, code(fails[-1].detail))
