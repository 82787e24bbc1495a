"""Refusing what an arm asks for and its agent cannot do."""

from collections.abc import Iterable

from armrunner.agents.arm_contents import native_extensions
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError, suggest
from armrunner.settings.schema import ArmConfig

IF_IT_IS_BUILT = 'If it is built, set setup = "npm ci && npm run build" under [arm] in armrunner.toml.'


def refuse_keys(arm: Arm, keys: Iterable[str], reason: str) -> None:
    for key in keys:
        if getattr(arm.config, key) != getattr(ArmConfig(), key):
            raise UsageError(f"The arm '{arm.name}' sets `{key}`, but {reason}. Remove it, or choose another agent.")


def refuse_unknown_builtins(arm: Arm, known: Iterable[str]) -> None:
    for name in arm.config.builtin_tools or []:
        if name not in known:
            raise UsageError(f"The arm '{arm.name}': {arm.agent} has no built-in tool '{name}'. {suggest(name, known)}")


def refuse_native_extensions(arm: Arm, reason: str) -> None:
    if others := native_extensions(arm):
        raise UsageError(f"The arm '{arm.name}' has {others[0].name} under `extensions`, but {reason}.")
