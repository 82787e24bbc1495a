"""What the page's script is given of one block."""

import json
from typing import Any
from urllib.parse import quote

import msgspec

from armrunner.analysis.alignment import Row, is_shared
from armrunner.report.formatting import plural, printable, size
from armrunner.report.traces.blocks import Block, Column, shared_row_label, title_of
from armrunner.report.traces.children import call_title, child_figures, child_title
from armrunner.report.traces.exact import readable, with_final_newline
from armrunner.store.transcript import Child, Step

_LONGEST_TEXT = 6000
_MOST_ROWS = 1000
_MOST_ARGUMENTS = 60


def as_script_data(value: object) -> str:
    """JSON that no text can break out of, in a script file or a script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def block_data(by_model: list[Block]) -> dict[str, Any]:
    """The models' blocks side by side, each aligned by itself."""
    height, width = max(len(block.rows) for block in by_model), len(by_model[0].columns)
    rows = [
        [step for block in by_model for step in (block.rows[index] if index < len(block.rows) else [None] * width)]
        for index in range(min(height, _MOST_ROWS))
    ]
    return {
        "columns": [_column(column) for block in by_model for column in block.columns],
        "rows": [_row(row) for row in rows],
        "moreRows": max(0, height - _MOST_ROWS),
        "partings": [each for number, block in enumerate(by_model) for each in _partings(block, number * width)],
        "forks": [
            {"column": number * width + column, "against": number * width} | msgspec.to_builtins(mark)
            for number, block in enumerate(by_model)
            for column, mark in block.forks.items()
        ],
    }


def _partings(block: Block, first_column: int) -> list[dict[str, Any]]:
    return [
        {"column": first_column + column, "against": first_column, "row": None}
        | (
            {"row": difference.row, "reason": printable(difference.reason), "excerpts": difference.excerpts}
            if difference
            else {}
        )
        for column, difference in block.differences.items()
        if difference or block.columns[0].transcript.calls
    ]


def _column(column: Column) -> dict[str, Any]:
    result = column.result
    return {
        "mark": result.status[0] if result else "-",
        "outcome": printable(column.outcome),
        "figures": column.figures,
        "detail": abridged(column.detail),
        "expectations": [
            {"name": abridged(each.name), "met": each.met, "detail": abridged(each.detail)}
            for each in column.expectations
        ],
        "notes": column.notes,
        "trace": f"./{quote(column.trace)}" if column.trace and not column.transcript.missing else None,
        "diff": msgspec.to_builtins(column.diff),
    }


def _row(row: Row) -> dict[str, Any]:
    if len(row) > 1 and is_shared(row):
        return {"same": shared_row_label(row), "steps": [_step(row[0], row)]}
    return {"steps": [_step(step, [step]) for step in row]}


def _step(step: Step | None, stands_for: Row) -> dict[str, Any] | None:
    if not step:
        return None
    shown: dict[str, Any] = {"kind": step.kind, "text": abridged(step.text), "error": step.error}
    if step.children:
        shown["children"] = [_child(child) for child in step.children]
    if step.kind != "call":
        return shown | {"title": title_of(step)}
    arguments = [
        (printable(name), abridged(with_final_newline(value)))
        for name, value in list(step.arguments.items())[:_MOST_ARGUMENTS]
    ]
    if len(step.arguments) > _MOST_ARGUMENTS:
        arguments.append(("…", f"{len(step.arguments) - _MOST_ARGUMENTS} more"))
    result = "no result" if step.size is None else f"{'error' if step.error else 'result'}, {size(step.size)}"
    numbers = [each.number for each in stands_for if each]
    return shown | {"title": call_title(step), "numbers": numbers, "arguments": arguments, "result": result}


def _child(child: Child) -> dict[str, Any]:
    return {
        "title": child_title(child),
        "figures": child_figures(child),
        "steps": [_step(step, [step]) for step in child.steps[:_MOST_ROWS]],
        "moreSteps": max(0, len(child.steps) - _MOST_ROWS),
    }


def abridged(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return readable(text)
    half = _LONGEST_TEXT // 2
    gap = f"\n[… {plural(len(text) - 2 * half, 'character')} left out …]\n"
    return readable(text[:half] + gap + text[-half:])
