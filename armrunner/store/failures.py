"""The kinds of failure, and what follows from each."""

from typing import Literal, NamedTuple

Status = Literal["pass", "fail", "error"]


class Rules(NamedTuple):
    """How a trial that ended in one way is treated."""

    scored: bool = False
    """It is the arm's doing, and counts. Otherwise it is an error, which is only shown."""
    retried: bool = False
    """Another try may end otherwise, so `--retries` applies."""
    recoverable: bool = False
    """A recovery round may follow."""
    regradable: bool = False
    """The graders decided it, so `regrade` may change it. A timeout stays one, whatever the files hold."""
    replayable: bool = False
    """It follows from the trial's tool calls alone, so a replay can reproduce it."""
    wrong_work: bool = False
    """The agent finished, and a grader rejected its files or its answer."""
    untestable: bool = False
    """The error comes with the arm's commit, so `bisect` skips that commit."""
    limits: tuple[str, ...] = ()
    """The settings that end a trial in this way when it goes past them."""


FAILURES = {
    "mismatch": Rules(scored=True, recoverable=True, regradable=True, replayable=True, wrong_work=True),
    "check-failed": Rules(scored=True, recoverable=True, regradable=True, replayable=True, wrong_work=True),
    "unmet": Rules(scored=True, recoverable=True, regradable=True, replayable=True, wrong_work=True),
    "timeout": Rules(scored=True, recoverable=True, limits=("timeout",)),
    "too-many-turns": Rules(scored=True, recoverable=True, limits=("max_turns",)),
    "crash": Rules(scored=True, recoverable=True),
    "model-mismatch": Rules(scored=True),
    "over-limit": Rules(scored=True, limits=("trial_budget", "max_output_mb", "max_workspace_mb")),
    "provider": Rules(retried=True),
    "arm-not-loaded": Rules(retried=True, untestable=True),
    "runner": Rules(retried=True),
    "budget": Rules(),
    "script": Rules(untestable=True),
    # The answer may be what broke the grader, so another try would be a second chance.
    "grader": Rules(regradable=True),
}
FAILS = tuple(kind for kind, rules in FAILURES.items() if rules.scored)
_PASS = Rules(scored=True, regradable=True, replayable=True)
_UNKNOWN_KIND = Rules(scored=True)


def rules_for(failure: str | None) -> Rules:
    """The rules for a kind of failure, or for a pass if it is None."""
    return _PASS if failure is None else FAILURES.get(failure, _UNKNOWN_KIND)


def status_of(failure: str | None) -> Status:
    if failure is None:
        return "pass"
    return "fail" if rules_for(failure).scored else "error"
