"""Measure armrunner's statistics on simulated runs whose truth is known.

Prints Markdown tables, and exits 1 if a figure misses its target. docs/statistics.md explains the model.
"""

import argparse
import sys

from scripts.simulation.metrics import COST, COUNTER, JUDGED_SCORE, PASS, SCORE
from scripts.simulation.passes_and_spending import (
    early_stop,
    pass_rates,
    planning,
    rare_events,
    spending,
    spending_early_stop,
)
from scripts.simulation.scopes import Case, any_tasks, these_tasks
from scripts.simulation.several_models import three_models
from scripts.simulation.tables import Simulation

SIZES = {"42 x 1": (42, 1), "42 x 3": (42, 3), "226 x 1": (226, 1), "226 x 3": (226, 3)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000, help="runs a column in the first table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="print only the tables with this in their title")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    simulation = Simulation(options.seed, options.runs, options.only)
    sizes = {name: (tasks, [repeats]) for name, (tasks, repeats) in SIZES.items()}
    simulation.table("Pass rates", pass_rates, {**sizes, "42 x 1 to 3": (42, [1, 2, 3])})
    gaps = {f"{points} points": points / 100 for points in (10, 20, 30)}
    simulation.table("Early stop on a true gap", early_stop, gaps, share=0.5)
    simulation.table("Spending", spending, SIZES, share=0.75)
    savings = {f"{percent}% less": percent / 100 for percent in (10, 25, 50)}
    simulation.table("Early stop on a true saving", spending_early_stop, savings, share=0.05)
    simulation.table("Planning", planning, SIZES, share=0.25)
    simulation.table("Rare events", rare_events, SIZES, share=0.25)
    cases = [
        Case(metric, *size)
        for metric in (SCORE, JUDGED_SCORE, COUNTER)
        for size in ((8, 3), (42, 1), (42, 3), (226, 1))
    ]
    simulation.table("Scope any", any_tasks, {case.name: case for case in cases}, share=0.75, sideways=True)
    cases = [
        Case(metric, tasks, repeats, errors)
        for metric in (PASS, SCORE, JUDGED_SCORE, COUNTER, COST)
        for tasks, repeats, errors in ((4, 10, False), (4, 10, True), (40, 3, False))
    ]
    simulation.table("Scope these", these_tasks, {case.name: case for case in cases}, share=0.75, sideways=True)
    cases = [Case(metric, 42, 3) for metric in (PASS, SCORE, COUNTER, COST)]
    simulation.table("Three models", three_models, {case.name: case for case in cases}, share=0.5, sideways=True)
    print(f"Targets missed: {simulation.missed}")
    return 1 if simulation.missed else 0


if __name__ == "__main__":
    sys.exit(main())
