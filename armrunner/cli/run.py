"""`armrunner [OPTIONS]`: run a comparison."""

import typer

from armrunner.cli import options
from armrunner.errors import UsageError
from armrunner.version import __version__

_ACTIONS = ("resume", "dry_run", "smoke", "list_only", "yes", "rerun", "version")


def run(
    context: typer.Context,
    arms: options.Arms = None,
    tasks: options.Tasks = None,
    model: options.Model = None,
    agent: options.Agent = None,
    resume: options.Resume = False,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    smoke: options.Smoke = False,
    list_only: options.List = False,
    sample: options.Sample = None,
    all: options.All = None,
    bench_dir: options.BenchDir = None,
    baseline: options.Baseline = None,
    repeat: options.Repeat = None,
    metric: options.Metric = None,
    scope: options.Scope = None,
    judge: options.Judge = None,
    judge_agent: options.JudgeAgent = None,
    judge_thinking: options.JudgeThinking = None,
    early_stop: options.EarlyStop = None,
    budget: options.Budget = None,
    trial_budget: options.TrialBudget = None,
    reuse: options.Reuse = None,
    gateway: options.Gateway = None,
    couple: options.Couple = None,
    recording: options.Recording = None,
    replay_arm: options.ReplayArm = None,
    fail_on: options.FailOn = None,
    yes: options.Yes = False,
    thinking: options.Thinking = None,
    provider_extension: options.ProviderExtension = None,
    oracle_recoveries: options.OracleRecoveries = None,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = None,
    max_turns: options.MaxTurns = None,
    retries: options.Retries = None,
    rerun: options.Rerun = None,
    seed: options.Seed = None,
    sandbox: options.Sandbox = None,
    max_output_mb: options.MaxOutputMb = None,
    max_workspace_mb: options.MaxWorkspaceMb = None,
    shard: options.Shard = None,
    ray: options.Ray = None,
    version: options.Version = False,
) -> None:
    """Is a change to your agent tooling better, worse or noise?

    \b
      armrunner init
      armrunner --arms ref:main,working --tasks scenarios --model scripted
      armrunner --arms ref:main,working --model ollama/qwen3:4b
    """
    flags = options.given(**{name: value for name, value in context.params.items() if name not in _ACTIONS})
    if command := context.invoked_subcommand:
        if flags or any(context.params[name] for name in _ACTIONS):
            raise UsageError(f"Options before '{command}' would be ignored. Write: armrunner {command} [OPTIONS]")
        return
    if version:
        print(f"armrunner {__version__}")
        return
    from armrunner.cli import comparison

    if list_only:
        comparison.list_tasks(flags)
        return
    plan = comparison.make_plan(flags, resume=resume, rerun=rerun or [], smoke=smoke)
    raise typer.Exit(comparison.run_and_print(plan, dry_run=dry_run, smoke=smoke, ask=not yes))
