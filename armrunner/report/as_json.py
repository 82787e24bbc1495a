"""summary.json."""

import json

import msgspec

from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.report.caveats import caveats
from armrunner.report.verdict import headlines


def to_json(run_results: RunResults, summary: Summary) -> str:
    words = {"headlines": headlines(summary), "notes": caveats(summary, run_results.record)}
    figures = msgspec.to_builtins(summary)
    del figures["run"]
    return json.dumps(words | figures, indent=2) + "\n"
