"""Packing, on the driver, what the workers need."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

import ray
from msgspec.structs import replace

from armrunner.arms.arm import Arm
from armrunner.arms.snapshots import pack_snapshot
from armrunner.errors import Announce, UsageError
from armrunner.execution.cluster.messages import CONFIG, START, TASK, ObjectRefs, WorkerConfig, encode
from armrunner.files.tree import Entry
from armrunner.planning.plan import Plan
from armrunner.providers.secrets import secrets_in
from armrunner.tasks.repository import pack_commit
from armrunner.tasks.task import Harbor, Task


class Uploads:
    """Puts each thing into Ray's object store once, and a task's files only when its first block is due."""

    def __init__(self, plan: Plan, announce: Announce) -> None:
        self._plan = plan
        self._announce = announce
        self._tasks: ObjectRefs = {}
        self._commits: ObjectRefs = {}
        self.common: ObjectRefs = {CONFIG: ray.put(encode(_config(plan)))}
        for arm in plan.record.arms:
            if arm.snapshot and arm.snapshot.likeness not in self.common:
                self.common[arm.snapshot.likeness] = ray.put(pack_snapshot(arm.snapshot, arm.config.setup))

    def for_task(self, name: str) -> ObjectRefs:
        task = self._plan.tasks[name]
        if name not in self._tasks:
            # A repository's address is of no use there, and may hold a password.
            sent = replace(task, repository=task.repository and replace(task.repository, source=""))
            self._tasks[name] = ray.put(encode(sent))
        refs = self.common | {TASK: self._tasks[name]}
        if repository := task.repository:
            if repository.commit not in self._commits:
                archive = pack_commit(task, repository, self._plan.project.snapshots, self._announce)
                self._commits[repository.commit] = ray.put(archive)
            refs[START] = self._commits[repository.commit]
        return refs


def _config(plan: Plan) -> WorkerConfig:
    record = plan.record
    arms = [arm.without_credentials() for arm in record.arms]
    for arm in arms:
        if secrets_in({"base_url": arm.provider.base_url or ""}):
            raise UsageError(
                f"The `base_url` of {arm.model} holds a password, and no credential is sent to a cluster. "
                "Use `api_key_env`, and set that variable on the workers."
            )
    private = tuple(path for path in plan.sandbox.policy.private if Path(path) != Path.home())
    return WorkerConfig(
        invocation=secrets.token_hex(8),
        record=replace(record, arms=arms, tasks=[], settings=replace(record.settings, ray=None)),
        policy=replace(plan.sandbox.policy, private=private),
        outside={path: digest for arm in arms for path, digest in _outside_paths(arm)},
        harbor_tasks=[_without_files(task, task.harbor) for task in plan.tasks.values() if task.harbor],
    )


def _outside_paths(arm: Arm) -> Iterator[tuple[str, str | None]]:
    """The absolute paths that an arm needs, each with a hash where its content must match.

    Without one of them, the arm would crash on a worker, which would count against it.
    """
    servers = arm.config.mcp.values()
    commands = [server.command for server in servers if server.command]
    commands += filter(None, (arm.command.command, arm.command.resume)) if arm.command else []
    loaded = [*arm.config.paths, *arm.provider.extension, *(part for command in commands for part in command[1:])]
    # Programs differ by platform, and a variable may as well name a log.
    needed = [command[0] for command in commands]
    needed += [value for env in (arm.config.env, *(server.env for server in servers)) for value in env.values()]
    for path in (*needed, *loaded):
        if path.startswith("/") and os.path.exists(path):  # noqa: PTH110 (Path raises on what is no path at all)
            yield path, content_hash(Path(path)) if path in loaded else None


def content_hash(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _without_files(task: Task, harbor: Harbor) -> Task:
    places = Harbor(workdir=harbor.workdir, outside=dict.fromkeys(harbor.outside, Entry()), tests={})
    return Task(id=task.id, family=task.family, prompt="", harbor=places)
