import pickle

import anyio
import pytest

from armrunner.processes.run import Job, run_job
from armrunner.sandbox.bubblewrap import Bubblewrap
from armrunner.sandbox.policy import Mount, Policy
from armrunner.sandbox.sandbox import Sandbox
from tests.support.repo import AGENTS


@pytest.mark.agents
def test_a_policy_that_has_travelled_shows_folders_at_fixed_paths_and_keeps_one_read_only(tmp_path):
    workspace, snapshot = tmp_path / "trial/workspace", tmp_path / "snapshot"
    workspace.mkdir(parents=True)
    snapshot.mkdir()
    (snapshot / "tool").write_text("frozen\n")
    mounts = (Mount(str(workspace), "/workspace"), Mount(str(snapshot), "/arm", writable=False))
    policy = Policy(mounts=mounts, variables={"INSIDE": "yes"}, workdir="/workspace", network=False)
    sandbox = pickle.loads(pickle.dumps(Sandbox(Bubblewrap(str(AGENTS / "conda/bin/bwrap")), policy)))
    script = "echo changed > /arm/tool; (pwd; cat /arm/tool; echo $INSIDE) > seen"
    job = Job(["sh", "-c", script], workspace, {"PATH": "/usr/bin:/bin"}, workspace.parent, timeout=60)

    with sandbox.confine(job, writable=[]) as confined:
        anyio.run(run_job, confined, lambda stream, line: None)

    assert (workspace / "seen").read_text() == "/workspace\nfrozen\nyes\n"
