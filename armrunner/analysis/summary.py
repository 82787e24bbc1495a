"""Everything that a report says, as numbers. summary.json is this."""

from collections import Counter

from msgspec import Struct

from armrunner.analysis.arms import ArmSummary, Spent, mean_of, spent, summarise_arm
from armrunner.analysis.comparisons import Comparison, compare_arms
from armrunner.analysis.doubtful_blocks import Doubts, doubts_about
from armrunner.analysis.expectations import (
    ExpectationOutcome,
    disputed_expectations,
    graded_expectations,
    left_out_expectations,
)
from armrunner.analysis.gate_rules import gates_of
from armrunner.analysis.gates import GateOutcome, judge_gates
from armrunner.analysis.judge_summary import JudgeSummary, summarise_judge
from armrunner.analysis.paired import Paired, paired
from armrunner.analysis.results import RunResults
from armrunner.analysis.scripted import AnswerRow, ReplayTally, StalenessTally, answer_sizes, replays, staleness
from armrunner.analysis.tasks import Family, TaskOutcome, TrialRef, families, task_outcomes
from armrunner.analysis.triggers import Triggers, triggers_of
from armrunner.store.record import Stop


class Saving(Struct, frozen=True):
    """The trials that an early stop saved, and their price at each arm's mean cost."""

    trials: int
    dollars: float | None


class Summary(Struct, frozen=True, kw_only=True):
    schema: int = 1
    scripted: bool
    diagnostic: bool
    shard: str | None
    """I/N, for a part of a run. It has no verdict, and its gates wait for the merge."""
    extended: bool
    """The run was changed after its results could be seen, so the p-value is void."""
    doubts: Doubts
    complete: bool
    stop: Stop | None
    saving: Saving | None
    tasks: int
    repeat: int
    baseline: str
    spent: Spent
    judge: JudgeSummary | None = None
    """Its spend is not in `spent`."""
    arms: list[ArmSummary]
    paired: Paired | None
    """Set where the arms were not all scored in the same blocks, or on the same expectations."""
    identical_arms: list[list[str]]
    comparisons: list[Comparison]
    gates: list[GateOutcome]
    disagreements: list[TaskOutcome]
    shared_fails: list[TaskOutcome]
    unpaired_fails: list[TaskOutcome]
    disputed_expectations: list[ExpectationOutcome]
    left_out_expectations: list[ExpectationOutcome]
    triggers: list[Triggers]
    partial_scores: bool
    """Some trial scored between 0 and 1, so the mean score tells more than the pass rate."""
    errors: list[TrialRef]
    retried: int
    """Tries that ended in an error and were followed by another."""
    families: list[Family]
    staleness: list[StalenessTally]
    answers: list[AnswerRow]
    replays: list[ReplayTally]
    peeked: list[TrialRef]
    """Trials whose tool calls named the checkout or the tasks."""

    @property
    def tripped(self) -> bool:
        return any(gate.tripped for gate in self.gates)

    @property
    def shown_arms(self) -> list[ArmSummary]:
        """The arms' figures to show side by side: over the same blocks, if there are any."""
        return self.paired.arms if self.paired and self.paired.is_shown else self.arms

    @property
    def shown_families(self) -> list[Family]:
        return self.paired.families if self.paired and self.paired.is_shown else self.families

    @property
    def shows_score(self) -> bool:
        return self.partial_scores or any(each.metric == "score" for each in self.comparisons)


def summarise(run_results: RunResults) -> Summary:
    record = run_results.record
    arms = [summarise_arm(arm, run_results) for arm in record.arms]
    comparisons = compare_arms(run_results)
    doubts = doubts_about(run_results, comparisons)
    settled = bool(record.stop and record.stop.reason == "settled")
    complete = not any(arm.errors or (arm.pending and not settled) for arm in arms)
    disagreements, shared_fails, unpaired_fails = task_outcomes(run_results)
    graded = list(graded_expectations(run_results))
    return Summary(
        scripted=run_results.scripted,
        diagnostic=record.diagnostic,
        shard=record.settings.shard,
        extended=record.extended or doubts.decisive,
        doubts=doubts,
        complete=complete,
        stop=record.stop,
        saving=_saving(run_results) if settled else None,
        tasks=len(record.tasks),
        repeat=record.settings.repeat,
        baseline=run_results.baseline,
        spent=spent(run_results.lines),
        judge=summarise_judge(run_results),
        arms=arms,
        paired=paired(run_results, arms),
        identical_arms=record.identical_arms(),
        comparisons=comparisons,
        gates=judge_gates(
            [] if record.shard else gates_of(record.settings),
            comparisons,
            complete=complete,
            earlier_grades=doubts.earlier_grades,
        ),
        disagreements=disagreements,
        shared_fails=shared_fails,
        unpaired_fails=unpaired_fails,
        disputed_expectations=disputed_expectations(run_results, graded),
        left_out_expectations=left_out_expectations(run_results, graded) if comparisons else [],
        triggers=triggers_of(graded, run_results.arms),
        partial_scores=any(0 < (result.score or 0) < 1 for result in run_results.latest.values()),
        errors=[TrialRef.of(result) for result in run_results.latest.values() if not result.is_scored],
        retried=sum(not line.is_scored and run_results.latest[line.key] is not line for line in run_results.lines),
        families=families(run_results),
        staleness=staleness(run_results),
        answers=answer_sizes(run_results),
        replays=replays(run_results),
        peeked=[TrialRef.of(result) for result in run_results.latest.values() if result.peeked],
    )


def _saving(run_results: RunResults) -> Saving:
    """A trial that `stop_after` would have ended is priced by others like it, and so is a whole one."""
    stops_early = {task.id: task.stops_early for task in run_results.record.tasks}
    blocks = run_results.record.pending_blocks(set(run_results.latest))
    saved = Counter((arm, stops_early[block.task]) for block in blocks for arm in block.arms)
    scored = [result for result in run_results.latest.values() if result.is_scored]
    means = {kind: mean_of(each.cost for each in scored if (each.arm, each.stops_early) == kind) for kind in saved}
    known = [saved[kind] * mean for kind, mean in means.items() if mean is not None]
    return Saving(saved.total(), sum(known) if len(known) == len(saved) else None)
