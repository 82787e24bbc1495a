"""Tries that were cut off. They are never scored, but what they cost must still be counted."""

from itertools import takewhile

from msgspec.structs import replace

from armrunner.analysis.ledger import Ledger
from armrunner.arms.arm import Arm
from armrunner.events import Usage
from armrunner.prices import is_free
from armrunner.run.plan import Plan
from armrunner.run.site import spec_of
from armrunner.schedule import Block
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.trial.kept import first_round_folder
from armrunner.trial.result import Result
from armrunner.trial.trace import ROUND, read_records
from armrunner.trial.trial import Trial


def is_worth_a_line(interrupted: Result, record: RunRecord) -> bool:
    """An interrupted trial is recorded only for the money that it may have cost, or for a round that it failed."""
    if interrupted.recovery_cut_off or any(each.failure for each in interrupted.round_details):
        return True
    return interrupted.cost != 0 and bool(interrupted.model_calls or interrupted.cost or record.settings.budget)


def with_cut_off_recovery(result: Result, folder: RunFolder, record: RunRecord) -> Result:
    """A killed runner or a lost node leaves no rounds in the result, so the try's files are asked."""
    if result.is_scored or not record.settings.oracle_recoveries or not (folder.path / result.trace).exists():
        return result
    files = next(files for files in folder.tries(result.key) if files.trace == result.trace)
    rounds = sum(line.get("type") == ROUND for line in read_records(folder.path / result.trace))
    is_cut_off = rounds > 1 or first_round_folder(folder.path / files.changes).exists()
    return replace(result, recovery_cut_off=True) if is_cut_off else result


def out_of_sight(abandoned: Result, arm: Arm) -> Result:
    """A try on another machine may have gone on past the end of our copy of its trace, so that is only a floor."""
    reported = abandoned.partial_cost if abandoned.cost is None else abandoned.cost
    if is_free(arm.model) and not (reported or arm.price):
        return replace(abandoned, tokens=Usage())
    return replace(abandoned, tokens=Usage(), cost=None, partial_cost=reported)


def account_for_abandoned(
    plan: Plan, folder: RunFolder, ledger: Ledger, pending: list[Block], *, on_a_cluster: bool
) -> None:
    """A killed runner leaves traces without results. `on_a_cluster` says where that runner's trials ran."""
    recorded = {line.trace for line in ledger.lines}
    for key in (key for block in pending for key in block.trials):
        for files in takewhile(lambda files: (folder.path / files.trace).exists(), folder.tries(key)):
            if files.trace in recorded:
                continue
            result = with_cut_off_recovery(Trial(spec_of(plan, key), files).abandoned(), folder, plan.record)
            if on_a_cluster:
                result = out_of_sight(result, plan.record.arm(result.arm))
            if (on_a_cluster and result.cost is None) or is_worth_a_line(result, plan.record):
                folder.append(result)
                ledger.add(result)
