"""Tries that were cut off. They are never scored, but what they cost must still be counted."""

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.events import Usage
from armrunner.execution.specs import spec_of
from armrunner.planning.plan import Plan
from armrunner.providers.prices import is_free
from armrunner.store.changes import first_round_folder
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Result
from armrunner.store.schedule import Block
from armrunner.store.trace import ROUND, read_records
from armrunner.trial.trial import Trial


def may_have_cost(interrupted: Result, record: RunRecord) -> bool:
    """Whether an interrupted try is worth recording: for money that it may have cost, or a round that it failed."""
    if interrupted.recovery_cut_off or any(each.failure for each in interrupted.round_details):
        return True
    has_asked = interrupted.gateway or interrupted.model_calls or interrupted.cost
    return interrupted.cost != 0 and bool(has_asked or record.settings.budget)


def with_cut_off_recovery(result: Result, folder: RunFolder, record: RunRecord) -> Result:
    """The result, marked if its error came in a recovery round.

    A killed runner or a lost node leaves no rounds in the result, so the try's files are read.
    """
    if result.is_scored or not record.settings.oracle_recoveries or not (folder.path / result.trace).exists():
        return result
    files = next(files for files in folder.tries(result.key) if files.trace == result.trace)
    turns = [str(line.get("turn")) for line in read_records(folder.path / result.trace) if line.get("type") == ROUND]
    is_cut_off = len(turns) > len(set(turns)) or first_round_folder(folder.path / files.changes).exists()
    return replace(result, recovery_cut_off=True) if is_cut_off else result


def with_unknown_cost(abandoned: Result, arm: Arm) -> Result:
    """The result with its cost as only a floor, as a try on another machine may outlast our copy of its trace."""
    reported = abandoned.known_cost
    if is_free(arm.model) and not (reported or arm.price):
        return replace(abandoned, tokens=Usage())
    return replace(abandoned, tokens=Usage(), cost=None, paid=None, partial_cost=reported)


def account_for_abandoned(
    plan: Plan, folder: RunFolder, run_results: RunResults, pending: list[Block], *, on_a_cluster: bool
) -> None:
    """Record the tries that a killed runner left with a trace and no result.

    `on_a_cluster` says where that runner's trials ran.
    """
    recorded = {line.trace for line in run_results.lines}
    for key in (key for block in pending for key in block.trials):
        for files in folder.begun_tries(key):
            if files.trace in recorded:
                continue
            result = with_cut_off_recovery(Trial(spec_of(plan, key), files).abandoned(), folder, plan.record)
            if on_a_cluster and not result.awaits_judge:
                result = with_unknown_cost(result, plan.record.arm(result.arm))
            if (on_a_cluster and result.cost is None) or may_have_cost(result, plan.record):
                folder.append(result)
                run_results.add(result)
