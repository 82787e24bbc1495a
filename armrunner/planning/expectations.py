"""Holding the tools and skills that tasks and counters name against those that the arms offer."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from msgspec.structs import replace

from armrunner.agents.project import overlay_of
from armrunner.agents.tool_naming import tool_names_of
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_code, project_servers
from armrunner.errors import UsageError, suggest
from armrunner.events.tool_names import is_named, is_served_by
from armrunner.files.globs import matches_any
from armrunner.settings.expectations import LOADED, Expectation, Occurrences
from armrunner.store.record import Loadout, RunRecord
from armrunner.tasks.task import Task


def with_expectations_checked(record: RunRecord, tasks: Iterable[Task]) -> RunRecord:
    """The record with what each arm lacks. Refuses what no trial could be graded by."""
    if record.listed_models:
        return _checked_on_each_model(record, list(tasks))
    offers = _Offers(record)
    subjects: dict[str, Occurrences] = {}
    for name, counter in record.settings.metrics.items():
        offers.require(counter, f"The counter '{name}'")
    for task in tasks:
        _check_turns(task, record.arms)
        _check_reference(task, record.arms)
        for expected in task.expect:
            for named in (expected, *([Expectation(tool=expected.before)] if expected.before else [])):
                offers.require(named, f"The task '{task.id}'")
            if expected.subject:
                subjects[expected.subject] = expected
    counters = {name: counter for name, counter in record.settings.metrics.items() if counter.subject}
    lost = offers.lost_skills(subjects.values())
    return replace(
        record, declared_without=offers.lacked(subjects), lost_skills=lost, uncounted=offers.lacked(counters)
    )


def _checked_on_each_model(record: RunRecord, tasks: list[Task]) -> RunRecord:
    """An agent may offer each model other tools, so an arm is held only against those on its own."""
    record = replace(record, declared_without={}, lost_skills={}, uncounted={})
    for part in record.by_model():
        try:
            checked = with_expectations_checked(part, tasks)
        except UsageError as error:
            raise UsageError(f"On {part.settings.model}: {error}") from error
        record.declared_without.update(checked.declared_without)
        record.lost_skills.update(checked.lost_skills)
        record.uncounted.update(checked.uncounted)
    return record


def _check_turns(task: Task, arms: list[Arm]) -> None:
    for arm in arms:
        if task.turns and arm.command and not arm.command.resume:
            raise UsageError(
                f"The agent '{arm.agent}' cannot continue a conversation, which the `turns` of '{task.id}' need. "
                f"Add a `resume` command under [agents.{arm.agent}]."
            )


def _check_reference(task: Task, arms: list[Arm]) -> None:
    """An arm that brings its own copy of a file would start nearer to the answer than another, or further from it."""
    changed = (*(task.reference or {}), *(task.drift.changes if task.drift else ()))
    paths = [path for path in changed if not matches_any(path, task.ignore)]
    for arm in arms:
        if (overlay := overlay_of(arm)) and (taken := overlay.changes_to(paths).keys() & paths):
            raise UsageError(
                f"The task '{task.id}' expects a change to {min(taken)}, which the `project` of the arm '{arm.name}' "
                "replaces. Leave the task out, or take that file out of what it expects."
            )


class _Offers:
    """What the preflight saw of each arm. It sees nothing of an agent under `[agents]`."""

    def __init__(self, record: RunRecord) -> None:
        self._loadouts = record.preflight
        self._all_arms = record.arms
        self._arms = [arm for arm in record.arms if arm.name in record.preflight]
        self._knows_all = len(self._arms) == len(record.arms)
        self._names = {arm.name: tool_names_of(arm) for arm in self._arms}

    def require(self, named: Occurrences, owner: str) -> None:
        kind, name = named.kind, named.tool or named.skill
        if not (name and self._knows_all) or any(self._offered(arm, named) for arm in self._arms):
            return
        choices = [choice for arm in self._arms for choice in self._choices(arm, kind)]
        raise UsageError(
            f"{owner} names the {kind} '{name}', which no arm offers, so no trial could ever use it. "
            + (suggest(name, choices) or f"Say which {kind}s to load under [arm] in armrunner.toml.")
        )

    def lacked(self, described: Mapping[str, Occurrences]) -> dict[str, list[str]]:
        """By arm, the keys of those that it is declared without."""
        return {
            arm.name: keys
            for arm in self._all_arms
            if (keys := [key for key, named in described.items() if self._is_declared_without(arm, named)])
        }

    def lost_skills(self, described: Collection[Occurrences]) -> dict[str, list[str]]:
        """By arm, the skills that it lacks although it declares where they are."""
        skills = {named.skill: named for named in described if named.skill and "*" not in named.skill}
        return {
            arm.name: names
            for arm in self._arms
            if (
                names := [
                    name
                    for name, named in skills.items()
                    if not (self._offered(arm, named) or self._is_declared_without(arm, named))
                ]
            )
        }

    def _is_declared_without(self, arm: Arm, named: Occurrences) -> bool:
        """Whether the arm lacks it by its declaration, and not because its version of the same files has lost it."""
        if named.subject == LOADED:
            return not (arm.command or arm.config.loads_anything)
        if arm.name not in self._loadouts or self._offered(arm, named):
            return False
        if named.tool and any(
            is_named(named.tool, self._names[arm.name].aliases(t)) for t in arm.config.disabled_tools
        ):
            return True
        return not any(
            self._declares_the_source(arm, other, name, named)
            for other in self._arms
            for name in self._offered(other, named)
        )

    def _offered(self, arm: Arm, named: Occurrences) -> list[str]:
        loadout = self._loadouts[arm.name]
        if named.skill is not None:
            return [skill for skill in loadout.skills if fnmatchcase(skill, named.skill)]
        return [tool for tool in loadout.tools if is_named(named.tool or "", self._names[arm.name].aliases(tool))]

    def _choices(self, arm: Arm, kind: str) -> Iterator[str]:
        loadout = self._loadouts[arm.name]
        yield from loadout.skills if kind == "skill" else map(self._names[arm.name].authors, loadout.tools)

    def _declares_the_source(self, arm: Arm, other: Arm, name: str, named: Occurrences) -> bool:
        """Whether the arm declares what brings the other arm's tool or skill of that name."""
        if (arm.agent, arm.model, arm.config) == (other.agent, other.model, other.config):
            return True
        loadout: Loadout = self._loadouts[other.name]
        if named.skill is not None:
            return arm.declares(loadout.skills[name])
        if name not in loadout.own_tools:
            return False
        if servers := [server for server in other.config.mcp if is_served_by(name, server)]:
            return any(server in arm.config.mcp for server in servers)
        if not arm.config.project and any(is_served_by(name, server) for server in project_servers(other)):
            return False
        sources = [*other.config.extensions, *other.config.plugins, *project_code(other)]
        if other.config.project and not sources:  # all that is known in `regrade`, once the snapshot is gone
            return bool(arm.config.project)
        return all(map(arm.declares, sources))
