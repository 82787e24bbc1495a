"""`regrade --judge OTHER`: how far a second judge agrees with a run's own. The run's grades stay as they are."""

from typing import NamedTuple

from armrunner.analysis.arms import Spent
from armrunner.analysis.comparisons import compare_arms
from armrunner.analysis.judge_summary import spent_on
from armrunner.analysis.results import RunResults
from armrunner.commands.offline_grader import offline_grader
from armrunner.commands.regrade.judging import judged, with_judge
from armrunner.commands.regrade.run import read_run
from armrunner.commands.regrade.trial import TrialRegrader
from armrunner.errors import Announce, UsageError
from armrunner.grading.scores import ExpectationResult
from armrunner.settings.flags import Flags
from armrunner.settings.project import Project
from armrunner.stats.agreement import Agreement
from armrunner.store.folder import RunFolder
from armrunner.store.judging import Answer, JudgeFiles
from armrunner.store.result import Result


class Rulings(NamedTuple):
    """Both judges' rulings on one statement about one trial."""

    trial: Result
    first: ExpectationResult
    second: ExpectationResult


class Verdicts(NamedTuple):
    arm: str
    baseline: str
    first: str | None
    second: str | None


class SecondOpinion(NamedTuple):
    first: str
    second: str
    overall: Agreement
    by_arm: dict[str, Agreement]
    disputed: list[Rulings]
    undecided: int
    """The trials that the first judge decided, and the second did not."""
    verdicts: list[Verdicts]
    spent: Spent


def second_opinion(folder: RunFolder, flags: Flags, project: Project, announce: Announce) -> SecondOpinion:
    with folder.owned():
        record, lines, project = read_run(folder, project)
        ours, tasks = RunResults(record, lines), folder.read_tasks()
        other = with_judge(record, flags, tasks, project)
        assert record.judge and other.judge
        if other.judge.name == record.judge.name:
            raise UsageError(f"{other.judge.name} is this run's own judge. Name another, or leave out --judge.")
        trials = [result for result in ours.latest.values() if result.has_rulings]
        if not trials:
            raise UsageError("The run's own judge has decided no trial. To put this one in its place, add --adopt.")
        before = _answers(trials, folder)
        with offline_grader(project, record.settings, tasks, announce, other.judge) as grader:
            regraders = {name: TrialRegrader(task, task, folder, other, grader, True) for name, task in tasks.items()}
            graded = [regraders[trial.task].regraded(trial) for trial in trials]
        seconds = {result.trace: result for result in judged(graded, folder, other, project, announce)}
        new = [answer for old, now in zip(before, _answers(trials, folder), strict=True) for answer in now[len(old) :]]
    decided = [each for each in trials if seconds[each.trace].has_rulings and not seconds[each.trace].not_regraded]
    rulings = [both for trial in decided for both in _side_by_side(trial, seconds[trial.trace])]
    theirs = RunResults(record, [seconds.get(line.trace, line) for line in lines])
    verdicts = {each.arm: each.overall_verdict for each in compare_arms(theirs)}
    return SecondOpinion(
        first=record.judge.name,
        second=other.judge.name,
        overall=_agreement(rulings),
        by_arm={arm: _agreement([each for each in rulings if each.trial.arm == arm]) for arm in ours.arms},
        disputed=[each for each in rulings if each.first.met != each.second.met],
        undecided=len(trials) - len(decided),
        verdicts=[
            Verdicts(each.arm, each.baseline, each.overall_verdict, verdicts[each.arm]) for each in compare_arms(ours)
        ],
        spent=spent_on(answer.spend for answer in new),
    )


def _answers(trials: list[Result], folder: RunFolder) -> list[list[Answer]]:
    return [JudgeFiles.of(folder.path, trial.trace).answers() for trial in trials]


def _side_by_side(trial: Result, again: Result) -> list[Rulings]:
    others = {each.name: each for each in again.expectations if each.kind == "judge"}
    return [Rulings(trial, each, others[each.name]) for each in trial.expectations if each.name in others]


def _agreement(rulings: list[Rulings]) -> Agreement:
    return Agreement.of([(each.first.met, each.second.met) for each in rulings])
