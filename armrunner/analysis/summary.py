"""Everything that a report says, as numbers. summary.json is this."""

from collections import Counter

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from armrunner.analysis.arms import ArmSummary, Spent, mean_of, spent, summarise_arm
from armrunner.analysis.comparisons import Comparison, compare_arms
from armrunner.analysis.coupling import Sharing, sharing_of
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
from armrunner.analysis.token_parts import TokenBreakdown, token_breakdown
from armrunner.analysis.triggers import Triggers, triggers_of
from armrunner.stats.power import fewest_differing
from armrunner.store.record import Stop


class Saving(Struct, frozen=True):
    """The trials that an early stop saved, and their price at the mean that each arm was billed."""

    trials: int
    dollars: float | None


class ModelPart(Struct, frozen=True):
    """One model's part of a run of several."""

    model: str
    baseline: str
    arms: list[str]
    paired: Paired | None


class Summary(Struct, frozen=True, kw_only=True):
    schema: int = 1
    run: str = "RUN"
    """How a suggested command names the run. It depends on the working folder, so summary.json leaves it out."""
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
    models: list[ModelPart] | UnsetType = UNSET
    """Only with several. Each then has its own baseline and `paired`, and `baseline` is the name that those share."""
    spent: Spent
    sharing: Sharing | None
    judge: JudgeSummary | None = None
    """Its spend is not in `spent`."""
    arms: list[ArmSummary]
    paired: Paired | None
    """Set where the arms were not all scored in the same blocks, or on the same expectations."""
    identical_arms: list[list[str]]
    comparisons: list[Comparison]
    token_parts: TokenBreakdown | None = None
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
    def pending(self) -> int:
        """The trials that have yet to run. Those that an early stop saved never will."""
        return 0 if self.saving else sum(arm.pending for arm in self.arms)

    def by_model(self) -> list["Summary"]:
        """The summary with the arms, the families and the comparisons of each model in turn."""
        return [self._of(part) for part in self.models] if self.models else [self]

    def _of(self, part: ModelPart) -> "Summary":
        return replace(
            self,
            models=UNSET,
            baseline=part.baseline,
            arms=[arm for arm in self.arms if arm.name in part.arms],
            paired=part.paired,
            comparisons=[each for each in self.comparisons if each.arm in part.arms],
            families=[Family(each.name, {arm: each.arms[arm] for arm in part.arms}) for each in self.families],
        )

    @property
    def baselines(self) -> dict[str, str]:
        """By each arm that is compared, its baseline."""
        return {each.arm: each.baseline for each in self.comparisons}

    @property
    def is_uneven(self) -> bool:
        """Some model's arms were not all scored in the same blocks, or on the same expectations."""
        return any(part.paired for part in self.by_model())

    @property
    def shown_arms(self) -> list[ArmSummary]:
        """The arms' figures to show side by side: over the same blocks, if there are any."""
        if self.models:
            return [arm for part in self.by_model() for arm in part.shown_arms]
        return self.paired.arms if self.paired and self.paired.is_shown else self.arms

    @property
    def leading_arms(self) -> list[ArmSummary]:
        """Those of `shown_arms` that the verdict is about: the candidates and their baselines."""
        others = {arm.name for arm in self.other_arms}
        return [arm for arm in self.shown_arms if arm.name not in others]

    @property
    def other_arms(self) -> list[ArmSummary]:
        others = {each.arm for each in self.comparisons if not each.candidate}
        return [arm for arm in self.shown_arms if arm.name in others]

    @property
    def shown_families(self) -> list[Family]:
        if self.models:
            return [
                Family(parts[0].name, {arm: tally for each in parts for arm, tally in each.arms.items()})
                for parts in zip(*(part.shown_families for part in self.by_model()), strict=True)
            ]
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
    graded = [(part, list(graded_expectations(part))) for part in run_results.by_model()]
    models = [_model_part(part, arms) for part, _ in graded] if record.listed_models else UNSET
    partial_scores = any(0 < (result.score or 0) < 1 for result in run_results.latest.values())
    strict = record.settings.early_stop or (partial_scores and record.settings.metric == "score")  # held to 4%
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
        models=models,
        spent=spent(run_results.lines),
        sharing=sharing_of(line for line in run_results.latest.values() if line.is_scored),
        judge=summarise_judge(run_results),
        arms=arms,
        paired=None if models else paired(run_results, arms),
        identical_arms=record.identical_arms(),
        comparisons=comparisons,
        token_parts=token_breakdown(run_results),
        gates=judge_gates(
            [] if record.shard else gates_of(record.settings),
            comparisons,
            complete=complete,
            fewest_units=fewest_differing(comparisons=len(run_results.candidates) or 1, sequential=strict),
            earlier_grades=doubts.earlier_grades,
        ),
        disagreements=disagreements,
        shared_fails=shared_fails,
        unpaired_fails=unpaired_fails,
        disputed_expectations=[each for part in graded for each in disputed_expectations(*part)],
        left_out_expectations=[each for part in graded if comparisons for each in left_out_expectations(*part)],
        triggers=[
            each
            for part, grades in graded
            for each in triggers_of(grades, part.arms, part.record.arms[0].model if models else UNSET)
        ],
        partial_scores=partial_scores,
        errors=[TrialRef.of(result) for result in run_results.latest.values() if not result.is_scored],
        retried=sum(not line.is_scored and run_results.latest[line.key] is not line for line in run_results.lines),
        families=families(run_results),
        staleness=staleness(run_results),
        answers=answer_sizes(run_results),
        replays=replays(run_results),
        peeked=[TrialRef.of(result) for result in run_results.latest.values() if result.peeked],
    )


def _model_part(part: RunResults, all_arms: list[ArmSummary]) -> ModelPart:
    arms = [arm for arm in all_arms if arm.name in part.arms]
    return ModelPart(arms[0].model, part.baseline, part.arms, paired(part, arms))


def _saving(run_results: RunResults) -> Saving:
    """A trial that `stop_after` would have ended is priced by others like it, and so is a whole one."""
    stops_early = {task.id: task.stops_early for task in run_results.record.tasks}
    blocks = run_results.record.pending_blocks(set(run_results.latest))
    saved = Counter((arm, stops_early[block.task]) for block in blocks for arm in block.arms)
    scored = [result for result in run_results.latest.values() if result.is_scored]
    prices = [((each.arm, each.stops_early), each.cost if each.reused_from else each.billed) for each in scored]
    means = {kind: mean_of(price for its_kind, price in prices if its_kind == kind) for kind in saved}
    known = [saved[kind] * mean for kind, mean in means.items() if mean is not None]
    return Saving(saved.total(), sum(known) if len(known) == len(saved) else None)
