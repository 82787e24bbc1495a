"""Verdicts from each task's totals, which are shorter to write than its blocks."""

from armrunner.stats import verdict
from armrunner.stats.verdict import Method, Observed


def judge(candidates, **options):
    """From each candidate's list of `Pair`s."""
    tasks = [
        [[(n < pair.candidate, n < pair.baseline) for n in range(pair.repeats)] for pair in pairs]
        for pairs in candidates
    ]
    return verdict.judge([_observed(each) for each in tasks], Method("share"), **options)


def judge_spending(candidates, **options):
    """From each candidate's list of (candidate, baseline)."""
    observed = [_observed([[amounts] for amounts in each]) for each in candidates]
    return verdict.judge(observed, Method("spending", less_is_better=True), **options)


def _observed(tasks):
    return Observed(tasks, looks=[blocks[:1] for blocks in tasks if blocks])
