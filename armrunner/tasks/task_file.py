"""The keys that say how a task is run and graded, in a task.toml or in a file of many tasks."""

from typing import Any

from msgspec import Struct

from armrunner.errors import UsageError
from armrunner.files.globs import matches_any
from armrunner.files.tree import Tree, is_safe_path
from armrunner.settings.expectations import Expectation, check_pattern
from armrunner.settings.schema import Amount, Count
from armrunner.tasks.task import BUILT_IN_GRADERS, PLACEHOLDER, Answer, Check, Task


class GradingKeys(Struct, kw_only=True):
    family: str | None = None
    timeout: Amount | None = None
    turns: list[str] = []
    ignore: list[str] = []
    check: str | None = None
    check_timeout: Amount = 60
    check_setup: str | None = None
    restore: list[str] = []
    answer: Answer | None = None
    reference_answer: str | None = None
    expect: list[Expectation] = []
    stop_after: Count | None = None

    def task_fields(self, where: str, hidden: Tree) -> dict[str, Any]:
        """The fields of a `Task` that these keys give. `where` names their place in an error."""
        for key in ("check_setup", "restore"):
            if getattr(self, key) and not self.check:
                raise UsageError(f"{where}: `{key}` is of no use without a `check` command. Add one.")
        for pattern in (*self.ignore, *self.restore):
            if not is_safe_path(path := pattern.strip("/")):
                raise UsageError(f"{where}: '{path}' leaves the workspace. Write it relative to it.")
        if not all(map(str.strip, self.turns)):
            raise UsageError(f"{where}: one of the `turns` is empty. Write what the agent is asked.")
        check = Check(self.check, self.check_timeout, hidden, self.check_setup, self.restore) if self.check else None
        return {
            "timeout": self.timeout,
            "turns": self.turns,
            "ignore": self.ignore,
            "check": check,
            "answer": self._answer(where),
            "reference_answer": self.reference_answer,
            "expect": self.expect,
            "stop_after": self.stop_after,
        }

    def _answer(self, where: str) -> Answer | None:
        if self.answer == Answer():
            raise UsageError(f"{where}: [answer] is empty. Set `equals`, `contains` or `matches`.")
        try:
            check_pattern(self.answer.matches if self.answer else None)
        except ValueError as error:
            raise UsageError(f"{where}: {error}.") from error
        return self.answer


def check_expectations(task: Task, where: str) -> None:
    """Refuse the expectations that are each sound, but do not fit the task or one another."""
    if any(text.startswith(PLACEHOLDER) for text in (task.prompt, *(each.judge or "" for each in task.expect))):
        raise UsageError(f"{where} still has a text that starts with '{PLACEHOLDER}'. Write it, or delete the task.")
    taken = set(BUILT_IN_GRADERS)
    for expected in task.expect:
        if (name := expected.title) in taken:
            raise UsageError(f"{where}: the name '{name}' is taken. Give that expectation a `name` of its own.")
        taken.add(name)
        if (expected.turn or 1) > len(task.prompts):
            raise UsageError(
                f"{where}: '{name}' is about turn {expected.turn}, and the task has {len(task.prompts)}. "
                "Add the further prompts as `turns`."
            )
        if expected.file is not None and matches_any(expected.file, task.ignore):
            raise UsageError(f"{where}: `ignore` leaves out '{expected.file}', so '{name}' cannot see it. Narrow it.")
