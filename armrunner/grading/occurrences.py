"""Finding the calls, skill loads or files that an expectation or a counter describes."""

import json
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from anyio import to_thread

from armrunner.events.activity import Activity, Call, Load
from armrunner.events.tool_names import is_named
from armrunner.files.globs import matches_any, matches_glob
from armrunner.files.tree import Changes, Entry
from armrunner.grading.evidence import Evidence
from armrunner.grading.patterns import count_matches, search
from armrunner.settings.expectations import Occurrences
from armrunner.tasks.task import Task

Step = Call | Load


class Steps(NamedTuple):
    """A trial's steps as one description sees them."""

    in_turn: list[Step]
    """All steps of its turn, or of the whole trial."""
    named: list[Step]
    """Those with its tool's or its skill's name."""
    found: list[Step]
    """Those that fit it in every way."""


class Files(NamedTuple):
    named: list[str]
    """The paths that fit the glob."""
    found: list[str]
    """Those whose text fits too."""


async def find_steps(wanted: Occurrences, activity: Activity) -> Steps:
    in_turn = [step for step in activity.steps if wanted.turn in (None, step.turn)]
    if wanted.skill is not None:
        loads: list[Step] = [s for s in in_turn if isinstance(s, Load) and fnmatchcase(s.skill, wanted.skill)]
        return Steps(in_turn, loads, loads)
    named = [step for step in in_turn if isinstance(step, Call) and is_named(wanted.tool or "", step.aliases)]
    found = [
        call
        for call in named
        if wanted.failed in (None, call.failed) and (not wanted.arguments or _holds(call.arguments, wanted.arguments))
    ]
    if wanted.matches is not None:
        # People write the pattern with a space after a colon as often as without.
        texts = [_as_json(call.arguments, separators) for call in found for separators in ((",", ":"), (", ", ": "))]
        hits = await search(wanted.matches, texts, "a call's arguments")
        found = [call for call, tight, spaced in zip(found, hits[::2], hits[1::2], strict=True) if tight or spaced]
    return Steps(in_turn, list(named), list(found))


async def find_files(wanted: Occurrences, task: Task, evidence: Evidence) -> Files:
    changes = evidence.changes_by_turn.get(wanted.turn or 0, evidence.changes)
    files = await to_thread.run_sync(_files_named, wanted.file or "", task.ignore, evidence.start, changes)
    if wanted.matches is None:
        return Files(list(files), list(files))
    texts = [entry.data.decode("utf-8-sig", errors="replace") for entry in files.values()]
    hits = await search(wanted.matches, texts, "a file")
    return Files(list(files), [path for path, hit in zip(files, hits, strict=True) if hit])


async def count_in_message(wanted: Occurrences, activity: Activity) -> int:
    message = activity.messages.get(wanted.turn or activity.last_turn, "")
    (count,) = await count_matches(wanted.message or "", [message], "the final message")
    return count


def _files_named(glob: str, ignore: list[str], start: Mapping[str, Entry], changes: Changes) -> dict[str, Entry]:
    paths = sorted(path for path in {*start, *changes} if matches_glob(path, glob) and not matches_any(path, ignore))
    entries = ((path, changes[path] if path in changes else start[path]) for path in paths)
    return {path: entry for path, entry in entries if entry and entry.is_file}


def _holds(actual: Any, wanted: Any) -> bool:
    """Whether a value equals the wanted one, but for further keys in a table."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(key in actual and _holds(actual[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(actual, list) and len(actual) == len(wanted) and all(map(_holds, actual, wanted))
    return bool(actual == wanted) and isinstance(actual, bool) == isinstance(wanted, bool)  # to Python, True is 1


def _as_json(arguments: Any, separators: tuple[str, str]) -> str:
    return json.dumps({} if arguments is None else arguments, ensure_ascii=False, separators=separators)
