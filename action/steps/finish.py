"""Fail the job if the run has failed. This comes last, so that a tripped gate still gets its comment and its page."""

from action.workflow import given
from armrunner.errors import UsageError

_FAILURES = {
    "1": "A gate tripped. The job's summary says which, and why.",
    "2": "armrunner refused to run. Its message is in the log above.",
    "3": "The run is incomplete, as errors remain or the budget ran out. The job's summary says which.",
}


def main() -> None:
    if (status := given("status")) != "0":
        raise UsageError(_FAILURES.get(status, f"armrunner ended with the status {status}. The log above says why."))
