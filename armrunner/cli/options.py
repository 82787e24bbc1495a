"""The flags. Each defaults to None, so that armrunner.toml and a resumed run's settings show through."""

from typing import Annotated, Any

from typer import Argument, Option

from armrunner.errors import UsageError


def _option(description: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=description, metavar=metavar, show_default=False)


Names = list[str] | None

Arms = Annotated[Names, _option("Versions to compare. [default,ref:HEAD,working]", metavar="LIST")]
Tasks = Annotated[Names, _option("Ids, globs, suites or paths. [a sample of exact-edit]", metavar="LIST")]
Model = Annotated[str | None, _option("provider/id, or a list. Free: scripted, replay:RUN.", metavar="MODEL")]
Agent = Annotated[str | None, _option("claude, codex, gemini, opencode, copilot, basic. [pi]", metavar="NAME")]
Resume = Annotated[bool, _option("Continue the latest run, or the one named.", "--resume")]
Out = Annotated[str | None, _option("The run folder. [tmp/bench-results/TIME]", metavar="DIR")]
DryRun = Annotated[bool, _option("Show the plan, its cost and what it can resolve.", "--dry-run")]
Smoke = Annotated[bool, _option("Try each arm on one small task.", "--smoke")]
List = Annotated[bool, _option("Print the selected task ids.", "--list")]
Sample = Annotated[int | None, _option("Take N tasks of each family.", metavar="N")]
All = Annotated[bool | None, _option("Take every task.", "--all")]
BenchDir = Annotated[str | None, _option("An Explicit Edit checkout or dump.", metavar="PATH")]
Baseline = Annotated[str | None, _option("The arm to compare with. [the first at a ref]", metavar="ARM")]
Repeat = Annotated[int | None, _option("Attempts at each task. [1]", metavar="N")]
Metric = Annotated[str | None, _option("Compare score, cost, tokens or a counter. [pass]", metavar="NAME")]
Scope = Annotated[str | None, _option("A verdict is on any such tasks, or on these. [any]", metavar="any|these")]
Judge = Annotated[str | None, _option("The model that decides expectations in prose.", metavar="MODEL")]
JudgeThinking = Annotated[str | None, _option("As --thinking, for the judge. [off]", metavar="LEVEL")]
JudgeAgent = Annotated[str | None, _option("The CLI that asks the judge. [the run's agent]", metavar="NAME")]
EarlyStop = Annotated[bool | None, _option("End once the verdict is safe.", "--early-stop/--no-early-stop")]
Budget = Annotated[float | None, _option("The most that the run may cost.", metavar="USD")]
TrialBudget = Annotated[float | None, _option("The most that one trial may cost.", metavar="USD")]
Reuse = Annotated[str | None, _option("Take unchanged arms' trials from this run.", metavar="RUN")]
Gateway = Annotated[str | None, _option("Pass model calls through the runner. [auto]", metavar="auto|on|off")]
Couple = Annotated[bool | None, _option("Arms share responses until they fork. [on]", "--couple/--no-couple")]
Recording = Annotated[str | None, _option("Take responses from this run until arms fork.", metavar="RUN")]
ReplayArm = Annotated[str | None, _option("Whose calls to replay. [that run's baseline]", metavar="ARM")]
FailOn = Annotated[Names, _option("Exit 1 on worse, 'may-drop>5', 'tokens>10%' ...", metavar="GATE")]
Yes = Annotated[bool, _option("Start a paid run without asking.", "--yes", "-y")]
Thinking = Annotated[str | None, _option("minimal, low, medium, high, xhigh or max. [off]", metavar="LEVEL")]
ProviderExtension = Annotated[Names, _option("Load into every Pi arm.", metavar="PATH")]
OracleRecoveries = Annotated[int | None, _option("Extra rounds after a fail. [0]", metavar="N")]
Concurrency = Annotated[int | None, _option("Trials at once. [2; 1 for ollama]", metavar="N")]
Timeout = Annotated[float | None, _option("The time for one round. [300]", metavar="SECONDS")]
MaxTurns = Annotated[int | None, _option("Fail a round of more than N model calls.", metavar="N")]
Retries = Annotated[int | None, _option("Extra tries after an error. [2]", metavar="N")]
Rerun = Annotated[Names, _option("With --resume: run these fails again.", metavar="KINDS")]
Seed = Annotated[int | None, _option("Decides the order of tasks and arms. [0]", metavar="N")]
Sandbox = Annotated[str | None, _option("auto, bwrap or off. [auto]", metavar="MODE")]
MaxOutputMb = Annotated[float | None, _option("Fail a round that prints more. [2048]", metavar="MB")]
MaxWorkspaceMb = Annotated[float | None, _option("Fail a trial that writes more. [256]", metavar="MB")]
Shard = Annotated[str | None, _option("Run one part of N, for `armrunner merge`.", metavar="I/N")]
Ray = Annotated[str | None, _option("Run the trials on this Ray cluster.", metavar="ADDRESS")]
Version = Annotated[bool, _option("Print the version.", "--version")]

Run = Annotated[str | None, Argument(help="A run's folder or name. [the latest]", show_default=False)]


def given(**flags: object) -> dict[str, Any]:
    """The flags that the user gave."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if value not in (None, (), [])
    }


def judge_flags(model: str | None, agent: str | None, thinking: str | None) -> dict[str, Any]:
    """The flags that name a judge, for a command that asks a new one only when told to."""
    if not model and (agent or thinking):
        raise UsageError("--judge-agent and --judge-thinking say how a judge is asked. Name it with --judge MODEL.")
    return given(judge=model, judge_agent=agent, judge_thinking=thinking)
