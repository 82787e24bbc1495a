"""The search on a real commit graph, with simulated trials."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from armrunner.commands.bisect.evidence import Outcomes
from armrunner.commands.bisect.history import History
from armrunner.commands.bisect.search import Search
from armrunner.git.command import Git
from tests.support.repo import Repo

MOST_STEPS = 40


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("history"))
    good = repo.commit()

    def grow(tip, count, name):
        for _ in range(count):
            tip = repo.git("commit-tree", "HEAD^{tree}", "-p", tip, "-m", name)
        return tip

    fork = grow(good, 14, "main")
    parents = ["-p", grow(fork, 12, "main"), "-p", grow(fork, 8, "side")]
    return History(Git(repo.path), good, grow(repo.git("commit-tree", "HEAD^{tree}", *parents, "-m", "m"), 15, "main"))


def simulate(history, bugs, rates=(1, 0), unloadable=(), seed=0):
    """`bugs` gives each task's commit. Returns the answer, or None, and the number of steps."""
    exact, chance, outcomes = rates == (1, 0), random.Random(seed), Outcomes()

    def step(commit, tasks):
        for task in tasks * (1 if exact else 5):
            passed = chance.random() < rates[history.holds(commit, bugs[task])]
            outcomes.add(commit, [SimpleNamespace(task=task, passed=passed, is_scored=True)])

    step(history.good, list(bugs))
    step(history.bad, list(bugs))
    search = Search(history, outcomes, list(bugs), exact=exact, confidence=0.95)
    for steps in range(2, MOST_STEPS + 1):
        if not (commit := search.next_commit()):
            return search.lead(), steps
        if commit in unloadable:
            search.skipped[commit] = "It does not load."
        else:
            step(commit, search.tasks)
    return None, MOST_STEPS


@pytest.mark.full
def test_wherever_the_bug_and_the_unloadable_commit_are_10_steps_do(history):
    counts = []
    for bug in history.commits:
        for unloadable in history.commits[:-1]:
            lead, steps = simulate(history, {"a": bug}, unloadable=[unloadable])

            counts.append(steps)
            assert bug in lead.commits and lead.chance == pytest.approx(1)
            assert lead.commits == [bug] or unloadable in lead.commits
    print(f"steps: {sorted(Counter(counts).items())}")

    assert max(counts) <= 10


def test_a_stretch_that_does_not_load_is_not_walked_through(history):
    lead, steps = simulate(history, {"a": history.commits[45]}, unloadable=history.commits[5:40])

    assert lead.commits == [history.commits[45]] and steps <= 14


def test_tasks_with_different_bugs_give_one_of_them_and_no_compromise(history):
    bugs = {"a": history.commits[8], "b": history.commits[42]}

    leads = [simulate(history, bugs, (0.95, 0.05), seed=seed)[0] for seed in range(10)]

    assert sum(lead.commits == [bugs[lead.task]] for lead in leads) >= 9


@pytest.mark.full
@pytest.mark.parametrize(("rates", "least_answered"), [((0.95, 0.05), 195), ((0.9, 0.3), 160), ((0.8, 0.5), 10)])
def test_an_answer_that_is_95_percent_sure_is_right_about_that_often(history, rates, least_answered):
    bugs = history.commits * 4
    ends = [(bug, *simulate(history, {"a": bug}, rates, seed=seed)) for seed, bug in enumerate(bugs)]
    answers = [(lead.commits == [bug], steps) for bug, lead, steps in ends if lead]
    right, steps = sum(is_right for is_right, _ in answers), sorted(steps for _, steps in answers)
    print(f"{rates}: {len(answers)} of {len(bugs)} answered, {right} right, median {steps[len(steps) // 2]} steps")

    assert len(answers) >= least_answered and right >= 0.9 * len(answers)


@pytest.mark.full
def test_luck_alone_is_seldom_blamed_on_a_commit(history):
    blamed = sum(bool(simulate(history, {"a": history.bad}, (0.6, 0.6), seed=seed)[0]) for seed in range(200))
    print(f"no change: {blamed} of 200 answered")

    assert blamed <= 4
