"""What a comparison prints, from its plan to its exit status."""

import sys
from pathlib import Path

from armrunner.analysis.results import RunResults
from armrunner.cli.ending import exit_status, print_ending
from armrunner.cli.progress import TerminalProgress
from armrunner.cli.terminal import announce, can_ask, fitted, require_consent
from armrunner.errors import INTERRUPTED, UsageError
from armrunner.execution.run import execute_plan
from armrunner.planning.forecast import forecast, needs_confirmation
from armrunner.planning.plan import Plan, new_settings, plan_run
from armrunner.planning.reach import out_of_reach
from armrunner.planning.readiness import readiness
from armrunner.planning.resume import plan_resume
from armrunner.planning.tasks import choose_tasks
from armrunner.report.caveats import identical_arms
from armrunner.report.formatting import printable
from armrunner.report.templating import render
from armrunner.settings.flags import Flags
from armrunner.settings.project import Project
from armrunner.stats.power import ASSUMED_FLIP_RATE


def list_tasks(flags: Flags) -> None:
    project = Project.find(Path.cwd())
    for task_ref in choose_tasks(new_settings(project, flags), project):
        print(printable(task_ref.id))


def make_plan(flags: Flags, *, resume: bool, rerun: list[str], smoke: bool) -> Plan:
    project = Project.find(Path.cwd())
    if rerun and not resume:
        raise UsageError("--rerun names fails of an earlier run. Add --resume.")
    if resume and smoke:
        raise UsageError("--smoke starts a small run of its own. Leave out --resume.")
    if resume:
        return plan_resume(project, flags, [kind for kinds in rerun for kind in kinds.split(",")], announce)
    return plan_run(project, flags, announce, smoke=smoke)


def run_and_print(plan: Plan, *, dry_run: bool, smoke: bool, ask: bool) -> int:
    warnings = [*plan.record.notes, *identical_arms(plan.record.identical_arms()), *out_of_reach(plan.record)]
    if plan.record.no_sandbox and not plan.sandbox.isolates and plan.record.settings.sandbox == "auto":
        warnings.append(f"Warning: {plan.record.no_sandbox}")
    if dry_run:
        warnings += [] if plan.record.settings.cluster else readiness(plan.record)
        print(fitted("\n".join([_describe(plan), *map(printable, warnings)]), sys.stdout))
        return 0
    asking = ask and needs_confirmation(plan) and can_ask()
    if smoke or asking:
        print(fitted(_describe(plan), sys.stderr), file=sys.stderr)
    for warning in warnings:
        announce(warning)
    if asking:
        require_consent("Start this paid run?")
    with TerminalProgress() as progress:
        report = execute_plan(plan, progress)
    if smoke:
        for arm in report.summary.arms:
            served = ", ".join(arm.models) or "an unknown model"
            announce(f"{arm.name}: answered by {served}{' (unverified)' if arm.unverified else ''}.")
    print_ending(report)
    stop = report.summary.stop
    return INTERRUPTED if stop and stop.reason == "interrupted" else exit_status(report.summary)


def _describe(plan: Plan) -> str:
    run_results = RunResults(plan.record, [])
    return render(
        "forecast.txt",
        record=plan.record,
        forecast=forecast(plan),
        baselines=run_results.baselines,
        done=len(plan.done),
        judged=run_results.gives_verdict and bool(run_results.candidates),
        flip_rate=ASSUMED_FLIP_RATE,
    ).rstrip()
