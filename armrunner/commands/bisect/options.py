"""What the user asked a search to do, checked before anything runs."""

import hashlib
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from armrunner.agents.registry import ADAPTERS
from armrunner.arms.arm import Arm
from armrunner.arms.credentials import without_credentials
from armrunner.arms.freeze import unfrozen_arm
from armrunner.arms.names import declare
from armrunner.commands.bisect.folder import Question
from armrunner.commands.bisect.history import History, short
from armrunner.errors import UsageError
from armrunner.git.command import Git
from armrunner.git.refs import resolve_commit
from armrunner.planning.plan import new_settings
from armrunner.providers.names import REPLAY, is_scripted
from armrunner.settings.flags import Flags, flag_name
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings

_REPEAT_OF_A_MODEL = 5
_NO_COMPARISON: Flags = {"baseline": None, "fail_on": [], "early_stop": False, "reuse": None}
_FIXED = (
    "tasks",
    "sample",
    "all",
    "bench_dir",
    "thinking",
    "provider_extension",
    "oracle_recoveries",
    "timeout",
    "max_turns",
    "replay_arm",
)


@dataclass(frozen=True)
class BisectOptions:
    project: Project
    history: History
    arm_prefix: str
    flags: Flags
    """The flags for every step's run."""
    settings: Settings
    measures_tools: bool
    skip: list[str]
    question: Question

    def arm_at(self, commit: str) -> str:
        return f"{self.arm_prefix}ref:{short(commit)}"


def make_options(
    project: Project, flags: Flags, *, good: str, bad: str, arm: str | None, skip: list[str]
) -> BisectOptions:
    if not project.checkout:
        raise UsageError(f"{project.root} is not in a git repository. Run `armrunner bisect` in your tool's.")
    git = Git(project.checkout)
    history = History(git, good, bad)
    skipped = [resolve_commit(git, ref) for refs in skip for ref in refs.split(",")]
    if {history.good, history.bad}.intersection(skipped):
        raise UsageError("--skip names one of the two ends. Move --good or --bad instead.")
    if arm and (arm in ("default", "working") or "@" in arm or arm.startswith("ref:")):
        raise UsageError(f"--arm {arm}: give the bare name of a file in arms/, or leave it out to search [arm].")
    prefix = f"{arm}@" if arm else ""
    declared = declare(f"{prefix}ref:{history.good}", project, [*ADAPTERS, *project.config.agents])
    if declared.source == "none":
        raise UsageError(f"The arm '{arm}' loads nothing from the repository, so no commit changes it. Name another.")
    settings = new_settings(project, flags)
    if len(settings.models) > 1:
        raise UsageError(f"A search follows one model, and {settings.model} is a list. Give one with --model.")
    outlined = unfrozen_arm(declared, settings, project, with_script=True)
    measures_tools = is_scripted(outlined.model) or outlined.model.startswith(REPLAY)
    if not measures_tools and "repeat" not in flags and settings.repeat == 1:
        flags = {**flags, "repeat": _REPEAT_OF_A_MODEL}
        settings = replace(settings, repeat=_REPEAT_OF_A_MODEL)
    question = {"--good": history.good, "--bad": history.bad, "--arm": arm} | _fixed(settings, outlined)
    step_flags = {**flags, **_NO_COMPARISON}
    return BisectOptions(project, history, prefix, step_flags, settings, measures_tools, skipped, question)


def _fixed(settings: Settings, arm: Arm) -> Question:
    script = arm.script and {"sha256": hashlib.sha256(arm.script.source.encode(errors="replace")).hexdigest()}
    fixed = {"--agent": arm.agent, "--model": arm.model, "--repeat": settings.repeat}
    fixed |= {flag_name(key): getattr(settings, key) for key in _FIXED}
    if settings.judge:  # only then, as searches from before there were judges must go on
        fixed |= {flag_name(key): getattr(settings, key) for key in ("judge", "judge_agent", "judge_thinking")}
    fixed |= {"arm configuration": without_credentials(arm.config), "agent command": arm.command, "script": script}
    return dict(msgspec.json.decode(msgspec.json.encode(fixed)))
