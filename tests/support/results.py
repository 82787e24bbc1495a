"""Runs written by hand, for testing analysis and reports without an agent."""

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.events import Usage
from armrunner.grading.scores import ExpectationResult, score_of
from armrunner.settings.schema import Settings
from armrunner.store.failures import status_of
from armrunner.store.record import RunRecord, TaskInfo
from armrunner.store.result import Result
from armrunner.tasks.task import Suite

FAILURES = {"+": None, "-": "mismatch", "E": "provider"}


def results_of(arms, names=None, detail="Why.", **settings):
    """Each arm is a word a task and a mark a repeat: + pass, - fail, E error, . not run."""
    words = {arm: marks.split() for arm, marks in arms.items()}
    first = next(iter(words.values()))
    tasks = names or [f"t-{number}" for number in range(len(first))]
    record = RunRecord(
        armrunner_version="0",
        created_at="",
        project="",
        settings=Settings(arms=list(arms), repeat=len(first[0]), **settings),
        agent_versions={"pi": "1"},
        arms=[Arm(name=arm, agent="pi", model=f"p/{number}") for number, arm in enumerate(arms)],
        suites=[Suite("suite", len(tasks))],
        tasks=[TaskInfo(task, task, "suite", "") for task in tasks],
    )
    lines = [
        Result(
            arm=arm,
            arm_version="",
            task=task,
            family=task,
            attempt=attempt,
            status=status_of(FAILURES[mark]),
            passed=mark == "+",
            first_pass=mark == "+",
            failure=FAILURES[mark],
            detail=detail,
            started_at="",
            trace="traces/x#1.jsonl",
            tokens=Usage(10, 1, 0, 0),
        )
        for arm in arms
        for task, word in zip(tasks, words[arm], strict=True)
        for attempt, mark in enumerate(word, 1)
        if mark != "."
    ]
    return RunResults(record, lines)


def graded_results(arms, subjects=(), without=None, **settings):
    """Each arm is a word a task, with / between its repeats, and in each a mark an expectation: + met, - unmet.

    A repeat may instead be C for a crash, E for an error or . for not run. `subjects` has a list for each of the
    first tasks. One that starts with `no ` is expected not to be used.
    """
    repeats = {arm: [word.split("/") for word in words.split()] for arm, words in arms.items()}
    outline = {
        arm: " ".join("".join(marks if marks in "E." else "+" for marks in task) for task in tasks)
        for arm, tasks in repeats.items()
    }
    plain = results_of(outline, **settings)
    named = dict(zip((task.id for task in plain.record.tasks), subjects, strict=False))
    tasks = [
        replace(task, prompt=f"Do {task.id}.", subjects=[s and s.removeprefix("no ") for s in named.get(task.id, [])])
        for task in plain.record.tasks
    ]
    lines = [
        _graded(line, repeats[line.arm][int(line.task[2:])][line.attempt - 1], named.get(line.task))
        for line in plain.lines
    ]
    return RunResults(replace(plain.record, tasks=tasks, declared_without=without or {}), lines)


def with_fields(run_results, fields_of):
    """The run with `fields_of(line)` laid over each line."""
    return RunResults(run_results.record, [replace(line, **fields_of(line)) for line in run_results.lines])


def _graded(line, marks, subjects):
    if marks == "E":
        return line
    expectations = [
        _expectation(number, mark == "+", subjects[number] if subjects else None)
        for number, mark in enumerate(marks)
        if mark != "C"
    ]
    failure = "crash" if marks == "C" else "unmet" if "-" in marks else None
    return replace(
        line,
        expectations=expectations,
        score=0.0 if marks == "C" else score_of(expectations),
        failure=failure,
        status=status_of(failure),
        passed=not failure,
        first_pass=not failure,
    )


def _expectation(number, met, subject):
    made = ExpectationResult(name=f"e{number}", met=met, detail=f"It {'met' if met else 'missed'} it.", kind="judge")
    if not subject:
        return made
    wanted, subject = not subject.startswith("no "), subject.removeprefix("no ")
    return replace(made, kind=subject.split()[0], subject=subject, wanted=wanted, count=int(met == wanted))
