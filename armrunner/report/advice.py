"""What to do about a run in which nothing passed. Sentences are Markdown."""

from armrunner.analysis.fail_causes import Cause
from armrunner.analysis.summary import Summary
from armrunner.report.formatting import code, plural

_LONGEST_EXAMPLE = 200
_BY_KIND = {
    "crash": ("crashed", "Read a trace, and fix the crash first."),
    "timeout": ("ran out of time", "Read a trace to see whether the agent hangs, or needs a longer `--timeout`."),
    "too-many-turns": ("ran out of turns", "Read a trace to see whether the agent loops, or needs more `--max-turns`."),
    "over-limit": ("went past a limit", "Raise that limit, or read a trace to see what used it up."),
    "model-mismatch": ("had another model's answers", "Name the model that answers, or list it under `aliases`."),
    "check-cannot-run": ("had a check that could not run", "Try the tasks with `armrunner tasks check`."),
    "no-tool-call": ("called no tool", "Read a trace to see what the model wrote instead."),
    "no-edit": ("changed no file", "Read a trace to see what stopped the agent."),
}


def advice(cause: Cause, summary: Summary) -> str:
    share = f"{cause.trials:,} of {plural(cause.scored, 'trial')}"
    example = code(cause.example[:_LONGEST_EXAMPLE])
    scripted, show = summary.scripted, code(f"armrunner show {summary.run} TASK")
    for_a_script = f"Compare the script's calls with what the tools take: {show} has their answers."
    if cause.kind == "tool-failed":
        step = for_a_script if scripted else f"Read its answers with {show} before you blame the tasks."
        return f"In {share}, every call of {example} failed. {step}"
    what, step = _BY_KIND.get(cause.kind, ("failed grading", ""))
    if scripted and (not step or cause.kind in ("no-tool-call", "no-edit")):
        step = for_a_script
    step = step or "Try the tasks with `armrunner tasks check`; if sound, choose easier tasks or a stronger model."
    return f"{share} {what}{f', as in {example}' if cause.example else ''}. {step}"
