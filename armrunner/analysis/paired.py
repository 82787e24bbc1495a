"""The arms' figures over only the blocks and the expectations that all share, where those are not all there are."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from armrunner.analysis.arms import ArmSummary, summarise_arm
from armrunner.analysis.left_out import Subjects, subjects_left_out
from armrunner.analysis.results import RunResults
from armrunner.analysis.tasks import Family, families


class Paired(Struct, frozen=True):
    blocks: int
    """The number of blocks in which every arm was scored."""
    arms: list[ArmSummary]
    """`errors`, `pending` and `spent` are still the whole run's."""
    families: list[Family]
    left_out_subjects: list[str]
    """What some arm is declared without. No figure here counts the expectations about those.

    Where that leaves no block, each arm is graded on what its comparison with the baseline holds it to.
    """

    @property
    def is_shown(self) -> bool:
        return bool(self.blocks or self.left_out_subjects)


def common_blocks(run_results: RunResults) -> RunResults:
    """The run with only the blocks in which every arm was scored, on the expectations that every arm can meet.

    With several models, that is every arm of one model.
    """
    if run_results.record.listed_models:
        return run_results.within_each_model(common_blocks)
    if subjects := _left_out_for_any(run_results):
        run_results = run_results.leaving_out(dict.fromkeys(run_results.arms, subjects))
    scored = Counter(result.block for result in run_results.latest.values() if result.is_scored)
    lines = [result for result in run_results.latest.values() if scored[result.block] == len(run_results.arms)]
    return RunResults(run_results.record, lines)


def side_by_side(run_results: RunResults) -> RunResults:
    """The trials behind the figures that tables show: the common blocks, if there are any."""
    if run_results.record.listed_models:
        return run_results.within_each_model(side_by_side)
    common = common_blocks(run_results)
    return common if common.lines else run_results.as_compared()


def paired(run_results: RunResults, arms: list[ArmSummary]) -> Paired | None:
    """One model's figures over the common blocks. None where the arms' own figures already rest on the same."""
    common, subjects = common_blocks(run_results), _left_out_for_any(run_results)
    if not subjects and len(common.lines) == sum(arm.scored for arm in arms):
        return None
    shown = run_results.as_compared() if subjects and not common.lines else common
    figures = [
        replace(summarise_arm(arm, shown), errors=whole.errors, pending=whole.pending, spent=whole.spent)
        for arm, whole in zip(run_results.record.arms, arms, strict=True)
    ]
    return Paired(len(common.lines) // len(arms), figures, families(shown), sorted(subjects))


def _left_out_for_any(run_results: RunResults) -> Subjects:
    return subjects_left_out(run_results.record, run_results.arms if len(run_results.arms) > 1 else [])
