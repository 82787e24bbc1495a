"""`--model replay:RUN`: the settings, tasks and recorded trials that an earlier run supplies."""

from dataclasses import dataclass

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.errors import UsageError, suggest
from armrunner.providers.names import REPLAY, SCRIPTED, split_model
from armrunner.scripted.replay import RecordedTrial
from armrunner.settings.flags import Flags, flag_name
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.failures import rules_for
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.recorded_trial import read_recorded_trial
from armrunner.store.runs import find_run
from armrunner.tasks.catalog import TaskRef


@dataclass(frozen=True)
class ReplaySource:
    """The earlier run, and the arm of it, whose calls are replayed."""

    folder: RunFolder
    run_results: RunResults
    arm: str

    @classmethod
    def of(cls, settings: Settings, project: Project) -> "ReplaySource | None":
        if not (settings.model or "").startswith(REPLAY):
            if settings.replay_arm:
                raise UsageError("--replay-arm chooses whose calls to replay. Add --model replay:RUN.")
            return None
        try:
            folder = find_run(str(settings.model).removeprefix(REPLAY), project)
        except UsageError as error:
            if "," in str(settings.model):
                raise UsageError(
                    f"{error} A replay cannot be in a list of models. Give it a run of its own."
                ) from error
            raise
        run_results = RunResults.read(folder)
        if run_results.record.listed_models and not settings.replay_arm:
            raise UsageError(
                f"{folder.path.name} has a baseline on each of several models. Say whose calls to replay, as in "
                f"--replay-arm {run_results.baselines[run_results.arms[0]]}."
            )
        arm = settings.replay_arm or run_results.baseline
        if arm not in run_results.arms:
            raise UsageError(
                f"--replay-arm {arm} is not an arm of {folder.path.name}. {suggest(arm, run_results.arms)}"
            )
        return cls(folder, run_results, arm)

    @property
    def model(self) -> str:
        """The scripted model under the recorded one's id, so that the agent offers the same tools."""
        return f"{SCRIPTED}/{split_model(self.run_results.record.arm(self.arm).model)[1]}"

    def settings(self, settings: Settings, flags: Flags) -> Settings:
        """The settings with what the recording fixes. Raises UsageError for a flag that contradicts it."""
        record = self.run_results.record
        recorded = {"agent": record.arm(self.arm).agent, "oracle_recoveries": record.settings.oracle_recoveries}
        for key, value in recorded.items():
            if flags.get(key, value) != value:
                raise UsageError(f"The calls were recorded with {flag_name(key)} {value}, and replay only with that.")
        repeat = flags.get("repeat", record.settings.repeat)
        if repeat > record.settings.repeat:
            raise UsageError(f"{self.folder.path.name} has only --repeat {record.settings.repeat} to replay.")
        chosen = {} if "tasks" in flags else {"tasks": ["*"], "sample": flags.get("sample")}
        return replace(
            settings, model=f"{REPLAY}{self.folder.path}", replay_arm=self.arm, repeat=repeat, **recorded, **chosen
        )

    def task_refs(self, repeat: int) -> list[TaskRef]:
        """The run's own copies of its tasks, where every attempt can be replayed."""
        return [
            task_ref
            for task_ref in kept_task_refs(self.folder, self.run_results.record)
            if all(self._is_replayable(task_ref.id, attempt) for attempt in range(1, repeat + 1))
        ]

    def note(self, repeat: int) -> str:
        tasks = self.run_results.record.tasks
        left_out = sum(not all(self._is_replayable(info.id, n) for n in range(1, repeat + 1)) for info in tasks)
        note = f"The calls are those that '{self.arm}' made in {self.folder.path.name}."
        if left_out:
            note += f" Left out: {left_out} of its {len(tasks)} tasks, as a trial was missing, an error, or cut short."
        return note

    def recorded_trial(self, task: str, attempt: int) -> RecordedTrial:
        record, result = self.run_results.record, self.run_results.latest[self.arm, task, attempt]
        arm = record.arm(self.arm)
        return read_recorded_trial(
            self.folder.path / result.trace, arm, record.agent_versions[arm.cli], passed=result.passed
        )

    def _is_replayable(self, task: str, attempt: int) -> bool:
        result = self.run_results.latest.get((self.arm, task, attempt))
        return (
            result is not None and rules_for(result.failure).replayable and (self.folder.path / result.trace).is_file()
        )


def kept_task_refs(folder: RunFolder, record: RunRecord) -> list[TaskRef]:
    """The copies of its tasks that a run's folder keeps, in the run's order."""
    tasks, suites = folder.read_tasks(), {suite.name: suite for suite in record.suites}
    return [TaskRef.of(tasks[info.id], suites[info.suite], str(folder.path)) for info in record.tasks]
