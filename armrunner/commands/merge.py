"""Joining the shards of a run into one run."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict, replace

from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.errors import Announce, UsageError
from armrunner.execution.interrupted import account_for_abandoned
from armrunner.planning.block_conditions import with_unrecorded_limits
from armrunner.planning.plan import Plan
from armrunner.planning.validation import check_gates
from armrunner.report.publish import Report
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.flags import Flags, flag_name, with_flags
from armrunner.settings.project import Project
from armrunner.settings.shard import Shard
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Result
from armrunner.store.runs import find_run, new_run_folder, register_run

_MAY_DIFFER_BY_MACHINE = ("shard", "out", "concurrency", "retries", "budget", "ray", "readable", "reuse")
_COMPARED_BY_CONTENT = ("tasks", "sample", "all", "bench_dir", "provider_extension")
_MOST_NAMED = 10


def merge_shards(names: list[str], project: Project, flags: Flags, announce: Announce) -> Report:
    shards = _in_order([folder for name in names for folder in _folders(name, project)])
    records = [folder.read_record() for folder in shards]
    for folder, record in zip(shards[1:], records[1:], strict=True):
        if difference := next(_differences(records[0], record), None):
            raise UsageError(
                f"{shards[0].path} and {folder.path} are not shards of one run: {difference}. "
                "Run every shard with the same command, on the same files."
            )
    record = _joined(records, flags)
    check_gates(record.settings, diagnostic=record.diagnostic)
    tasks, lines = shards[0].read_tasks(), [line for folder in shards for line in _results(folder)]
    record = with_unrecorded_limits(RunResults(record, lines), tasks)
    merged = _destination(record.settings.out, shards, project)
    with merged.owned():
        for folder in shards:
            merged.copy_trials_from(folder)
        merged.write_results(lines)
        merged.write_tasks(list(tasks.values()))
        merged.write_record(record)  # last, as it is what makes the folder a run
        register_run(project, merged)
        run_results, plan = RunResults(record, lines), Plan(project, record, tasks, merged, Sandbox())
        for shard in records:
            pending = shard.pending_blocks({key for key, line in run_results.latest.items() if line.is_scored})
            account_for_abandoned(plan, merged, run_results, pending, on_a_cluster=bool(shard.settings.cluster))
            if pending:
                announce(f"Shard {shard.shard} is unfinished.")
        report = Report.of(merged, run_results)
        report.save()
    report.append_to_step_summary()
    return report


def _destination(out: str | None, shards: list[RunFolder], project: Project) -> RunFolder:
    if not out:
        return new_run_folder(project)
    merged = RunFolder(Path(out))
    if merged.holds_a_run or any(merged.path.is_relative_to(shard.path) for shard in shards):
        raise UsageError(f"{out} is, or is inside, a run's folder. Choose another --out.")
    merged.check_unused()
    return merged


def _results(folder: RunFolder) -> list[Result]:
    record, lines = folder.read_record(), folder.read_results()
    planned = {key for block in record.planned_blocks() for key in block.trials}
    fix = "Copy the shard's folder again, whole."
    for line in lines:
        if line.key not in planned:
            raise UsageError(f"{folder.path} has a result for '{line.task}' that is not shard {record.shard}'s. {fix}")
        if not (folder.path / line.trace).is_file():
            raise UsageError(f"{folder.path} has lost {line.trace}. {fix}")
    return lines


def _folders(name: str, project: Project) -> list[RunFolder]:
    """A run, or the shards in a folder, which is how a CI job's artifacts arrive."""
    path = Path(name).expanduser().resolve()
    inside = [run for run in map(RunFolder, sorted(path.glob("*"))) if run.holds_a_run and run.read_record().shard]
    return inside or [find_run(name, project)]


def _in_order(folders: list[RunFolder]) -> list[RunFolder]:
    found: dict[Shard, RunFolder] = {}
    for folder in {folder.path: folder for folder in folders}.values():
        shard = folder.read_record().shard
        if not shard:
            raise UsageError(f"{folder.path} is a whole run, not one made with --shard. Leave it out.")
        if folder.is_running:
            raise UsageError(f"Shard {shard} is still running in {folder.path}. Wait for it, or stop it.")
        if shard in found:
            raise UsageError(f"{found[shard].path} and {folder.path} are both shard {shard}. Leave one out.")
        if other := next((other for other in found if other.of != shard.of), None):
            raise UsageError(
                f"{found[other].path} is shard {other} and {folder.path} is shard {shard}. "
                "Give every shard the same N in --shard I/N."
            )
        found[shard] = folder
    total = next(iter(found)).of
    if absent := total - len(found):
        first = (Shard(number, total) for number in range(1, min(total, len(found) + _MOST_NAMED) + 1))
        missing = [str(shard) for shard in first if shard not in found][:_MOST_NAMED]
        raise UsageError(
            f"Missing: shard {', '.join(missing)}{', ...' if absent > len(missing) else ''}. "
            f"Name every shard's folder, or run what is missing, as with --shard {missing[0]}."
        )
    return [found[shard] for shard in sorted(found)]


def _differences(one: RunRecord, other: RunRecord) -> Iterator[str]:
    if one.armrunner_version != other.armrunner_version:
        yield f"armrunner is {one.armrunner_version} in one and {other.armrunner_version} in the other"
    for key, value in asdict(one.settings).items():
        if key not in (*_MAY_DIFFER_BY_MACHINE, *_COMPARED_BY_CONTENT) and value != getattr(other.settings, key):
            yield f"{flag_name(key)} is {_shown(value)} in one and {_shown(getattr(other.settings, key))} in the other"
    for ours, theirs in zip(one.arms, other.arms, strict=True):
        if _tree(ours) != _tree(theirs):
            yield f"the arm '{ours.name}' is {ours.version} in one and {theirs.version} in the other"
        if _identity_without_folders(ours) != _identity_without_folders(theirs):
            yield f"the arm '{ours.name}' differs in its configuration, script, agent or model"
    for agent, version in one.agent_versions.items():
        if version != other.agent_versions[agent]:
            yield f"{agent} is {version} in one and {other.agent_versions[agent]} in the other"
    if one.judge and other.judge and not one.judge.rules_like(other.judge):
        yield "the judge's agent has another version, or its model another context"
    yield from _task_differences(one, other)


def _task_differences(one: RunRecord, other: RunRecord) -> Iterator[str]:
    hashes, other_hashes = ({task.id: task.hash for task in record.tasks} for record in (one, other))
    for task in hashes | other_hashes:
        if hashes.get(task) != other_hashes.get(task):
            yield f"the task '{task}' {'differs' if task in hashes and task in other_hashes else 'is in only one'}"
    if list(hashes) != list(other_hashes):  # the order settles their file names
        yield "the tasks are named in another order"


def _shown(value: object) -> str:
    text = ",".join(value) if isinstance(value, list) else value
    return "not set" if text in (None, "") else str(text)


def _tree(arm: Arm) -> str | None:
    return arm.snapshot.tree if arm.snapshot else None


def _identity_without_folders(arm: Arm) -> str:
    """The arm's identity without its folders, as each machine may have the checkout in another."""
    provider = replace(arm.provider, extension=[Path(path).name for path in arm.provider.extension])
    return replace(arm, snapshot=None, provider=provider).identity()


def _joined(records: list[RunRecord], flags: Flags) -> RunRecord:
    budgets = [record.settings.budget for record in records]
    settings = replace(
        records[0].settings,
        shard=None,
        out=None,
        budget=None if None in budgets else sum(filter(None, budgets)),
        reuse=next(filter(None, (record.settings.reuse for record in records)), None),
    )
    return replace(
        records[0],
        settings=with_flags(settings, flags),
        created_at=min(record.created_at for record in records),
        no_sandbox=next(filter(None, (record.no_sandbox for record in records)), None),
        notes=list(dict.fromkeys(note for record in records for note in record.notes)),
        extended=any(record.extended for record in records),
        kept_limits=[kept for record in records for kept in record.kept_limits],
        uneven=[block for record in records for block in record.uneven],
        uneven_load=[block for record in records for block in record.uneven_load],
        crashed_alike=[trace for record in records for trace in record.crashed_alike],
        stop=next(filter(None, (record.stop for record in records)), None),
    )
