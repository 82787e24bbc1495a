"""Verifying a bundle, and reading it back as far as a report needs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import asdict, replace

from armrunner.analysis.judge_summary import spent_on
from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm, Script, Snapshot
from armrunner.errors import UsageError
from armrunner.events import Usage
from armrunner.export.bundle import layout
from armrunner.export.bundle.write import fingerprint
from armrunner.report.formatting import spending
from armrunner.settings.expectations import Counter
from armrunner.settings.models import name_without
from armrunner.settings.schema import Settings
from armrunner.store.failures import status_of
from armrunner.store.record import RunRecord, Stop
from armrunner.store.result import BYPASSED, WITHHELD, Result, Round

T = TypeVar("T")

_FIX = "Fetch the bundle again, or export it anew."
_DIRECT = {"bypassed": BYPASSED, "otherwise": "the run was set up without it or the credential did not allow it"}


def is_bundle(path: Path) -> bool:
    return (path / layout.MANIFEST).is_file() and not (path / "run.json").exists()


def read_bundle(path: Path) -> RunResults:
    try:
        manifest = msgspec.json.decode((path / layout.MANIFEST).read_bytes(), type=layout.Manifest)
        files = _verified(path, manifest)
        supplement = msgspec.json.decode(files[layout.SUPPLEMENT], type=layout.Supplement)
        if manifest.schema_version != layout.SCHEMA_VERSION or supplement.schema > 1:
            raise UsageError(f"{path} was written by a later armrunner. Upgrade to open it.")
        record = _record(manifest, supplement, _rows(files[layout.PROFILES], layout.Profile))
        return RunResults(record, list(_results(files, supplement, record)))
    except (ValueError, LookupError, StopIteration) as error:
        raise UsageError(f"{path} is no bundle that armrunner wrote, or is damaged: {error}. {_FIX}") from error


def _verified(path: Path, manifest: layout.Manifest) -> dict[str, bytes]:
    if layout.SUPPLEMENT not in manifest.files:
        raise UsageError(f"{path} has no {layout.SUPPLEMENT}. Only bundles from `armrunner export` can be read.")
    files = {}
    for name in layout.FILES:
        if not (path / name).is_file():
            raise UsageError(f"{path / name} is missing. {_FIX}")
        files[name] = (path / name).read_bytes()
        if fingerprint(files[name]) != manifest.files.get(name):
            raise UsageError(f"{path / name} does not match its hash in {layout.MANIFEST}. {_FIX}")
    return files


def _rows(data: bytes, shape: type[T]) -> list[T]:
    return msgspec.json.Decoder(shape).decode_lines(data)


def _record(manifest: layout.Manifest, run: layout.Supplement, profiles: list[layout.Profile]) -> RunRecord:
    by_name = {profile.profile_id: profile for profile in profiles}
    arms = [_told_apart(_arm(row, by_name[row.profile]), by_name[row.profile], profiles) for row in run.arms]
    names, models = [arm.profile for arm in run.arms], run.models or []
    if models:
        names = [name_without(models[0], name) for name in names[: len(names) // len(models)]]
    settings = Settings(
        arms=names,
        model=",".join(models) or None,
        baseline=names[names.index(run.baseline)],  # raises for a name that is no arm's
        thinking=profiles[0].thinking,
        repeat=run.repeat,
        seed=run.seed,
        metric=run.metric,
        metrics={name: Counter(command=WITHHELD, better=better) for name, better in run.counters.items()},
        scope=run.scope,
        early_stop=run.early_stop,
        fail_on=run.fail_on,
        oracle_recoveries=manifest.policy.oracle_recoveries,
        reuse=WITHHELD if any(each.reused for each in run.tries) else None,
    )
    notes = ["This is a bundle, whose files match their hashes. It holds no traces and no details of the fails."]
    notes += ["The decisions were replayed from an earlier run."] if run.replayed else []
    notes += [f"Notes on the run that the bundle leaves out: {run.withheld_notes}."] if run.withheld_notes else []
    if judge := [each.figures.judge for each in run.tries if each.figures.judge]:
        notes.append(f"A judge decided the expectations in prose. Spent on it, besides: {spending(spent_on(judge))}.")
    return RunRecord(
        armrunner_version=profiles[0].adapter_version,
        created_at=run.created_at,
        project="",
        settings=settings,
        agent_versions={arm.cli: by_name[arm.name].agent_version for arm in arms},
        arms=arms,
        suites=run.suites,
        tasks=run.tasks,
        preflight={arm.profile: arm.loadout for arm in run.arms if arm.loadout},
        declared_without=run.declared_without,
        no_sandbox=None if run.sandboxed else "There was no sandbox, so agents could have read the expected files.",
        notes=notes,
        diagnostic=run.diagnostic,
        extended=run.extended,
        settled_without=run.settled_without,
        stop=run.stop and Stop(run.stop, f"It stopped: {run.stop}."),
    )


def _told_apart(arm: Arm, profile: layout.Profile, profiles: list[layout.Profile]) -> Arm:
    """The arm with a level of thinking and a program of its own, where the first arm's differ."""
    first = next(each for each in profiles if each.agent_family == profile.agent_family)
    thinking = None if profile.thinking == profiles[0].thinking else profile.thinking
    program = None if profile.agent_version == first.agent_version else f"the program of {arm.name}"
    return replace(arm, thinking=thinking, program=program)


def _arm(row: layout.ArmRow, profile: layout.Profile) -> Arm:
    snapshot = row.origin and Snapshot(
        source=row.origin,
        version=profile.harness_version,
        commit=profile.source_commit,
        tree="",
        key="",
        likeness="",
        root="",
    )
    # The configuration is not published, so a stand-in script carries which arms were identical.
    script = Script("", row.twin_of)
    return Arm(name=row.profile, agent=profile.agent_family, model=profile.model, snapshot=snapshot, script=script)


def _results(files: dict[str, bytes], run: layout.Supplement, record: RunRecord) -> Iterator[Result]:
    trials = {row.trial_id: row for row in _rows(files[layout.TRIALS], layout.TrialRow)}
    rounds = defaultdict(list)
    for row in _rows(files[layout.ROUNDS], layout.RoundRow):
        rounds[row.trial_id].append(_round(row))
    families = {task.id: task.family for task in run.tasks}
    versions = {arm.name: arm.version for arm in record.arms}
    last = {each.trial: each for each in run.tries}
    for each in run.tries:
        trial, status = trials[each.trial], status_of(each.figures.failure)
        result = Result(
            **asdict(each.figures),
            arm=trial.profile_id,
            arm_version=versions[trial.profile_id],
            task=trial.task_id,
            family=families[trial.task_id],
            status=status,
            passed=status == "pass",
            detail=f"{each.mismatch}: {WITHHELD}" if each.mismatch else WITHHELD,
            expectations=each.expectations,
            started_at="",
            tool_calls=each.tool_calls,
            tool_errors=each.tool_errors,
            peeked=[WITHHELD] if each.peeked else [],
            reused_from=WITHHELD if each.reused else None,
            requests_digest=str(each.requests) if each.requests else None,
            direct=each.direct and _DIRECT[each.direct],
            trace=layout.ROUNDS,  # the nearest thing to one, for a report to link to
        )
        if each is not last[each.trial]:
            yield result
        elif result.passed != trial.final_exact_passed:
            raise ValueError(f"{layout.TRIALS} and {layout.SUPPLEMENT} disagree on {each.trial}")
        else:
            played = [
                replace(one, turn=turn)
                for one, turn in zip(rounds[each.trial], chain(each.turns, repeat(1)), strict=False)
            ]
            yield replace(result, first_pass=trial.first_exact_passed, rounds=trial.rounds, round_details=played)


def _round(row: layout.RoundRow) -> Round:
    failure = "timeout" if row.timed_out else "provider" if row.provider_failure else "mismatch"
    return Round(
        failure=None if row.exact_passed else failure,
        eof_pass=row.normalized_passed,
        seconds=row.seconds,
        exit_code=row.exit_code,
        model_calls=row.model_round_count or 0,
        tool_calls=row.tool_call_count or 0,
        tool_errors=row.failed_tool_calls or 0,
        tokens=Usage(row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens),
        cost=row.cost_usd,
    )
