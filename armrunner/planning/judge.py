"""Setting up a judge, and refusing one that cannot work before anything is spent."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from armrunner.agents.registry import ADAPTERS, adapter
from armrunner.analysis.loadouts import loadout_of
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError, suggest
from armrunner.events import Usage
from armrunner.grading.prose.question import ROOM
from armrunner.planning.context_size import local_context
from armrunner.planning.preflight import Preflight
from armrunner.planning.validation import check_agent, check_model
from armrunner.providers.names import REPLAY, is_scripted, provider_for, split_model
from armrunner.providers.prices import estimate_cost, is_free
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.project import Project
from armrunner.settings.schema import ArmConfig, Settings
from armrunner.store.record import JudgeSetup, RunRecord
from armrunner.store.result import Key
from armrunner.tasks.task import Task

ASSUMED_EVIDENCE_TOKENS = 2000
_REPLY_TOKENS = 150
_RESERVED_TOKENS = 700
"""For the question around the evidence, and for the reply."""
_CHARACTERS_A_TOKEN = 2
"""Fewer than is usual, as Ollama cuts a request that is too long and does not say so."""
_LEAST_ROOM = 2000


class JudgeForecast(Struct, frozen=True):
    questions: int
    cost: float | None
    assumed_tokens: int = ASSUMED_EVIDENCE_TOKENS


def statements_in(task: Task) -> int:
    return sum(expected.judge is not None for expected in task.expect)


def judge_for(
    tasks: Iterable[Task], settings: Settings, project: Project, sandbox: Sandbox, kept: JudgeSetup | None = None
) -> JudgeSetup | None:
    """The judge that these tasks need, if any. `kept` is the one that their run has had so far."""
    if not (judged := next(filter(statements_in, tasks), None)):
        return kept
    if not settings.judge:
        raise UsageError(
            f"The task '{judged.id}' has a `judge` expectation, and no judge is chosen. Give --judge provider/id."
        )
    return _restored(kept, settings, project) if kept else set_up_judge(settings.judge, settings, project, sandbox)


def set_up_judge(model: str, settings: Settings, project: Project, sandbox: Sandbox) -> JudgeSetup:
    if is_scripted(model) or model.startswith(REPLAY):
        raise UsageError(f"--judge {model}: only a model can judge prose. Give provider/id, as in ollama/qwen3:4b.")
    # --provider-extension is the way to the provider of --model, and to no other.
    shares_provider = any(split_model(model)[0] == split_model(each)[0] for each in settings.models)
    arm = Arm(
        name="judge",
        agent=_agent_name(settings, project),
        model=model,
        config=ArmConfig(builtin_tools=[]),
        provider=provider_for(model, settings if shares_provider else Settings(), project),
        price=project.config.prices.get(model),
    )
    version, own = adapter(arm.agent).version(), _own_settings(settings)
    check_judge(arm, version, settings)
    request = Preflight([arm], {arm.agent: version}, own, sandbox).request(arm)
    if request.tools:
        raise UsageError(
            f"A judge must have no tools, and {arm.agent} {version} still offers '{request.tools[0].name}'. "
            "Give another --judge-agent."
        )
    fixed = loadout_of(request, [], {}).fixed_tokens
    room = ROOM if settings.cluster else _room(arm, fixed)
    return JudgeSetup(arm=arm, agent_version=version, thinking=own.thinking, fixed_tokens=fixed, room=room)


def forecast_judge(record: RunRecord, tasks: dict[str, Task], done: set[Key]) -> JudgeForecast | None:
    """What judging the other trials would take, were no evidence equal, no question retried and no round added."""
    if not (setup := record.judge):
        return None
    arm = setup.arm
    questions = sum(statements_in(tasks[block.task]) * len(block.arms) for block in record.pending_blocks(done))
    usage = Usage(setup.fixed_tokens + ASSUMED_EVIDENCE_TOKENS, _REPLY_TOKENS, 0, 0)
    each = 0.0 if is_free(arm.model) and not arm.price else estimate_cost(arm.model, arm.price, usage)
    return JudgeForecast(questions, None if each is None else each * questions)


def _agent_name(settings: Settings, project: Project) -> str:
    declared = project.config.agents
    name = settings.judge_agent or ("basic" if settings.agent in declared else settings.agent)
    if name not in ADAPTERS:
        cause = "armrunner cannot take the tools from an agent under [agents]" if name in declared else "it is unknown"
        raise UsageError(f"--judge-agent {name} cannot serve, as {cause}. {suggest(name, ADAPTERS)}")
    return name


def _own_settings(settings: Settings) -> Settings:
    """The settings as they bear on the judge. --trial-budget is the arms' alone."""
    return replace(settings, thinking=settings.judge_thinking, trial_budget=None, oracle_recoveries=0, metrics={})


def check_judge_version(setup: JudgeSetup, where: str) -> None:
    agent, wanted = adapter(setup.arm.agent), setup.agent_version
    if not agent.can_run_as(wanted):
        raise UsageError(
            f"This run's judge is asked through {agent.name} {wanted}, and {agent.version()} is installed. "
            f"Install {wanted} {where}."
        )


def check_judge(arm: Arm, version: str, settings: Settings) -> None:
    own = _own_settings(settings)
    try:
        check_model(arm, own)
        check_agent(arm, version, own)
    except UsageError as error:
        cause = str(error).replace("--thinking", "--judge-thinking")
        raise UsageError(f"The judge {arm.model} cannot be asked through {arm.agent}. {cause}") from error


def _restored(kept: JudgeSetup, settings: Settings, project: Project) -> JudgeSetup:
    check_judge_version(kept, f"again, or run `armrunner regrade RUN --judge {kept.arm.model} --adopt`")
    now = provider_for(kept.arm.model, Settings(), project)
    arm = replace(
        kept.arm,
        price=kept.arm.price or project.config.prices.get(kept.arm.model),
        provider=replace(kept.arm.provider, aliases=kept.arm.provider.aliases | now.aliases),
    )
    check_judge(arm, kept.agent_version, settings)
    return replace(kept, arm=arm)


def _room(arm: Arm, fixed_tokens: int) -> int:
    context = local_context(arm.model, arm.provider)
    if not (context and context.tokens):
        return ROOM
    room = (context.tokens - fixed_tokens - _RESERVED_TOKENS) * _CHARACTERS_A_TOKEN
    if room < _LEAST_ROOM:
        raise UsageError(
            f"{context.server} gives the judge {arm.model} a context of {context.tokens:,} tokens, of which "
            f"{arm.agent} takes {fixed_tokens:,}, so too little is left for evidence. {context.advice}"
        )
    return min(ROOM, room)
