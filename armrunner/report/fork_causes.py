"""The cause of a fork in words."""

from collections.abc import Callable, Iterator

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.coupling import ForkCause, ForkGroup, Forks
from armrunner.analysis.fork_noise import IDENTICAL_ARMS
from armrunner.grading.visible import visible
from armrunner.report.formatting import code, plural

_MOST_GROUPS = 3
_PLACES = {
    "result": "at {}'s result",
    "description": "at {}'s description",
    "schema": "at {}'s schema",
    "tool": "at {}, a tool that only one of them offers",
    "system": "at the system prompt",
    "user": "at a user message",
    "setting": "at the request's {}",
    "conversation": "at another part of the conversation",
    "stop": "where {} stopped and the other went on",
    "skip": "at a model call that {} did not make",
    "unknown": "at something that the saved requests do not show",
}
_ROLES = {"main": "", "child": ", in a child agent", "errand": ", in an errand such as a title or a summary"}


def place_of(cause: ForkCause, name: Callable[[str], str]) -> str:
    """Where the arms forked, with `name` to write a tool's or an arm's name."""
    return _PLACES[cause.kind].format(name(cause.subject) if cause.subject else "a tool") + _ROLES[cause.role]


def noise_of(cause: ForkCause) -> str:
    return "the arms are identical" if cause.noise == IDENTICAL_ARMS else f"only {cause.noise} differs"


def quoted(cause: ForkCause) -> tuple[str, str] | None:
    """The baseline's text and the arm's, with every character to be seen."""
    if cause.before is None or cause.after is None:
        return None
    return f'"{visible(cause.before)}"', f'"{visible(cause.after)}"'


def commonest_fork(comparison: Comparison) -> str:
    """One sentence in Markdown on how often two coupled arms forked, and where most often."""
    forks = comparison.forks or Forks(0, 0, 0)
    arms = f"{code(comparison.arm)} and {code(comparison.baseline)}"
    often = f"The requests of {arms} came to differ in {forks.forked:,} of {plural(forks.blocks, 'attempt')}"
    if not (group := min(forks.causes, key=lambda group: bool(group.cause.noise), default=None)):
        return f"{often}."
    share = "" if group.blocks == forks.forked else f" {group.blocks:,} of them"
    noise = f", where {noise_of(group.cause)}" if group.cause.noise else ""
    return f"{often},{share} {place_of(group.cause, code)}{noise}{_example(group.cause)}."


def about_the_causes(comparison: Comparison, groups: list[ForkGroup]) -> Iterator[str]:
    """Sentences in Markdown: the commonest causes, and then the commonest noise."""
    real = [group for group in groups if not group.cause.noise]
    for group in real[:_MOST_GROUPS]:
        yield f"{group.blocks:,} forked {place_of(group.cause, code)}{_example(group.cause)}."
        yield (
            f"Of those, {code(comparison.arm)} passed {group.arm_passed:,} "
            f"and {code(comparison.baseline)} {group.baseline_passed:,}."
        )
    if rest := sum(group.blocks for group in real[_MOST_GROUPS:]):
        yield f"{rest:,} forked for other causes, which summary.json lists."
    if noisy := [group for group in groups if group.cause.noise]:
        named = [
            f"{group.blocks:,} {place_of(group.cause, code)}, where {noise_of(group.cause)}{_example(group.cause)}"
            for group in noisy[:_MOST_GROUPS]
        ]
        if rest := sum(group.blocks for group in noisy[_MOST_GROUPS:]):
            named.append(f"{rest:,} elsewhere")
        total = plural(sum(group.blocks for group in noisy), "fork")
        yield f"Likely noise caused {total}, after which each arm paid for its own calls: {'; '.join(named)}."


def _example(cause: ForkCause) -> str:
    if not (texts := quoted(cause)):
        return ""
    before, after = map(code, texts)
    if cause.before and cause.after:
        return f": {before} became {after}"
    return f": {before} is gone" if cause.before else f": {after} is new"
