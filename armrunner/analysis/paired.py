"""The arms' figures over only the blocks that all were scored in, for when errors or a stop left them uneven."""

from msgspec import Struct
from msgspec.structs import replace

from armrunner.analysis.arms import ArmSummary, summarise_arm
from armrunner.analysis.results import RunResults
from armrunner.analysis.tasks import Family, families


class Paired(Struct, frozen=True):
    blocks: int
    """The number of blocks in which every arm was scored."""
    arms: list[ArmSummary]
    """`errors`, `pending` and `spent` are still the whole run's."""
    families: list[Family]


def common_blocks(run_results: RunResults) -> RunResults:
    """The run with only the blocks in which every arm was scored."""
    others = [arm for arm in run_results.arms if arm != run_results.baseline]
    common = {
        (task, attempt)
        for (arm, task, attempt), result in run_results.latest.items()
        if arm == run_results.baseline
        and result.is_scored
        and all(run_results.match(each, task, attempt) for each in others)
    }
    return RunResults(run_results.record, [result for key, result in run_results.latest.items() if key[1:] in common])


def paired(run_results: RunResults, arms: list[ArmSummary]) -> Paired | None:
    """The figures over the common blocks. None where the arms' own figures already rest on the same blocks."""
    common = common_blocks(run_results)
    if len(common.lines) == sum(arm.scored for arm in arms):
        return None
    figures = [
        replace(summarise_arm(arm, common), errors=whole.errors, pending=whole.pending, spent=whole.spent)
        for arm, whole in zip(run_results.record.arms, arms, strict=True)
    ]
    return Paired(len(common.lines) // len(arms), figures, families(common))
