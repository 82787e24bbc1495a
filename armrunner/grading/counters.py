"""Taking the counters under `[metrics]` of a trial."""

import math
from collections.abc import Callable, Mapping

from armrunner.grading.command import NOTHING_TO_RUN, run_command, spared
from armrunner.grading.evidence import Context, Evidence
from armrunner.grading.occurrences import count_in_message, find_files, find_steps
from armrunner.grading.patterns import SearchError
from armrunner.settings.expectations import Counter
from armrunner.tasks.task import Check, Task


class _UnknownCountError(Exception):
    pass


async def take_counters(
    counters: Mapping[str, Counter], task: Task, evidence: Evidence, context: Context, warn: Callable[[str], object]
) -> dict[str, float | None]:
    """Each counter's value. One that cannot be taken is None, and `warn` is told why."""
    values: dict[str, float | None] = {}
    for name, counter in counters.items():
        try:
            values[name] = await _count(counter, task, evidence, context)
        except (_UnknownCountError, SearchError) as error:
            values[name] = None
            warn(f"The counter '{name}' is unknown. {error}")
    return values


async def _count(counter: Counter, task: Task, evidence: Evidence, context: Context) -> float:
    if counter.command is not None:
        return await _printed_number(Check(counter.command), evidence, context)
    if counter.file is not None:
        return len((await find_files(counter, task, evidence)).found)
    if evidence.activity.is_unknown:
        raise _UnknownCountError("The agent printed no events.")
    if counter.message is not None:
        return await count_in_message(counter, evidence.activity)
    return len((await find_steps(counter, evidence.activity)).found)


async def _printed_number(command: Check, evidence: Evidence, context: Context) -> float:
    """The command's last line. Its exit status does not count, as `grep -c` fails when it prints 0."""
    async with spared(evidence.workspace, context):
        ran = await run_command(command, evidence, context.sandbox.with_network(True))
    if ran.ending.timed_out:
        raise _UnknownCountError(f"Its command did not end within {command.timeout:g} s.")
    if missing := next(filter(NOTHING_TO_RUN.match, ran.lines), None):  # a pipe's last command may still print 0
        raise _UnknownCountError(f"Its command cannot run: {missing[:200]}")
    try:
        number = float(ran.last_printed)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        said = next((line.strip() for line in reversed(ran.lines) if line.strip()), "nothing")
        raise _UnknownCountError(f"Its command must print a number last, and printed: {said[:200]}")
    return number
