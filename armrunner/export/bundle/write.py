"""Writing a run as a bundle."""

import hashlib
from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from armrunner.analysis.comparisons import compare_arms
from armrunner.analysis.doubtful_blocks import doubts_about
from armrunner.analysis.results import RunResults
from armrunner.analysis.trace_insights import failure_kind
from armrunner.errors import UsageError
from armrunner.export.bundle import layout
from armrunner.export.bundle.arms import configuration_of, profile_of, row_of
from armrunner.export.bundle.expectations import PublicNames
from armrunner.export.bundle.rounds import rounds_of
from armrunner.export.bundle.tools import public_name
from armrunner.export.destination import new_folder
from armrunner.store.folder import RunFolder
from armrunner.store.record import Loadout, RunRecord
from armrunner.store.result import BYPASSED, Key, Result
from armrunner.tasks.catalog import SUITES
from armrunner.tasks.task import Suite


def write_bundle(folder: RunFolder, out: Path) -> int:
    """Write the bundle, and return its number of trials."""
    run_results = RunResults.read(folder)
    record = run_results.record
    if not run_results.lines:
        raise UsageError(f"{folder.path} has no trials yet. Run some with: armrunner --resume {folder.argument}")
    ids = {key: f"trial-{number}" for number, key in enumerate(run_results.latest, 1)}
    hashes = {task.id: task.hash for task in record.tasks}
    rounds = [
        each for key, result in run_results.latest.items() for each in rounds_of(ids[key], result, record, folder)
    ]
    tables: dict[str, list[layout.Row]] = {
        layout.CONFIGURATIONS: [configuration_of(arm, record) for arm in record.arms],
        layout.PROFILES: [profile_of(arm, record) for arm in record.arms],
        layout.TRIALS: [
            _trial(ids[key], result, hashes[result.task], record) for key, result in run_results.latest.items()
        ],
        layout.ROUNDS: [row for row, _ in rounds],
        layout.TOOL_CALLS: [call for _, calls in rounds for call in calls],
    }
    files = {name: msgspec.json.Encoder().encode_lines(rows) for name, rows in tables.items()}
    files[layout.SUPPLEMENT] = msgspec.json.encode(_supplement(run_results, ids)) + b"\n"
    settings = record.settings
    manifest = layout.Manifest(
        schema_version=layout.SCHEMA_VERSION,
        run_id=fingerprint(files[layout.SUPPLEMENT]).sha256[:16],
        contract=f"armrunner-{record.armrunner_version}",
        task_set_sha256=fingerprint(msgspec.json.encode(hashes, order="sorted")).sha256,
        verifier_sha256=None,
        policy=layout.Policy(settings.oracle_recoveries, 0, settings.concurrency, round(settings.timeout * 1000)),
        counts={
            name.removesuffix(".jsonl").replace("tool-calls", "toolCalls"): len(rows) for name, rows in tables.items()
        },
        completeness=_completeness([row for row, _ in rounds]),
        files={name: fingerprint(data) for name, data in files.items()},
    )
    files[layout.MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    with new_folder(out) as draft:
        for name, data in files.items():
            (draft / name).write_bytes(data)
    return len(ids)


def fingerprint(data: bytes) -> layout.Fingerprint:
    return layout.Fingerprint(len(data), hashlib.sha256(data).hexdigest())


def _trial(trial_id: str, result: Result, task_hash: str, record: RunRecord) -> layout.TrialRow:
    return layout.TrialRow(
        trial_id=trial_id,
        task_id=result.task,
        profile_id=result.arm,
        model_id=record.arm(result.arm).model,
        harness_id=result.arm,
        fixture_sha256=task_hash,
        first_exact_passed=result.first_pass,
        final_exact_passed=result.passed,
        rounds=result.rounds,
        infrastructure_failure=None if result.is_scored else "runner-error",
    )


def _completeness(rounds: list[layout.RoundRow]) -> layout.Completeness:
    unknown = sum(row.difference == "unknown" for row in rounds)
    unobserved = sum(not row.tool_calls_observed for row in rounds)
    return layout.Completeness(
        "partial" if unknown else "complete", unknown, "partial" if unobserved else "complete", unobserved
    )


def _supplement(run_results: RunResults, ids: dict[Key, str]) -> layout.Supplement:
    record, settings = run_results.record, run_results.record.settings
    names = PublicNames(record)
    digests = dict.fromkeys(line.requests_digest for line in run_results.lines if line.requests_digest)
    requests: dict[str | None, int] = {digest: number for number, digest in enumerate(digests, 1)}
    # Any other suite is named by its path.
    suites = {
        suite.name: suite if suite.name in SUITES else Suite(f"suite-{number}", suite.size)
        for number, suite in enumerate(record.suites, 1)
    }
    return layout.Supplement(
        created_at=record.created_at,
        baseline=run_results.baseline,
        repeat=settings.repeat,
        seed=settings.seed,
        metric=settings.metric,
        early_stop=settings.early_stop,
        fail_on=settings.fail_on,
        diagnostic=record.diagnostic,
        extended=record.extended or doubts_about(run_results, compare_arms(run_results)).decisive,
        settled_without=record.settled_without,
        sandboxed=record.no_sandbox is None,
        replayed=any(line.replay for line in run_results.lines),
        withheld_notes=len(record.notes),
        stop=record.stop.reason if record.stop else None,
        suites=[replace(suites[suite.name], size=suite.size) for suite in record.suites],
        tasks=[replace(names.task(task), suite=suites[task.suite].name) for task in record.tasks],
        arms=[row_of(arm, record) for arm in record.arms],
        tries=[
            replace(
                _try(ids[line.key], line, record.preflight.get(line.arm), names),
                requests=requests.get(line.requests_digest),
            )
            for line in run_results.lines
        ],
        scope=settings.scope,
        counters={name: counter.better for name, counter in settings.metrics.items()},
        declared_without=names.declared_without(),
        models=record.listed_models or msgspec.UNSET,
    )


def _try(trial_id: str, line: Result, loadout: Loadout | None, names: PublicNames) -> layout.Try:
    def public(counts: dict[str, int]) -> dict[str, int]:
        return dict(Counter(public_name(name, loadout) for name in Counter(counts).elements()))

    figures = msgspec.convert(line, layout.Figures, from_attributes=True)
    return layout.Try(
        trial_id,
        figures,
        public(line.tool_calls),
        public(line.tool_errors),
        bool(line.reused_from),
        bool(line.peeked),
        names.expectations(line),
        [each.turn for each in line.round_details],
        failure_kind(line) if line.failure == "mismatch" else None,
        direct=None if not line.direct else "bypassed" if line.direct == BYPASSED else "otherwise",
    )
