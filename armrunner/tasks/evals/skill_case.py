"""One case of a skill's evals.json, in the spellings that skill-creator, agentskills.io and others use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from armrunner.errors import UsageError
from armrunner.files.tree import Tree, folders_of, is_safe_path, tree_of
from armrunner.tasks.evals.cases import expectations_of, input_files
from armrunner.tasks.evals.owners import home_of
from armrunner.tasks.task import Task

Table = dict[str, Any]
TRIGGER_CALLS = 4
"""Enough for an agent to look around before it loads the skill."""
_PROMPT_KEYS = ("prompt", "question", "query", "task", "input")
_STATEMENT_KEYS = ("expectations", "assertions", "expected_behavior", "expected_behaviors")
_OUTCOME_KEYS = ("ground_truth", "expected_output")
_OTHER_GRADING_KEYS = ("must_not", "expected_skill", "should_trigger", "expected_script", "expected_references")
_SOUNDS_LIKE_GRADING = re.compile(
    r"expect|assert|must|should|accept|forbid|requir|grad|check|rubric|criteri|valid|turns"
)
_ABOUT_THE_SKILL = re.compile(r"\bskills?\b|\b(references|scripts)/", re.IGNORECASE)
_OWN_SKILL = re.compile(r"(skills/[^/]+/)?SKILL\.md")
_TEXT_KEYS = ("text", "description", "assertion", "statement")
_REMARK_KEYS = (*_TEXT_KEYS, "id", "name", "type", "kind", "category", "trap", "note", "notes", "why", "weight")


def background_of(cases: list[Table], file: Path) -> frozenset[PurePosixPath]:
    """The skill's own text, where the cases list it under `files` to say what backs their answers.

    As an input, it would give every arm the checkout's version of the skill.
    """
    lists = (files if isinstance(files := case.get("files"), list) else [files] for case in cases)
    paths = {PurePosixPath(name) for files in lists for name in files if isinstance(name, str)}
    skills = [path for path in paths if _OWN_SKILL.fullmatch(str(path)) and (home_of(file) / path).is_file()]
    return frozenset([*skills, *(path.with_name("references") for path in skills)])


@dataclass(frozen=True)
class SkillCase:
    keys: Table
    file: Path
    skill: str | None
    """The skill that the file is about, if that is known."""
    where: str
    background: frozenset[PurePosixPath]
    """See `background_of`."""

    def task(self, task_id: str, family: str) -> Task:
        self._refuse_unknown_graders()
        keys = self.keys
        prompt = next((keys[key] for key in _PROMPT_KEYS if isinstance(keys.get(key), str) and keys[key].strip()), None)
        if not prompt:
            raise UsageError(f"{self.where} has no prompt. Add one as `prompt`.")
        inputs = self._inputs(prompt)
        workspace = self._workspace(inputs)
        names = [each if isinstance(each, str) else each["path"] for each in inputs]
        if unnamed := [path for path in names if path not in prompt]:
            prompt = f"{prompt.rstrip()}\n\nInput files: {', '.join(unnamed)}\n"
        expect = expectations_of([*self._about_the_skill(), *self._statements()], self.where)
        if not expect:
            raise UsageError(f"{self.where} has no way to be graded. Add `expectations` or `expected_output`.")
        is_trigger = all(expected.skill for expected in expect)
        return Task(
            id=task_id,
            family=family,
            prompt=prompt,
            workspace=workspace,
            compare="off",
            expect=expect,
            stop_after=TRIGGER_CALLS if is_trigger else None,
        )

    def _refuse_unknown_graders(self) -> None:
        for key, value in self.keys.items():
            known = key in (*_STATEMENT_KEYS, *_OUTCOME_KEYS, *_OTHER_GRADING_KEYS)
            if value not in (None, "", [], {}) and not known and _SOUNDS_LIKE_GRADING.search(key):
                raise UsageError(
                    f"{self.where} is graded by `{key}`, which armrunner cannot run. Say it as one of the "
                    "`expectations`."
                )

    def _about_the_skill(self) -> Iterator[Table]:
        keys = self.keys
        if not isinstance(fires := keys.get("should_trigger", bool(keys.get("expected_skill"))), bool):
            raise UsageError(f"{self.where}: `should_trigger` is {fires!r}. Write true or false, without quotes.")
        if keys.keys() & {"should_trigger", "expected_skill"}:
            if not (skill := keys.get("expected_skill") or self.skill):
                raise UsageError(
                    f"{self.where} does not say which skill should fire. Move the file into the evals/ folder beside "
                    'that skill\'s SKILL.md, or write it as {"skill_name": "NAME", "evals": [...]}.'
                )
            yield {"skill": skill, "max": None if fires else 0}
        for script in self._texts("expected_script"):
            name = PurePosixPath(script).name
            yield {"name": f"runs {name}", "tool": "@shell", "matches": re.escape(name), "with_only": True}
        for path in self._texts("expected_references"):
            yield {"name": f"reads {path}", "tool": "*", "matches": re.escape(path), "failed": False, "with_only": True}

    def _statements(self) -> Iterator[Table]:
        statements = [self._statement(each) for key in _STATEMENT_KEYS for each in self._listed(key)]
        statements += [{"judge": f"The agent does not do this: {text}"} for text in self._texts("must_not")]
        yield from map(self._marked, statements)
        # Beside statements, `expected_output` is a note for people, which skill-creator does not grade either.
        for key in _OUTCOME_KEYS[:1] if statements else _OUTCOME_KEYS:
            if outcome := " ".join(self._texts(key)):
                yield self._marked({"name": key, "judge": f"The result agrees with this description of it: {outcome}"})

    def _marked(self, keys: Table) -> Table:
        """A statement that speaks of the skill or its files cannot be met without them."""
        statement = str(keys.get("judge") or "")
        names_it = self.skill and "-" in self.skill and self.skill in statement  # one word could be a mere topic
        return keys | {"with_only": bool(names_it or _ABOUT_THE_SKILL.search(statement))}

    def _statement(self, given: object) -> Table:
        if not isinstance(given, dict):
            return {"judge": given if isinstance(given, str) else ""}
        text, weight = next((given[key] for key in _TEXT_KEYS if given.get(key)), None), given.get("weight")
        match given:
            case {"type": "contains_pattern", "pattern": str(pattern)}:
                return {"name": text, "message": pattern, "weight": weight}
            case {"type": "not_contains_pattern", "pattern": str(pattern)}:
                return {"name": text, "message": pattern, "max": 0, "weight": weight}
            case {"type": "contains_phrase", "phrase": str(phrase)}:
                return {"name": text, "message": re.escape(phrase), "weight": weight}
        unknown = [key for key in given if key not in _REMARK_KEYS]
        if unknown or not text:
            kind = (
                f"of the type '{given['type']}'" if "type" in given else f"with the keys {', '.join(unknown or given)}"
            )
            raise UsageError(
                f"{self.where} has an assertion {kind}, which armrunner cannot run. Write it as a sentence."
            )
        return {"judge": text, "weight": weight}

    def _inputs(self, prompt: str) -> list[Any]:
        def is_background(name: object) -> bool:
            return (
                isinstance(name, str)
                and name not in prompt
                and any(map(PurePosixPath(name).is_relative_to, self.background))
            )

        return [each for each in self._listed("files") if not is_background(each)]

    def _workspace(self, inputs: list[Any]) -> Tree:
        files: Tree = {}
        for each in inputs:
            match each:
                case str():
                    files |= input_files(each, (home_of(self.file), self.file.parent), self.where)
                case {"path": str(path), "content": str(content)} if is_safe_path(path):
                    files |= tree_of({path: content.encode(errors="replace")})
                case _:
                    raise UsageError(f"{self.where}: each of `files` must be a path, or a `path` with its `content`.")
        if clash := next(iter(files.keys() & folders_of(files)), None):
            raise UsageError(f"{self.where}: '{clash}' is both a file and a folder in `files`. Correct it.")
        if any(path.endswith(self.file.name) and entry.data == self.file.read_bytes() for path, entry in files.items()):
            raise UsageError(f"{self.where}: `files` would hand the agent {self.file.name} itself. Name fewer.")
        return files

    def _listed(self, key: str) -> list[Any]:
        value = self.keys.get(key)
        return [] if value in (None, "") else value if isinstance(value, list) else [value]

    def _texts(self, key: str) -> list[str]:
        if not all(isinstance(each, str) for each in self._listed(key)):
            raise UsageError(f"{self.where}: `{key}` must be text, or a list of texts.")
        return self._listed(key)
