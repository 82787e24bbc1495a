"""Sending a judge one prompt. It is a trial of an arm with no tools, and so has a trial's login, sandbox and limits."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import anyio

from armrunner.events import ModelCall
from armrunner.providers.names import is_local
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.schema import Settings
from armrunner.store.folder import TrialFiles
from armrunner.store.record import JudgeSetup
from armrunner.store.result import JudgeSpend, Result
from armrunner.store.trace_reader import read_events
from armrunner.tasks.task import Task
from armrunner.trial.judge import Judge, Reply
from armrunner.trial.spec import TrialSpec
from armrunner.trial.trial import Trial, throwaway_files

_SHORTEST_TIMEOUT = 300
_MOST_MODEL_CALLS = 3
"""A judge that keeps calling tools that it lacks is ended."""
_MOST_AT_ONCE = 1000


def make_judge(setup: JudgeSetup, settings: Settings, sandbox: Sandbox, scratch: Path) -> Judge:
    timeout = max(settings.timeout, _SHORTEST_TIMEOUT)
    gateway: Literal["auto", "off"] = "off" if settings.gateway == "off" else "auto"
    own_settings = Settings(thinking=setup.thinking, timeout=timeout, max_turns=_MOST_MODEL_CALLS, gateway=gateway)
    # A local model answers one request at a time, and the others' wait would count toward their timeouts.
    slots = anyio.Semaphore(1 if is_local(setup.arm.model) else _MOST_AT_ONCE)

    async def ask(prompt: str, on_cancel: Callable[[Reply], object]) -> Reply:
        spec = TrialSpec(
            arm=setup.arm,
            agent_version=setup.agent_version,
            task=Task(id="judge", family="judge", prompt=prompt, compare="off"),
            attempt=1,
            settings=own_settings,
            sandbox=sandbox.with_network(True),
        )
        async with slots:
            with throwaway_files(scratch) as files:
                return await _run(spec, files, scratch, on_cancel)

    return Judge(setup, ask, settings.retries)


async def _run(spec: TrialSpec, files: TrialFiles, scratch: Path, on_cancel: Callable[[Reply], object]) -> Reply:
    trial = Trial(spec, files)
    try:
        result = await trial.run(scratch)
        if result.failure:
            return Reply(error=result.detail, spend=_spend(result))
        events = read_events(files.folder / files.trace, spec.arm, spec.agent_version)
        texts = [event.text for _, event, _ in events if isinstance(event, ModelCall)]
        return Reply(texts[-1] if texts else "", spend=_spend(result))
    except anyio.get_cancelled_exc_class():
        on_cancel(Reply(error="the run was stopped", spend=_spend(trial.interrupted())))
        raise


def _spend(result: Result) -> JudgeSpend | None:
    if not (result.model_calls or result.killed or result.cost or result.passed):
        return None  # it never reached the model
    return JudgeSpend(
        tokens=result.tokens, cost=result.cost, partial_cost=result.partial_cost, cost_estimated=result.cost_estimated
    )
