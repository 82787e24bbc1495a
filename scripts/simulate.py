"""Measure armrunner's statistics on simulated runs whose truth is known.

Prints Markdown tables, and exits 1 if a figure misses its target. docs/simulations.md explains the model.
"""

import argparse
import sys

from scripts.simulation.coupling import Coupled, coupled_planning, coupled_spending, coupled_verdicts
from scripts.simulation.losses import Loss, gate_on_a_loss
from scripts.simulation.metrics import COST, COUNTER, JUDGED_SCORE, PASS, SCORE
from scripts.simulation.paid_tokens import tokens_for_a_gain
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
    coupled_tables(simulation)
    print(f"Targets missed: {simulation.missed}")
    return 1 if simulation.missed else 0


def coupled_tables(simulation: Simulation) -> None:
    cases = [
        Coupled(42, 3, 0.1),
        Coupled(42, 3, 0.3, drifted=True),
        Coupled(226, 1, 0.1),
        Coupled(226, 1, 0.3),
        Coupled(226, 1, 0.3, drifted=True),
        Coupled(226, 3, 0.3, drifted=True, by_task=True),
        Coupled(226, 1, 1.0, drifted=True),
        Coupled(10, 20, 0.3, drifted=True, these=True),
    ]
    simulation.table("Coupled verdicts", coupled_verdicts, {each.name: each for each in cases}, 0.5, sideways=True)
    # An N just past a bound that a run can give is the hardest: 7.5 for 42 tasks with no loss, 3.6 for 226 with three.
    losses = [
        Loss("Tasks break", 42, 3, 5, coupled=False),
        Loss("Tasks break", 42, 3, 7.5),
        Loss("Tasks break", 42, 3, 7.5, coupled=False),
        Loss("Tasks break", 226, 1, 3.6),
        Loss("Trials break", 10, 20, 5, these=True),
        Loss("Spread", 42, 3, 10),
        Loss("Spread", 226, 1, 5),
    ]
    simulation.table("Coupled gates", gate_on_a_loss, {each.name: each for each in losses}, 0.5, sideways=True)
    cases = [Coupled(tasks, 1, reach) for tasks in (42, 226) for reach in (0.1, 0.3)]
    simulation.table("Coupled spending", coupled_spending, {each.name: each for each in cases}, share=0.5)
    cases = [Coupled(226, k, reach, by_task=k > 1) for k in (1, 3) for reach in (0.1, 0.3)]
    simulation.table("Coupled planning", coupled_planning, {each.name: each for each in cases}, share=0.25)
    reaches = {f"{reach:.0%} reach": reach for reach in (0.1, 0.3, 1.0)}
    simulation.table("Coupled tokens", tokens_for_a_gain, reaches, share=0.25)


if __name__ == "__main__":
    sys.exit(main())
