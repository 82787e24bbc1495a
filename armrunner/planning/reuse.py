"""`--reuse`: taking an unchanged arm's trials from an earlier run."""

import shutil
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.errors import Announce
from armrunner.planning.block_conditions import blocks_under_other_limits
from armrunner.report.formatting import plural
from armrunner.settings.flags import flag_name
from armrunner.store.changes import copy_end_states
from armrunner.store.folder import RunFolder
from armrunner.store.judging import Answer, JudgeFiles
from armrunner.store.record import RunRecord
from armrunner.store.result import Key, Result
from armrunner.store.trial_limits import TrialLimits

_MUST_MATCH = ("thinking", "oracle_recoveries", "readable", "judge", "judge_agent", "judge_thinking", "metrics")


class Reusable(NamedTuple):
    """An earlier run's trial that can stand for one of this run's."""

    arm: Arm
    source: RunFolder
    result: Result
    was_rerun: bool
    """The trial took the place of a fail."""

    @property
    def key(self) -> Key:
        return self.arm.name, self.result.task, self.result.attempt

    def copy_into(self, folder: RunFolder) -> Result:
        files, result = folder.next_try(self.key), self.result
        (folder.path / files.trace).parent.mkdir(parents=True, exist_ok=True)
        if (self.source.path / result.trace).exists():
            shutil.copyfile(self.source.path / result.trace, folder.path / files.trace)
        if result.changes:
            copy_end_states(self.source.path / result.changes, folder.path / files.changes)
        if answers := JudgeFiles.of(self.source.path, result.trace).answers():
            self._copy_rulings(answers, JudgeFiles.of(folder.path, files.trace))
        return replace(
            result,
            judge=None,
            paid=0.0,
            requests_digest=None,
            arm=self.arm.name,
            arm_version=self.arm.version,
            trace=files.trace,
            changes=result.changes and files.changes,
            reused_from=result.reused_from or self.source.path.name,
        )

    def _copy_rulings(self, answers: list[Answer], files: JudgeFiles) -> None:
        """Copy them without their cost, so that another arm with equal evidence gets the same ruling."""
        shutil.copytree(JudgeFiles.of(self.source.path, self.result.trace).path, files.path, dirs_exist_ok=True)
        files.write_answers([replace(answer, spend=None) for answer in answers if answer.ruling])


def find_reusable(record: RunRecord, source: RunFolder, announce: Announce) -> list[Reusable]:
    earlier = source.read_record()
    limits = TrialLimits.of(record.settings)
    differing = [key for key in _MUST_MATCH if getattr(earlier.settings, key) != getattr(record.settings, key)]
    if all(kept.limits != limits for kept in earlier.kept_limits):
        differing += limits.differing_from(TrialLimits.of(earlier.settings))
    if not differing and record.judge and earlier.judge and not record.judge.rules_like(earlier.judge):
        differing.append("judge")
    if differing:
        announce(f"Nothing is reused: {source.path.name} had another {', '.join(map(flag_name, differing))}.")
        return []
    if bool(earlier.no_sandbox) != bool(record.no_sandbox):
        announce(f"Nothing is reused: only one of this run and {source.path.name} has a sandbox.")
        return []
    if earlier.settings.replay_arm or record.settings.replay_arm:
        announce("Nothing is reused in or from a replay, which costs nothing to run.")
        return []
    twins = _twins(record, earlier)
    aliased = {twin.name: replace(twin, provider=arm.provider) for arm, twin in twins}
    run_results = RunResults.read(source, replace(earlier, arms=[aliased.get(arm.name, arm) for arm in earlier.arms]))
    if earlier.uneven or blocks_under_other_limits(run_results, source.read_tasks()):
        announce(f"Nothing is reused: {source.path.name} changed its limits or its sandbox within blocks.")
        return []
    latest = {key: result for key, result in run_results.latest.items() if earlier.limits_of(key[1:]) == limits}
    if others := len(run_results.latest) - len(latest):
        announce(f"Not reused: {plural(others, 'trial')} that {source.path.name} ran under other limits.")
    alike = set(earlier.crashed_alike)
    grades = Counter(line.key for line in run_results.lines if line.is_scored and line.trace not in alike)
    hashes = {task.id: task.hash for task in earlier.tasks}
    same_tasks = {task.id for task in record.tasks if task.hash == hashes.get(task.id)}
    reusable = [
        Reusable(arm, source, result, grades[result.key] > 1)
        for arm, twin in twins
        for task, attempt, _ in record.planned_blocks()
        if task in same_tasks and (result := latest.get((twin.name, task, attempt))) and result.is_scored
        if result.trace not in alike
    ]
    for arm in record.arms:
        namesake = next((other for other in earlier.arms if other.name == arm.name), None)
        if namesake and not any(each.arm is arm for each in reusable):
            announce(f"'{arm.name}' is run anew, as {_why_not_reused(arm, namesake, record, earlier)}.")
    if not reusable:
        announce(
            f"Nothing is reused: {source.path.name} has no trial with the same arm, model, agent version and task."
        )
    return reusable


def is_extension(record: RunRecord, reusable: list[Reusable]) -> bool:
    """Whether reusing does what would void the p-value of a resumed run."""
    if any(each.was_rerun for each in reusable):
        return True
    run_results, arms = RunResults(record, []), {each.arm.name for each in reusable}
    if not any({arm, run_results.baselines[arm]} <= arms for arm in run_results.candidates):
        return False  # none of these comparisons has been seen
    earlier = RunResults(reusable[0].source.read_record(), [])
    was, now = (
        (each.question, each.candidates, each.scheduled_tasks, each.attempts) for each in (earlier, run_results)
    )
    ran_out = earlier.record.stop is not None and earlier.record.stop.reason == "budget"
    return earlier.record.extended or was != now or (ran_out and not record.settings.early_stop)


def _why_not_reused(arm: Arm, earlier_arm: Arm, record: RunRecord, earlier: RunRecord) -> str:
    """Why an arm's earlier trials cannot be reused, in words."""
    if (arm.agent, arm.model) != (earlier_arm.agent, earlier_arm.model):
        return "its agent or model differs"
    if record.agent_versions[arm.cli] != earlier.agent_versions[earlier_arm.cli]:
        return "its agent's version differs"
    if arm.snapshot and earlier_arm.snapshot and arm.snapshot.likeness != earlier_arm.snapshot.likeness:
        return f"its files differ ({earlier_arm.version} then, {arm.version} now)"
    return (
        "it has no trial of the same task under the same limits"
        if arm.identity() == earlier_arm.identity()
        else "its configuration or script differs"
    )


def _twins(record: RunRecord, earlier: RunRecord) -> list[tuple[Arm, Arm]]:
    """Each arm with the identical arm of the earlier run.

    Each of those serves once, as one set of trials on both sides would hide all noise.
    """
    alike = [
        (arm, twin)
        for arm in record.arms
        for twin in earlier.arms
        if arm.identity() == twin.identity() and record.agent_versions[arm.cli] == earlier.agent_versions[twin.cli]
    ]
    twins: list[tuple[Arm, Arm]] = []
    for arm, twin in sorted(alike, key=lambda pair: pair[0].name != pair[1].name):
        if all(arm is not taken and twin is not given for taken, given in twins):
            twins.append((arm, twin))
    return twins
