"""Refusing settings that are each valid, but cannot work together."""

from collections.abc import Iterable

from armrunner.agents.registry import agent_of
from armrunner.analysis.gate_rules import DROPS, gates_of
from armrunner.analysis.metrics import GRADES, check_metrics
from armrunner.arms.arm import Arm
from armrunner.arms.freeze import BUILTIN_SCRIPT
from armrunner.errors import UsageError, suggest
from armrunner.planning.preflight import with_scripted_model
from armrunner.providers.names import REPLAY, SCRIPTED, endpoint_for, is_scripted
from armrunner.providers.prices import has_price
from armrunner.scripted.loading import load_script
from armrunner.scripted.questions import calls_for
from armrunner.settings.schema import Settings
from armrunner.tasks.task import Task


def check_settings(settings: Settings, *, diagnostic: bool) -> None:
    check_model_list(settings)
    if twice := next((name for name in settings.arms if settings.arms.count(name) > 1), None):
        raise UsageError(
            f"The arm '{twice}' is named twice. To measure noise, use --repeat, or two names for one commit."
        )
    if settings.baseline and settings.baseline not in settings.arms:
        raise UsageError(
            f"--baseline {settings.baseline} is not among the arms. {suggest(settings.baseline, settings.arms)}"
        )
    check_gates(settings, diagnostic=diagnostic)
    if settings.early_stop and settings.shard:
        raise UsageError("--early-stop must see every trial, and a shard sees only its own. Add --no-early-stop.")
    if settings.early_stop and (
        diagnostic or is_scripted(settings.model) or settings.replay_arm or len(settings.arms) < 2
    ):
        raise UsageError(
            "--early-stop waits for a verdict, which a scripted or diagnostic run, or one arm alone, never gives. "
            "Add --no-early-stop."
        )
    if (
        settings.budget
        and settings.trial_budget
        and settings.budget < settings.trial_budget * settings.trials_per_block - 1e-9
    ):
        raise UsageError(
            f"--budget {settings.budget:g} cannot pay for one trial of each of {settings.trials_per_block} arms "
            f"at --trial-budget {settings.trial_budget:g}. Raise the one or lower the other."
        )


def check_model_list(settings: Settings) -> None:
    if len(models := settings.models) < 2:
        return
    if not all(models):
        raise UsageError(f"--model {settings.model} has an empty entry. Remove the stray comma.")
    if twice := next((model for model in models if models.count(model) > 1), None):
        raise UsageError(f"The model '{twice}' is named twice. Name it once, and use --repeat for more trials.")
    if free := next((model for model in models if is_scripted(model) or model.startswith(REPLAY)), None):
        raise UsageError(f"'{free}' cannot be in a list of models, as it gives no verdict. Give it a run of its own.")


def check_gates(settings: Settings, *, diagnostic: bool) -> None:
    check_metrics(settings)
    gates = gates_of(settings)
    if settings.fail_on and len(settings.arms) < 2:
        raise UsageError("--fail-on compares an arm with the baseline, and there is only one arm. Add another.")
    if settings.fail_on and settings.reuse:
        raise UsageError("--fail-on refuses reused trials, as they were not interleaved. Leave out --reuse.")
    if settings.early_stop and settings.metric not in GRADES and {gate.subject for gate in gates} & {"worse", *DROPS}:
        raise UsageError(
            f"An early stop on {settings.metric} would cut short the evidence on pass rates that this gate needs. "
            "Add --no-early-stop, or gate on a limit alone."
        )
    if settings.fail_on and diagnostic:
        raise UsageError("--fail-on cannot judge a diagnostic run, whose tasks were picked. Run the whole suite.")


def check_model(arm: Arm, settings: Settings) -> None:
    if is_scripted(arm.model):
        return
    if not arm.command and not all(arm.model.partition("/")):
        hint = suggest(arm.model, [SCRIPTED]) if arm.model.startswith("scr") else "Write it as in ollama/qwen3:4b."
        raise UsageError(f"The model '{arm.model}' is neither provider/id nor scripted. {hint}")
    if not settings.cluster:  # whose workers have the keys
        endpoint_for(arm.model, arm.provider)
    # A declared agent may report its own costs; the run stops after one block if it does not.
    if (settings.budget or settings.trial_budget) and not arm.command and not has_price(arm.model, arm.price):
        raise UsageError(
            f"A budget cannot be kept, as {arm.model} has no known price. Set `input` and `output`, in dollars "
            f'per million tokens, under [prices."{arm.model}"] in armrunner.toml.'
        )


def check_agent(arm: Arm, agent_version: str, settings: Settings) -> None:
    agent = agent_of(arm)
    if (thinking := arm.thinking_under(settings)) not in agent.thinking_levels:
        raise UsageError(f"{agent.name} has no --thinking {thinking}. Choose from: {', '.join(agent.thinking_levels)}.")
    # A cluster's workers have the login, and check the arm with its real model themselves.
    agent.check(
        with_scripted_model(arm) if settings.cluster else arm, agent_version, recovery=settings.oracle_recoveries > 0
    )


def check_script(arm: Arm, tasks: Iterable[Task]) -> None:
    if not is_scripted(arm.model):
        return
    if arm.script:
        load_script(arm.script)
    unscripted = [task for task in tasks if not calls_for(task, arm)]
    if arm.script or not unscripted:
        return
    if question := next((task for task in unscripted if task.calls is not None), None):
        raise UsageError(
            f"The arm '{arm.name}' has no calls for the question '{question.id}'. Give them under [arm.calls] in "
            "armrunner.toml, or choose other tasks."
        )
    if arm.config.loads_tools and arm.config.script != BUILTIN_SCRIPT:
        raise UsageError(
            f"The arm '{arm.name}' loads tools of its own but has no script, and the built-in tools' script would "
            'compare the baseline with itself. Set `script` under [arm] in armrunner.toml ("builtin" if the arm '
            "only replaces or hooks built-in tools)."
        )
