"""The CSV report, with a row for each trial."""

import csv
import io
import json
from collections.abc import Callable
from functools import partial

from armrunner.analysis.results import MEASURES, RunResults
from armrunner.analysis.summary import Summary
from armrunner.report.formatting import printable
from armrunner.store.result import Result

Cell = str | float | None

_COLUMNS: dict[str, Callable[[Result], Cell]] = {
    "arm": lambda result: result.arm,
    "arm_version": lambda result: result.arm_version,
    "task": lambda result: result.task,
    "family": lambda result: result.family,
    "attempt": lambda result: result.attempt,
    "status": lambda result: result.status,
    "pass": lambda result: int(result.passed) if result.is_scored else None,
    "first_pass": lambda result: int(result.first_pass) if result.is_scored else None,
    "failure": lambda result: result.failure,
    "rounds": lambda result: result.rounds,
    "started_at": lambda result: result.started_at,
    "seconds": lambda result: result.seconds,
    "model_calls": MEASURES["model-calls"],
    "tool_calls": MEASURES["tool-calls"],
    "tool_errors": MEASURES["tool-errors"],
    "input_tokens": lambda result: result.tokens.input,
    "output_tokens": lambda result: result.tokens.output,
    "cache_read_tokens": lambda result: result.tokens.cache_read,
    "cache_write_tokens": lambda result: result.tokens.cache_write,
    "cost": lambda result: result.cost,
    "models": lambda result: " ".join(result.models),
    "detail": lambda result: result.detail,
    "trace": lambda result: result.trace,
}
_EXPECTATION_COLUMNS: dict[str, Callable[[Result], Cell]] = {
    "score": lambda result: result.score,
    "stops_early": lambda result: int(result.stops_early),
    "met": lambda result: _names(result, met=True),
    "unmet": lambda result: _names(result, met=False),
}
_GATEWAY_COLUMNS: dict[str, Callable[[Result], Cell]] = {
    "gateway": lambda result: int(result.gateway),
    "paid": lambda result: result.billed,
    "shared_calls": lambda result: result.shared_calls,
}
_FORMULA_SIGNS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def to_csv(run_results: RunResults, summary: Summary) -> str:
    text = io.StringIO()
    # Quoted text stays in one cell even where the spreadsheet splits at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    columns = _COLUMNS | {"scripted": lambda _: int(summary.scripted)} | _EXPECTATION_COLUMNS
    columns |= {f"metrics.{name}": partial(_counter, name) for name in run_results.record.settings.metrics}
    columns |= _GATEWAY_COLUMNS
    writer.writerow(map(_escape_formula, columns))
    for arm in run_results.arms:
        for result in (result for task in run_results.record.tasks for result in run_results.trials(arm, task.id)):
            writer.writerow(_escape_formula(column(result)) for column in columns.values())
    return text.getvalue()


def _names(result: Result, *, met: bool) -> str:
    """The names of the expectations that the trial met, or did not, as a JSON list: a name may hold any character."""
    return json.dumps([each.name for each in result.expectations if each.met == met], ensure_ascii=False)


def _counter(name: str, result: Result) -> Cell:
    return result.metrics.get(name)


def _escape_formula(cell: Cell) -> Cell:
    """The cell, with an apostrophe before any text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text
