"""Keeping the trials of a block under the same conditions, whatever a resume changes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.store.failures import rules_for
from armrunner.store.record import RunRecord
from armrunner.store.result import BlockKey, Result
from armrunner.store.trial_limits import KeptLimits, TrialLimits
from armrunner.tasks.task import Task

_NAMED_LIMIT = re.compile(
    r"(?:did not finish within|still under way at) (?P<timeout>[\d.e+-]+) s|--max-turns, (?P<max_turns>\d+)"
    r"|--trial-budget, \$(?P<trial_budget>[\d.e+-]*\d)|--max-output-mb, (?P<max_output_mb>[\d.e+-]+) MB"
    r"|--max-workspace-mb, (?P<max_workspace_mb>[\d.e+-]+) MB"
)


def with_kept_limits(record: RunRecord, earlier: RunResults, rerun: set[BlockKey]) -> RunRecord:
    """The record in which each block with a scored trial keeps its limits, however that trial ended.

    Moving on only the blocks in which no limit was met would give the arm that is retried the better of both limits.
    """
    blocks: dict[TrialLimits, set[BlockKey]] = defaultdict(set)
    for block in {key[1:] for key, result in earlier.latest.items() if result.is_scored} - rerun:
        blocks[earlier.record.limits_of(block)].add(block)
    blocks.pop(TrialLimits.of(record.settings), None)
    return replace(record, kept_limits=[KeptLimits(limits, sorted(each)) for limits, each in blocks.items()])


def is_unaffected_by_limits(result: Result, was: TrialLimits, now: TrialLimits) -> bool:
    """Whether the trial is known to have ended as it would have under the new limits."""
    failures = {result.failure, *(each.failure for each in result.round_details)}
    exceeded = {limit for failure in failures for limit in rules_for(failure).limits}
    used = {
        "timeout": max((each.seconds for each in result.round_details), default=0),
        "trial_budget": result.known_cost,
    }
    return all(
        key not in exceeded and used.get(key, getattr(was, key) or math.inf) <= (getattr(now, key) or math.inf)
        for key in was.differing_from(now)
    )


def blocks_under_other_limits(run_results: RunResults, tasks: Mapping[str, Task]) -> set[BlockKey]:
    """Blocks with a fail that names another limit than is recorded, as release 0.1.0 left them after a resume."""
    found = set()
    for result in run_results.latest.values():
        if not rules_for(result.failure).limits or result.task not in tasks:
            continue
        if (named := _NAMED_LIMIT.search(result.detail)) and (key := named.lastgroup):
            own = tasks[result.task].timeout if key == "timeout" else None
            recorded = own or getattr(run_results.record.limits_of(result.block), key)
            if not math.isclose(float(named[key]), recorded or math.inf, rel_tol=1e-5):
                found.add(result.block)
    return found


def with_uneven(record: RunRecord, blocks: Iterable[BlockKey]) -> RunRecord:
    """The record with these blocks marked as having run under differing conditions."""
    return replace(record, uneven=sorted({*record.uneven, *blocks}))


def with_unrecorded_limits(run_results: RunResults, tasks: Mapping[str, Task]) -> RunRecord:
    """The record with the blocks that ran under other limits than it says marked as uneven."""
    return with_uneven(run_results.record, blocks_under_other_limits(run_results, tasks))
