"""A skill's evals.json or trigger set, read in place."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.eval_places import may_hold_evals
from armrunner.files.misnamed import plain_name
from armrunner.files.text import opening_of, read_text
from armrunner.tasks.evals.cases import ids_for
from armrunner.tasks.evals.owners import home_of, skills_at
from armrunner.tasks.evals.skill_case import SkillCase, background_of
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.task import Suite

_TELLING_KEY = re.compile(
    r'(?<!\\)"(should_trigger|expected_(output|skill|behaviors?)|expectations|assertions|ground_truth|skill_name)"\s*:'
)
_LISTS = ("evals", "cases", "test_cases", "queries")
_LABELS = ("name", "eval_name", "id")


def recognises(path: Path) -> bool:
    name = plain_name(path.name)
    return name.endswith(".json") and path.is_file() and (name == "evals.json" or _has_a_telling_key(path))


def is_found_by_search(path: Path) -> bool:
    """Reports of earlier runs lie beside evals and repeat their keys, so a search takes only the usual names."""
    name = plain_name(path.name)
    is_usual = re.search(r"evals\b|trigger|queries", name) and not re.search(r"result|report", name)
    return bool(is_usual) and may_hold_evals(path.with_name(name)) and recognises(path)


def load(path: Path) -> Contents:
    top, cases = _read(path)
    beside = skills_at(home_of(path))
    named = next((top[key] for key in ("skill_name", "skill") if isinstance(top.get(key), str)), None)
    # The name in SKILL.md is the one that agents go by.
    skill = beside[0] if len(beside) == 1 and (not named or (home_of(path) / "SKILL.md").is_file()) else named
    family = skill or home_of(path).name
    stem = re.sub(r"[-_.]?evals?(?![a-z])", "", plain_name(path.name).removesuffix(".json")).strip("-_.")
    ids = ids_for(f"{family}-{stem}", (next((case[key] for key in _LABELS if key in case), None) for case in cases))
    background = background_of(cases, path)
    tasks = [
        ListedTask(
            task_id, family, where, partial(SkillCase(case, path, skill, where, background).task, task_id, family)
        )
        for number, (task_id, case) in enumerate(zip(ids, cases, strict=True), 1)
        for where in [f"{path}, case {number}"]
    ]
    return Contents(tasks, Suite(f"{family}/{path.name}", len(tasks)))


def _has_a_telling_key(path: Path) -> bool:
    return bool(_TELLING_KEY.search(opening_of(path)))


def _read(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The file's own keys, and its cases."""
    try:
        content = json.loads(read_text(path, limits.TEXT_BYTES))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}. Correct it.") from error
    top = content if isinstance(content, dict) else {}
    lists = [top[key] for key in _LISTS if key in top]
    cases = lists[0] if lists else [top] if top.keys() & {"prompt", "question"} else content
    if len(lists) > 1 or not (isinstance(cases, list) and all(isinstance(case, dict) for case in cases)):
        raise UsageError(f'{path} is not one list of cases. Write it as {{"evals": [{{"prompt": ...}}, ...]}}.')
    if others := [key for key, value in top.items() if lists and value is not cases and _holds_cases(value)]:
        raise UsageError(f"{path} has further cases under `{others[0]}`, which would not be run. Give them a file.")
    return top, cases


def _holds_cases(value: object) -> bool:
    return isinstance(value, list) and any(
        isinstance(each, dict) and each.keys() & {"prompt", "query"} for each in value
    )
