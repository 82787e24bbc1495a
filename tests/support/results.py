"""Runs written by hand, for testing analysis and reports without an agent."""

from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.events import Usage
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
