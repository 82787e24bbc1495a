"""Finishing a trial's grade with its judge's rulings: within the trial, on a resume, and in `regrade`."""

from collections.abc import Callable

import anyio
from msgspec.structs import replace

from armrunner.grading.evidence import Finding
from armrunner.grading.grade import Grade, with_expectations
from armrunner.grading.judge import finding_of
from armrunner.settings.schema import Settings
from armrunner.store.failures import rules_for
from armrunner.store.judging import JudgeFiles, Unjudged
from armrunner.store.result import Result
from armrunner.tasks.task import Task
from armrunner.trial.exit_cause import Fault
from armrunner.trial.graded_outcome import Outcome
from armrunner.trial.judge import Judge, UndecidedError

_LOST = "The run folder has lost what the judge was to be asked. `armrunner regrade RUN` makes it anew."
_NO_RECOVERY = "No recovery round followed, as the judge answered only later."


def with_only_expectations(task: Task) -> Task:
    """The task with only what a grade's `expectations` are made from."""
    return Task(id=task.id, family=task.family, prompt="", compare=task.compare, expect=task.expect)


async def put_to_judge(unjudged: Unjudged, judge: Judge, files: JudgeFiles) -> Unjudged:
    """Ask the open questions in turn, up to the first that gets no ruling."""

    async def decided(graded: Grade) -> Grade:
        findings = dict(graded.findings)
        for name, question in graded.open_questions.items():
            try:
                findings[name] = finding_of(await judge.decide(question, unjudged.result.block, files), question)
            except UndecidedError as error:
                findings[name] = Finding(str(error), error="grader", question=question)
                break
        return with_expectations(unjudged.task, replace(graded, findings=findings))

    first = unjudged.first and await decided(unjudged.first)
    is_needed = not first or rules_for(first.failure).recoverable
    return replace(unjudged, first=first, final=await decided(unjudged.final) if is_needed else unjudged.final)


def outcome_of(unjudged: Unjudged) -> Outcome:
    """How the last round ended, by the rulings so far."""
    if unjudged.if_wrong and rules_for(unjudged.final.failure).wrong_work:
        cause = Fault(*unjudged.if_wrong)
        return Outcome(cause, unjudged.final if cause.kind == "timeout" else None)
    return Outcome(grade=unjudged.final)


def result_of(unjudged: Unjudged, files: JudgeFiles) -> Result:
    """The trial's result with these grades. It is the error `grader` for as long as a question is open."""
    result, outcome = unjudged.result, outcome_of(unjudged)
    rounds = list(result.round_details)
    rounds[-1] = replace(rounds[-1], **outcome.round_fields())
    if first := unjudged.first:
        index = len(rounds) - len(result.graded_rounds)
        rounds[index] = replace(rounds[index], **Outcome(grade=first).round_fields())
        if not rules_for(first.failure).recoverable:  # by these graders, the trial would have ended there
            outcome = Outcome(grade=first)
    fields = outcome.result_fields(rounds)
    fields["first_pass"] &= not result.recovery_cut_off
    return replace(result, judge=files.spend() or result.judge, **fields)


async def judge_again(
    result: Result, judge: Judge, files: JudgeFiles, settings: Settings, on_cancel: Callable[[Result], object]
) -> Result:
    """Finish a trial that has been waiting for its judge, without its agent."""
    if not (kept := files.read_unjudged()):
        return replace(result, detail=_LOST)
    try:
        unjudged = await put_to_judge(replace(kept, result=result), judge, files)
    except anyio.get_cancelled_exc_class():
        on_cancel(replace(result, judge=files.spend()))
        raise
    judged = result_of(unjudged, files)
    had_rounds_left = len(judged.graded_rounds) <= settings.oracle_recoveries and not judged.stops_early
    if had_rounds_left and rules_for(judged.failure).recoverable:
        return replace(judged, detail=f"{judged.detail} {_NO_RECOVERY}")
    return judged
