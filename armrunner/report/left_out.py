"""What the comparisons leave out by design, and why. Sentences are Markdown."""

from collections.abc import Iterator

from armrunner.analysis.left_out import has_nothing_left
from armrunner.analysis.summary import Summary
from armrunner.report.formatting import code, listed, plural
from armrunner.store.record import RunRecord


def left_out_by_design(summary: Summary, record: RunRecord) -> Iterator[str]:
    for arm, subjects in record.declared_without.items():
        if subjects and summary.comparisons:
            gone = [each for each in record.tasks if has_nothing_left(each, frozenset(subjects))]
            tasks = (
                f" That leaves nothing of {plural(len(gone), 'task')}: {listed(t.id for t in gone)}." if gone else ""
            )
            yield (
                f"{code(arm)} is declared without {listed(subjects)}, so its results there follow from how it is set "
                f"up. Those expectations are shown, but left out on both sides of any comparison with it.{tasks}"
            )
    for arm, skills in record.lost_skills.items():
        yield f"{code(arm)} has no skill called {listed(skills)}, so it fails every expectation about that name."


def ended_early(record: RunRecord) -> Iterator[str]:
    if stopping := sum(task.stops_early for task in record.tasks):
        yield (
            f"With a `stop_after`, {plural(stopping, 'task')} may end before the agent is done. Those trials count "
            "toward passes, scores and the money spent, but not toward means or comparisons of spending and counters."
        )
