"""Splitting each model call's input tokens among the parts of its request, by their lengths."""

from collections import Counter
from collections.abc import Callable, Iterable

import msgspec

from armrunner.events import ToolCall, ToolResult, Usage
from armrunner.events.tool_names import plain
from armrunner.gateway.messages import Item, Request
from armrunner.store.token_parts import EARLIER_OUTPUT, RESULTS, SYSTEM, TOOLS, USER, TokenParts

_Results = Counter[tuple[str, str, int]]
"""Tool results, each known by its part, its call's id and its length."""


class TokenSplit:
    def __init__(self) -> None:
        self._input: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._results: _Results = Counter()
        self._output = self._cached = self._calls = 0

    def add(self, request: Request, history: Iterable[Item], usage: Usage) -> None:
        if not usage.total:
            return
        sizes, results = _measured(request, history)
        self._bytes.update(sizes)
        self._results |= results
        _add_results(sizes, results)
        self._input.update(_shares(usage.prompt, +sizes or Counter([USER])))
        self._output += usage.output or 0
        self._cached += usage.cache_read or 0
        self._calls += 1

    def parts(self, reported_tools: Iterable[str], mask: Callable[[str], str]) -> TokenParts:
        """The totals so far. A tool goes by the name that the agent reported, however it spelt that to the model."""
        reported = [RESULTS + name for name in reported_tools]
        by_spelling = {plain(name).lower(): name for name in reported}

        def renamed(counts: Counter[str]) -> dict[str, int]:
            total: Counter[str] = Counter()
            for name, amount in counts.items():
                total[name if name in reported else by_spelling.get(plain(name).lower(), mask(name))] += amount
            return dict(+total)

        sizes = self._bytes.copy()
        _add_results(sizes, self._results)
        return TokenParts(
            input=renamed(self._input),
            output=self._output,
            cached=self._cached,
            calls=self._calls,
            bytes=renamed(sizes),
        )


def _measured(request: Request, history: Iterable[Item]) -> tuple[Counter[str], _Results]:
    definitions = sum(_size(tool.name) + _size(tool.description) + _size(tool.schema) for tool in request.tools)
    sizes = Counter({SYSTEM: _size(request.system), TOOLS: definitions})
    results: _Results = Counter()
    tools: dict[str, str] = {}
    for item in history:
        if isinstance(item, ToolCall):
            tools[item.id] = item.name
            sizes[EARLIER_OUTPUT] += _size(item.name) + _size(item.arguments)
        elif isinstance(item, ToolResult):
            results[RESULTS + tools.get(item.id, "unknown"), item.id, _size(item.output)] += 1
        else:
            sizes[USER if item.by == "user" else EARLIER_OUTPUT] += _size(item.text)
    return sizes, results


def _add_results(sizes: Counter[str], results: _Results) -> None:
    for (part, _, size), times in results.items():
        sizes[part] += size * times


def _shares(tokens: int, sizes: Counter[str]) -> dict[str, int]:
    """Whole numbers that add up to `tokens`."""
    shares, left = {}, sizes.total()
    for part, size in sizes.items():
        shares[part] = round(tokens * size / left)
        tokens, left = tokens - shares[part], left - size
    return shares


def _size(value: object) -> int:
    """In bytes, which follow tokens more closely than characters do."""
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="replace"))
    try:
        return len(msgspec.json.encode(value))
    except UnicodeError:  # a lone surrogate
        return len(ascii(value))
