"""Deciding whether a round failed before grading, and whose fault that is."""

import re
from typing import NamedTuple

from armrunner.arms.arm import Arm
from armrunner.processes.run import Exit
from armrunner.providers.names import is_scripted, same_model
from armrunner.trial.agent_output import AgentOutput
from armrunner.trial.tally import Tally

_LONGEST_DETAIL = 400
_A_LOOP = 3
_A_NOTABLE_WAIT = 0.5


class Fault(NamedTuple):
    """A kind of failure, and a sentence about it."""

    kind: str
    detail: str


def fault(kind: str, detail: str) -> Fault:
    """A Fault whose detail is one line of bounded length."""
    detail = " ".join(detail.split())
    return Fault(kind, detail if len(detail) <= _LONGEST_DETAIL else f"{detail[:_LONGEST_DETAIL]}...")


def blame(
    output: AgentOutput, ending: Exit, arm: Arm, timeout: float, script_fault: str | None, *, settled: bool = False
) -> Fault | None:
    """The first cause of failure that applies to the round. None leaves the outcome to the graders.

    Once a trial with a `stop_after` is `settled`, it no longer matters how the agent goes on or ends.
    """
    tally, problem = output.tally, output.tally.problem
    model, aliases = arm.model, arm.provider.aliases
    others = [name for name in tally.served_models if not is_scripted(model) and not same_model(model, name, aliases)]
    if problem and problem.kind in ("arm-not-loaded", "runner"):
        # A server's own last words, such as a missing module, usually say more than the agent does.
        words = output.last_stderr_line
        telling = re.search(r"(Error|Exception)\b.*:|not found", words) and words[:100] not in problem.message
        return fault(problem.kind, f"{problem.message} Last on stderr: {words}" if telling else problem.message)
    if script_fault:
        return fault("script", script_fault)
    if others:
        return fault("model-mismatch", f"Asked for {model}, but {', '.join(others)} answered.")
    if output.exceeded:
        return fault("over-limit", output.exceeded)
    if settled:
        return None
    return _ended_early(output, ending, timeout) or _unfinished(output, ending, timeout)


def _ended_early(output: AgentOutput, ending: Exit, timeout: float) -> Fault | None:
    """The fault for a round that a limit or a failed request ended."""
    tally, problem = output.tally, output.tally.problem
    if output.refused:
        return fault(*output.refused)
    if output.is_out_of_turns:
        return fault(
            "too-many-turns", f"The round went past --max-turns, {output.most_turns}.{_remark_on_repeats(tally)}"
        )
    if output.provider.unrecovered and (output.provider.is_hopeless or not (problem and problem.is_forgivable)):
        return fault("provider", output.provider.unrecovered)
    if (ending.code or problem) and (stall := output.provider.stall(timeout)):
        return fault("provider", stall)
    if problem:
        return fault(problem.kind, problem.message or "The agent reported an error.")
    if output.waits.too_long and ending.code is None:
        return fault("provider", "The provider asked for a long wait, so the agent was ended.")
    return None


def out_of_time(output: AgentOutput, ending: Exit, timeout: float) -> Fault:
    """The fault for a round that timed out. It is the arm's only if the arm had all of the time."""
    if ending.suspended:
        return fault("runner", "The agent timed out, but the machine was suspended meanwhile.")
    if stall := output.provider.stall(timeout):
        return fault("provider", stall)
    if output.waits.seconds >= _A_NOTABLE_WAIT:
        waited = f"{output.waits.seconds:.0f} s of its {timeout:g} s"
        return fault("provider", f"The agent timed out, but spent {waited} waiting for the provider.")
    if output.tally.finished:
        return fault("timeout", f"The agent had answered, but work that it began was still under way at {timeout:g} s.")
    silent = output.translator.sends_closing_event and not (output.tally.model_calls or output.turns)
    hint = ", and the model never answered: if the provider was stalling, use --rerun timeout" if silent else ""
    return fault("timeout", f"The agent did not finish within {timeout:g} s{hint}.{_remark_on_repeats(output.tally)}")


def _unfinished(output: AgentOutput, ending: Exit, timeout: float) -> Fault | None:
    """The fault for a process that timed out, crashed or stopped short of its closing event."""
    finished = output.tally.finished
    if ending.timed_out and not finished:
        return out_of_time(output, ending, timeout)
    stderr_tail = f": {output.last_stderr_line}" if output.last_stderr_line else "."
    if ending.code and "No space left on device" in stderr_tail:
        return fault("runner", f"The disk is full{stderr_tail}")
    if ending.code:
        how = f"was killed by signal {-ending.code}" if ending.code < 0 else f"exited with status {ending.code}"
        return fault("crash", f"The agent {how}{stderr_tail}")
    if output.translator.sends_closing_event and not finished:
        if output.cut_off:
            return fault("runner", "The agent exited before it had written all its output, so the rest is lost.")
        return fault("crash", f"The agent's stream ended without its closing event{stderr_tail}")
    return None


def _remark_on_repeats(tally: Tally) -> str:
    return f" Its last {tally.same_calls} tool calls were the same." if tally.same_calls >= _A_LOOP else ""
