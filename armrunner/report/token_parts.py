"""What a summary says of where the tokens go. Cells and sentences are Markdown."""

from collections import Counter
from typing import NamedTuple

from armrunner.analysis.token_gaps import CACHE, CALLS, OUTPUT, TokenGap
from armrunner.analysis.token_parts import ArmTokens, TokenBreakdown
from armrunner.report.formatting import code, number, percent, plural, times
from armrunner.store.token_parts import EARLIER_OUTPUT, RESULTS, SYSTEM, TOOLS, USER

_MOST_TOOLS = 5
_FIXED = {SYSTEM: ("System prompt", "is"), TOOLS: ("Tool definitions", "are"), USER: ("User messages", "are")}


class TokenSection(NamedTuple):
    sentences: list[str]
    arms: list[ArmTokens]
    rows: list[list[str]]


def token_section(breakdown: TokenBreakdown | None) -> TokenSection | None:
    if not breakdown:
        return None
    return TokenSection([sentence_about(gap) for gap in breakdown.gaps], breakdown.arms, _rows(breakdown.arms))


def sentence_about(gap: TokenGap) -> str:
    ratio = times(gap.ratio)
    spends = f"costs {ratio} as much as" if gap.measure == "cost" else f"takes {ratio} the tokens of"
    return f"{code(gap.arm)} {spends} {code(gap.baseline)} over {plural(gap.blocks, 'paired trial')}: {_cause(gap)}."


def _cause(gap: TokenGap) -> str:
    ours, theirs = gap.arm_amount, gap.baseline_amount

    def change(more: str, less: str) -> str:
        return f"{abs(ours / theirs - 1):,.0%} {more if ours > theirs else less}"

    if gap.cause == CACHE:
        return f"{percent(ours)} of its input is cached, against {percent(theirs)}"
    if gap.cause in _FIXED:
        name, verb = _FIXED[gap.cause]
        return f"its {name.lower()} {verb} {change('longer', 'shorter') if theirs else 'new'}"
    if gap.cause == CALLS:
        return f"it makes {change('more', 'fewer')} model calls"
    if gap.cause == OUTPUT:
        return f"the model writes {change('more', 'less') if theirs else 'more'}"
    tool = code(gap.cause.removeprefix(RESULTS))
    if not (ours and theirs):
        return f"only {code(gap.arm if ours else gap.baseline)} gets results from {tool}"
    return f"{tool} returns {change('more', 'less')}"


def _rows(arms: list[ArmTokens]) -> list[list[str]]:
    def row(title: str, *parts: str) -> list[str]:
        return [title, *(number(round(sum(arm.input.get(part, 0) for part in parts))) for arm in arms)]

    totals = sum((Counter(arm.input) for arm in arms), Counter[str]())
    tools = [part for part, _ in totals.most_common() if part.startswith(RESULTS)]
    named, others = (tools, []) if len(tools) <= _MOST_TOOLS + 1 else (tools[:_MOST_TOOLS], tools[_MOST_TOOLS:])
    return [
        *(row(title, part) for part, (title, _) in _FIXED.items()),
        *(row("Results of " + code(part.removeprefix(RESULTS)).replace("|", "\\|"), part) for part in named),
        *([row(f"Results of {len(others)} other tools", *others)] if others else []),
        row("The model's output, sent back", EARLIER_OUTPUT),
        ["The model's new output", *(number(round(arm.output)) for arm in arms)],
        ["Cached share of the input", *(percent(arm.cached_share) for arm in arms)],
    ]
