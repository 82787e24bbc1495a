"""`armrunner doctor`: what a run would use on this machine, and what to fix. It spends nothing and changes nothing."""

import shutil
import subprocess
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from armrunner.agents.credentials.credential import CredentialError
from armrunner.agents.credentials.routing import route_for
from armrunner.agents.protocol import Agent
from armrunner.agents.registry import ADAPTERS, adapter, agent_of
from armrunner.arms.arm import Arm
from armrunner.arms.names import declare
from armrunner.errors import UsageError
from armrunner.planning.arms import unfrozen_arms
from armrunner.planning.context_size import LITTLE_ROOM, local_context
from armrunner.planning.readiness import describe_credential, untested_version
from armrunner.planning.sandbox import no_sandbox_note
from armrunner.planning.validation import check_model, check_model_list
from armrunner.providers.names import REPLAY, SCRIPTED, is_scripted
from armrunner.sandbox.registry import find_backend
from armrunner.settings.flags import Flags, configured_settings, with_flags
from armrunner.settings.project import CONFIG_FILE, Project
from armrunner.settings.schema import ArmConfig, Settings


class Finding(NamedTuple):
    level: Literal["ok", "warn", "fix"]
    """With `fix`, a run would be refused."""
    subject: str
    text: str


def examine(project: Project, flags: Flags) -> Iterator[Finding]:
    settings = with_flags(configured_settings(project), flags)
    yield _git(project)
    yield _sandbox(settings)
    if not (flags.keys() & {"agent", "model", "arms"} or (project.root / CONFIG_FILE).is_file()):
        for name in ADAPTERS:
            if name == "basic" or shutil.which(name):
                yield from _agent(adapter(name), [Arm(name=name, agent=name, model="")], settings, required=False)
        return
    arms = _arms(project, settings)
    for name, agent in {arm.cli: agent_of(arm, project.config.agents) for arm in arms}.items():
        models = {arm.model: arm for arm in arms if arm.cli == name}
        yield from _agent(agent, list(models.values()), settings, required=True)


def _arms(project: Project, settings: Settings) -> list[Arm]:
    """The arms, not frozen, and with an empty model where none is named."""
    unnamed = "unnamed/model"
    model = SCRIPTED if (settings.model or "").startswith(REPLAY) else settings.model or unnamed
    check_model_list(settings)
    declared = [declare(name, project, [*ADAPTERS, *project.config.agents]) for name in settings.arms]
    arms = unfrozen_arms(declared, replace(settings, model=model), project, with_script=False)
    return [replace(arm, model="") if arm.model == unnamed else arm for arm in arms]


def _git(project: Project) -> Finding:
    if not shutil.which("git"):
        return Finding("fix", "git", "It is not on PATH. Install git, with which arms are frozen.")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True, check=False).stdout.strip()
    if not project.checkout:
        return Finding("warn", "git", f"{version}, but this folder is in no repository. Run in that of your tool.")
    return Finding("ok", "git", version)


def _sandbox(settings: Settings) -> Finding:
    try:
        backend, obstacle = find_backend(settings.sandbox)
    except UsageError as error:
        return Finding("fix", "sandbox", str(error))
    if obstacle:
        return Finding("warn", "sandbox", no_sandbox_note(obstacle))
    return Finding("ok", "sandbox", backend.describe())


def _agent(agent: Agent, arms: list[Arm], settings: Settings, *, required: bool) -> Iterator[Finding]:
    try:
        version = agent.version()
    except UsageError as error:
        yield Finding("fix" if required else "warn", agent.name, str(error))
        return
    if untested := untested_version(agent, version):
        yield Finding("warn", agent.name, untested)
    else:
        yield Finding("ok", agent.name, f"{version}{', as tested' if agent.tested_versions else ''}")
    for arm in arms:
        yield from _model(agent, version, arm, settings) if arm.model else _usual_credentials(agent, arm, settings)


def _model(agent: Agent, version: str, arm: Arm, settings: Settings) -> Iterator[Finding]:
    if is_scripted(arm.model):
        yield Finding("ok", agent.name, "A scripted run needs no credential.")
        return
    try:
        check_model(arm, settings)
        if not arm.command:  # what the arm loads is for `armrunner check`
            agent.check(replace(arm, config=ArmConfig()), version, recovery=False)
        credential = agent.credential(arm)
        yield Finding("ok", agent.name, f"{arm.model} {describe_credential(credential, settings.timeout)}")
        if (why_direct := route_for(arm, credential, settings).why_direct) and not arm.command:
            yield Finding("warn", agent.name, f"Its calls will not pass the gateway, as {why_direct}.")
    except UsageError as error:
        yield Finding("fix", agent.name, str(error))
        return
    if context := local_context(arm.model, arm.provider):
        size = f"a context of {context.tokens:,} tokens" if context.tokens else "a context of unknown size"
        is_ample = (context.tokens or 0) > 2 * LITTLE_ROOM
        text = f"{arm.model} has {size}."
        yield Finding("ok" if is_ample else "warn", context.server, text if is_ample else f"{text} {context.advice}")


def _usual_credentials(agent: Agent, arm: Arm, settings: Settings) -> list[Finding]:
    found, missing = [], []
    for provider in agent.usual_providers:
        try:
            credential = agent.credential(replace(arm, model=f"{provider}/..."))
            found.append(
                Finding("ok", agent.name, f"{provider}/... {describe_credential(credential, settings.timeout)}")
            )
        except CredentialError as error:
            missing.append(Finding("warn", agent.name, str(error)))
    return found or missing[:1]
