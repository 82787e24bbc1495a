"""How the pass rate grows with recovery."""

from armrunner.analysis.arms import mean_of
from armrunner.analysis.results import RunResults


def passed_by_round(run_results: RunResults, arm: str) -> list[float | None]:
    """The pass rate after the first round, after the second, and so on. Every task weighs the same."""
    by_task = [run_results.scored(arm, task.id) for task in run_results.record.tasks]

    def rate(last: int) -> float | None:
        return mean_of(
            mean_of(result.first_pass or (result.passed and max(2, result.rounds) <= last) for result in results)
            for results in by_task
        )

    return [rate(last) for last in range(1, run_results.record.settings.oracle_recoveries + 2)]
