"""All that a trial depends on, in a form that can be sent to another machine."""

from msgspec import Struct

from armrunner.arms.arm import Arm
from armrunner.sandbox.sandbox import Sandbox
from armrunner.scripted.replay import RecordedTrial
from armrunner.settings.schema import Settings
from armrunner.store.record import JudgeSetup
from armrunner.tasks.task import Task


class TrialSpec(Struct, frozen=True, kw_only=True):
    arm: Arm
    agent_version: str
    task: Task
    attempt: int
    settings: Settings
    sandbox: Sandbox
    judge: JudgeSetup | None = None
    to_replay: RecordedTrial | None = None
    """For `--model replay:RUN`, the earlier trial whose calls are made again."""
    start: str | None = None
    """The prepared folder of a repository task."""
    declared_without: list[str] = []
    """The tools and skills that expectations name, and that the arm was never meant to have."""
    lost_skills: list[str] = []
    """The skills that expectations name, and that this version of the arm lacks."""
    uncounted: list[str] = []
    """The counters about such a tool or skill."""
    check_folder: str | None = None
    """The folder that the task's `check_setup` has filled."""
