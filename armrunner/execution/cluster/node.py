"""Making a worker's machine ready for a run, with the same checks that a local run has."""

import os
from functools import partial
from pathlib import Path

import msgspec
import ray
from msgspec.structs import replace

from armrunner import bundled
from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.arms.credentials import with_credentials_from_environment
from armrunner.arms.snapshots import unpack_snapshot
from armrunner.errors import UsageError
from armrunner.execution.cluster.messages import CONFIG, START, ObjectRefs, WorkerConfig, decode
from armrunner.execution.cluster.uploads import content_hash
from armrunner.files.archives import unpack
from armrunner.files.operations import locked, make_ignored_folder, write_atomically
from armrunner.planning.judge import check_judge, check_judge_version
from armrunner.planning.preflight import Preflight
from armrunner.planning.readiness import require_readiness
from armrunner.planning.sandbox import check_networks
from armrunner.planning.validation import check_agent, check_model
from armrunner.sandbox.harbor import check_room
from armrunner.sandbox.protocol import SandboxBackend
from armrunner.sandbox.registry import AnyBackend, find_backend
from armrunner.sandbox.sandbox import Sandbox
from armrunner.scripted.loading import load_script
from armrunner.store.record import RunRecord
from armrunner.tasks.check_setup import prepare_check
from armrunner.tasks.preparation import Prepared
from armrunner.tasks.repository import build_start
from armrunner.tasks.task import Task


class Node:
    """A worker's machine, set up for a run. Making one raises UsageError if the machine cannot run its trials.

    The checks run once for each machine and invocation.
    """

    record: RunRecord
    """The run's record, with this node's snapshots and credentials in its arms."""
    sandbox: Sandbox
    no_sandbox: str | None
    """Why this node has no sandbox, if it has none."""

    def __init__(self, refs: ObjectRefs) -> None:
        self._refs = refs
        self._config: WorkerConfig = decode(ray.get(refs[CONFIG]))
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self._cache = make_ignored_folder(caches.resolve() / "armrunner/cluster")
        name = f"{self._config.invocation}-{ray.get_runtime_context().get_node_id()[:16]}"
        passed = make_ignored_folder(self._cache / "checked") / name
        with locked(passed.with_suffix(".lock")):
            if passed.exists():
                backend, obstacle = msgspec.json.decode(passed.read_bytes(), type=tuple[AnyBackend, str | None])
                self._set_up(backend, obstacle, repair=False)
                return
            self._check_installation()
            found = find_backend(self._config.record.settings.sandbox)
            self._set_up(*found, repair=True)
            self._check_arms()
            write_atomically(passed, msgspec.json.encode(found).decode())

    def prepare(self, task: Task) -> Prepared:
        """Build the task's folders on this node. Raises SetupError if one of its commands fails."""
        start = None
        if task.repository:
            start = build_start(
                task, task.repository, self._cache, lambda folder: unpack(self._fetch(START), folder), lambda _: None
            )
        return Prepared(start, prepare_check(task, self._cache, lambda _: None))

    def snapshot_move(self, name: str) -> dict[Path, Path]:
        """Map the folder of an arm's snapshot on this node to its folder on the driver."""
        ours, drivers = self.record.arm(name).snapshot, self._config.record.arm(name).snapshot
        return {ours.folder: drivers.folder} if ours and drivers else {}

    def _fetch(self, name: str) -> bytes:
        return ray.get(self._refs[name])

    def _set_up(self, backend: SandboxBackend, obstacle: str | None, *, repair: bool) -> None:
        """Unpack the snapshots, and add this node's paths to the driver's sandbox policy."""
        record = self._config.record
        arms = [replace(arm, config=with_credentials_from_environment(arm.config)) for arm in record.arms]
        self.record = replace(record, arms=[self._with_snapshot(arm, repair=repair) for arm in arms])
        private = (str(path) for path in (Path.home(), self._cache, bundled.ROOT / "tasks") if path != Path("/"))
        readable = (str(Path(path).expanduser()) for path in record.settings.readable if path.startswith("~"))
        self.sandbox = Sandbox(backend, self._config.policy).showing(*readable).hiding(*private)
        self.no_sandbox = obstacle

    def _with_snapshot(self, arm: Arm, *, repair: bool) -> Arm:
        if not arm.snapshot:
            return arm
        fetch = partial(self._fetch, arm.snapshot.likeness)
        return replace(arm, snapshot=unpack_snapshot(arm.snapshot, arm.config.setup, fetch, self._cache, repair=repair))

    def _check_installation(self) -> None:
        record = self._config.record
        for name, agent in {arm.cli: agent_of(arm) for arm in record.arms}.items():
            if not agent.can_run_as(wanted := record.agent_versions[name]):
                version = agent.version()
                raise UsageError(f"It has {name} {version}, and this run uses {wanted}. Install {wanted} there.")
        if judge := record.judge:
            check_judge_version(judge, "there")
        fix = "Only snapshots travel: put the same at that path on every worker, or move it into the repository."
        for path, digest in self._config.outside.items():
            if not Path(path).exists():
                raise UsageError(f"It lacks {path}, which an arm needs. {fix}")
            if digest and content_hash(Path(path)) != digest:
                raise UsageError(f"Its {path} differs from the driver's. {fix}")

    def _check_arms(self) -> None:
        record = self.record
        for task in self._config.harbor_tasks:
            check_room(task, self.sandbox)
        for arm in record.arms:
            check_model(arm, record.settings)
            check_agent(arm, record.agent_versions[arm.cli], record.settings)
            if arm.script:
                load_script(arm.script)
        if record.judge:
            check_judge(record.judge.arm, record.judge.agent_version, record.settings)
        check_networks(record.arms, replace(record.settings, ray=None), self.sandbox)
        require_readiness(record, lambda _: None)
        preflight = Preflight(record.arms, record.agent_versions, record.settings, self.sandbox)
        for arm in preflight.arms:
            list(preflight.verify(arm))  # what is merely odd has been noted by the driver
