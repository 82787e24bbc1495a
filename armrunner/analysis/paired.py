"""The arms' figures over the same blocks, for standing side by side where errors or a stop left them uneven."""

from msgspec import Struct
from msgspec.structs import replace

from armrunner.analysis.arms import ArmSummary, summarise_arm
from armrunner.analysis.ledger import Ledger
from armrunner.analysis.tasks import Family, families


class Paired(Struct, frozen=True):
    blocks: int
    """Those in which every arm was scored."""
    arms: list[ArmSummary]
    """`errors`, `pending` and `spent` are still the whole run's."""
    families: list[Family]


def common_blocks(ledger: Ledger) -> Ledger:
    """The run with only the blocks in which every arm was scored."""
    others = [arm for arm in ledger.arms if arm != ledger.baseline]
    common = {
        (task, attempt)
        for (arm, task, attempt), result in ledger.latest.items()
        if arm == ledger.baseline and result.is_scored and all(ledger.match(each, task, attempt) for each in others)
    }
    return Ledger(ledger.record, [result for key, result in ledger.latest.items() if key[1:] in common])


def paired(ledger: Ledger, arms: list[ArmSummary]) -> Paired | None:
    """None where the arms' own figures already rest on the same blocks."""
    common = common_blocks(ledger)
    if len(common.lines) == sum(arm.scored for arm in arms):
        return None
    figures = [
        replace(summarise_arm(arm, common), errors=whole.errors, pending=whole.pending, spent=whole.spent)
        for arm, whole in zip(ledger.record.arms, arms, strict=True)
    ]
    return Paired(len(common.lines) // len(arms), figures, families(common))
