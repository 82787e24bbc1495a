"""Carrying out a plan, from taking the folder to writing the summary."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress

import anyio
from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.arms.tampering import tampering_note, was_written_to
from armrunner.errors import INTERRUPTED, Announce
from armrunner.execution.backend import Backend
from armrunner.execution.executor import Executor, Progress
from armrunner.execution.interrupted import account_for_abandoned
from armrunner.execution.local import LocalBackend
from armrunner.planning.plan import Plan
from armrunner.planning.readiness import require_readiness
from armrunner.planning.resume import is_final
from armrunner.report.page.under_way import mark_as_under_way
from armrunner.report.publish import Report
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord, Stop
from armrunner.store.runs import new_run_folder, register_run
from armrunner.store.schedule import Block

_BY_THE_USER = Stop("interrupted", "It was interrupted.")
_MakeBackend = Callable[[RunFolder, RunResults, list[Block]], Backend]


def execute_plan(plan: Plan, progress: Progress) -> Report:
    with _backend_maker(plan, progress.announce) as make_backend:
        return _execute_in_folder(plan, make_backend, progress)


@contextmanager
def _backend_maker(plan: Plan, announce: Announce) -> Iterator[_MakeBackend]:
    """A function that makes the backend. An unfit machine or cluster is refused here, before the run has a folder."""
    address = plan.record.settings.cluster
    has_trials = bool(plan.record.pending_blocks(plan.done))
    if has_trials and not address:
        require_readiness(plan.record, announce)
    if not (address and has_trials):
        yield lambda folder, run_results, pending: LocalBackend(plan, folder, run_results, pending, announce)
        return
    from armrunner.execution.cluster.connection import connected

    with connected(address):  # which says so if Ray is missing
        from armrunner.execution.cluster.backend import ClusterBackend
        from armrunner.execution.cluster.driver import Driver

        driver = Driver(plan, announce)
        yield lambda folder, run_results, pending: ClusterBackend(driver, plan, folder, run_results, announce)


def _execute_in_folder(plan: Plan, make_backend: _MakeBackend, progress: Progress) -> Report:
    folder = plan.folder or new_run_folder(plan.project)
    with folder.owned(), _saying_how_to_resume(folder):
        was_on_a_cluster = plan.resumed and bool(folder.read_record().settings.cluster)
        run_results = _open(plan, folder)
        done = {key for key, result in run_results.latest.items() if is_final(result, plan.rerun)}
        pending = plan.record.pending_blocks(done)
        if plan.resumed:
            account_for_abandoned(plan, folder, run_results, pending, on_a_cluster=was_on_a_cluster)
        backend = make_backend(folder, run_results, pending)
        progress.started(run_results, sum(len(block.arms) for block in pending))
        try:
            report = _execute_and_report(plan, backend, folder, run_results, pending, progress)
        except BaseException as error:
            if not isinstance(error, Exception):  # a Ctrl-C after the trials had ended
                _report_at_once(folder, run_results)
            raise
    if not plan.is_step:
        report.append_to_step_summary()
    return report


def _execute_and_report(
    plan: Plan, backend: Backend, folder: RunFolder, run_results: RunResults, pending: list[Block], progress: Progress
) -> Report:
    if pending:
        mark_as_under_way(folder)
    # Scripts run in this process, and stdout is for the summary.
    with redirect_stdout(sys.stderr), _keeping_signal_handlers():
        stop, crashed = anyio.run(_execute, plan, backend, folder, run_results, pending, progress)
    run_results.record = replace(
        run_results.record,
        stop=stop,
        notes=_with_tampering_notes(run_results.record),
        crashed_alike=[*run_results.record.crashed_alike, *crashed],
    )
    report = Report.of(folder, run_results)
    if stop and stop.reason == "errors" and report.summary.complete:  # or it is said with the way to resume
        progress.announce(stop.detail)
    with suppress(OSError):  # a full disk has stopped the run already; the summary is still printed
        folder.write_record(run_results.record)
        report.save()
    return report


def _report_at_once(folder: RunFolder, run_results: RunResults) -> None:
    """Leave reports that are true of the results on disk. One more Ctrl-C kills the process."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(Exception):  # nothing may keep the process from ending
        record = replace(run_results.record, stop=run_results.record.stop or _BY_THE_USER)
        folder.write_record(record)
        Report.of(folder, RunResults.read(folder, record)).save_at_once()


@contextmanager
def _saying_how_to_resume(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if folder.holds_a_run:
            error.add_note(
                f"The finished trials are kept, and `armrunner --resume {folder.argument}` continues the run."
            )
        raise


def _with_tampering_notes(record: RunRecord) -> list[str]:
    notes = [tampering_note(arm.name) for arm in record.arms if arm.snapshot and was_written_to(arm.snapshot.folder)]
    return list(dict.fromkeys([*record.notes, *notes]))


def _open(plan: Plan, folder: RunFolder) -> RunResults:
    if not plan.resumed:
        folder.check_unused()
    record = replace(plan.record, stop=None)
    folder.write_tasks(list(plan.tasks.values()))
    folder.write_record(record)  # last, as it is what makes the folder a run
    if not plan.is_step:
        register_run(plan.project, folder)
    for reusable in plan.reusable:
        folder.append(reusable.copy_into(folder))
    return RunResults.read(folder, record)


async def _execute(
    plan: Plan, backend: Backend, folder: RunFolder, run_results: RunResults, pending: list[Block], progress: Progress
) -> tuple[Stop | None, list[str]]:
    executor = Executor(backend, folder, run_results, progress, is_step=plan.is_step)
    trials = anyio.CancelScope()

    async def watch_signals() -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *_hangup()) as signals:
            async for _ in signals:
                if trials.cancel_called:
                    _report_at_once(folder, run_results)
                    progress.announce(f"Resume with: armrunner --resume {folder.argument}")
                    os._exit(INTERRUPTED)  # the watchdog ends the agents
                progress.announce("Stopping. Press Ctrl-C again to stop at once.")
                trials.cancel()

    async with backend.opened(), anyio.create_task_group() as group:
        group.start_soon(watch_signals)
        with trials:
            await executor.run(pending)
        group.cancel_scope.cancel()
    stop = _BY_THE_USER if trials.cancel_called else executor.stop
    return stop, executor.crashed_alike


@contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """Restore the signal handlers afterwards.

    The event loop would leave the system's defaults, under which the next step of a bisection dies untidily.
    """
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _hangup() -> list[signal.Signals]:
    """SIGHUP, unless it is ignored: under nohup, a closed terminal must not stop the run."""
    return [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
