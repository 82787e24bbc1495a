"""Whether this machine's agents can reach their models. A run asks before its first trial, and `doctor` at any time."""

import time
from collections.abc import Iterator
from functools import partial

import anyio

from armrunner.agents.credentials.borrowing import borrowed, is_due, renewal_of
from armrunner.agents.credentials.credential import Credential, CredentialError
from armrunner.agents.credentials.routing import route_for
from armrunner.agents.protocol import Agent
from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.errors import Announce
from armrunner.providers.names import is_scripted
from armrunner.store.record import JudgeSetup, RunRecord


def require_readiness(record: RunRecord, announce: Announce) -> None:
    """Raises where a credential is missing, or a login cannot be renewed."""
    for line in readiness(record, strict=True):
        announce(line)
    for arm in _paid_arms(record):
        anyio.run(_borrow, arm, record.settings.timeout)
    if record.judge:
        require_judge_readiness(record.judge, record.settings.timeout, announce)


def require_judge_readiness(judge: JudgeSetup, seconds: float, announce: Announce) -> None:
    announce(_judge_line(judge, seconds))
    anyio.run(_borrow, judge.arm, seconds)


async def _borrow(arm: Arm, seconds: float) -> None:
    async with borrowed(partial(agent_of(arm).credential, arm), seconds):
        pass


def _judge_line(judge: JudgeSetup, seconds: float) -> str:
    arm = judge.arm
    try:
        return f"The judge, {arm.agent} with {arm.model}, {describe_credential(agent_of(arm).credential(arm), seconds)}"
    except CredentialError as error:
        raise CredentialError(f"The judge {arm.model} has no credential. {error}") from error


def readiness(record: RunRecord, *, strict: bool = False) -> list[str]:
    """A line for each credential and each untested CLI. Unless it is `strict`, a missing credential is a line too."""
    return list(dict.fromkeys(_lines(record, strict)))


def untested_version(agent: Agent, version: str) -> str | None:
    if not agent.tested_versions or version in agent.tested_versions:
        return None
    tested = " and ".join(agent.tested_versions)
    return f"{agent.name} {version} is installed, and armrunner is tested with {tested}. Try --smoke before a long run."


def describe_credential(credential: Credential, seconds: float) -> str:
    """The end of a sentence on which credential is used. Raises for a login that is due and cannot be renewed."""
    login = credential.login
    if not (login and is_due(login, seconds)):
        return f"will use {credential.source}."
    renewal_of(login)
    state = "has expired" if login.expires < time.time() else "is about to expire"
    return f"will use {credential.source}, which {state} and is to be renewed first."


def _lines(record: RunRecord, strict: bool) -> Iterator[str]:
    for arm in record.arms:
        if untested := untested_version(agent_of(arm), record.agent_versions[arm.cli]):
            yield untested
    for arm in _paid_arms(record):
        try:
            credential = agent_of(arm).credential(arm)
            described = describe_credential(credential, record.settings.timeout)
            why_direct = route_for(arm, credential, record.settings).why_direct
        except CredentialError as error:
            if strict:
                raise
            yield f"Warning: {error}"
        else:
            if not arm.command:
                yield f"{arm.agent} with {arm.model} {described}"
            if why_direct and not arm.command and record.settings.gateway == "auto":
                yield f"Its calls will not pass the gateway, as {why_direct}."
    if record.judge and not strict:
        try:
            yield _judge_line(record.judge, record.settings.timeout)
        except CredentialError as error:
            yield f"Warning: {error}"


def _paid_arms(record: RunRecord) -> list[Arm]:
    """One arm for each combination of agent, real model, variables and what it may reach."""
    ways = {
        (arm.agent, arm.model, arm.passes_keys, arm.config.network, *arm.config.env.items()): arm
        for arm in record.arms
        if not is_scripted(arm.model)
    }
    return list(ways.values())
