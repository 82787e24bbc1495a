"""The suites through real agent processes, with the scripted model."""

import json
import lzma

import pytest

from tests.support.repo import CHECKOUT

UPSTREAM = CHECKOUT.parent / "shared/data/explicit-edit-v1.json.xz"
needs_upstream = pytest.mark.skipif(not UPSTREAM.exists(), reason="Explicit Edit's dump is not beside the checkout")
TOOLSETS = {
    "write_file_only": {"write_file"},
    "edit_text_only": {"edit_text"},
    "apply_patch_only": {"apply_patch"},
    "edit_batch_only": {"edit_batch"},
    "write_and_edit": {"write_file", "edit_text"},
    "full": {"write_file", "edit_text", "apply_patch", "edit_batch"},
}


@pytest.mark.parametrize(
    "agent", [pytest.param("basic", marks=pytest.mark.full), pytest.param("pi", marks=pytest.mark.agents)]
)
def test_the_six_toolsets_run_editbench(repo, agent):
    if agent == "pi":
        repo.use("pi")

    outcome = repo.run(f"--agent {agent} --model scripted --tasks editbench --arms {','.join(TOOLSETS)}")

    assert [result["status"] for result in outcome.results] == ["pass"] * 30
    for arm in outcome.summary["arms"]:
        chosen = {name.removeprefix("mcp__arm__") for name in arm["tool_calls"]} - {"read_file"}
        assert chosen
        assert chosen <= TOOLSETS[arm["name"]]
    assert "| `t1_rename` | `full` | 1/1 | 8/8 |" in outcome.out


@needs_upstream
@pytest.mark.full
def test_upstreams_tasks_are_sound_and_all_pass_through_basic_with_edit_text(repo):
    assert repo.run(f"tasks check {UPSTREAM}").out.endswith("226 sound, 0 not.\n")

    outcome = repo.run(f"--agent basic --model scripted --arms edit_text_only --bench-dir {UPSTREAM} --all")

    assert {result["task"] for result in outcome.results} == {
        t["id"] for t in json.loads(lzma.decompress(UPSTREAM.read_bytes()))
    }
    assert outcome.failures() == {}
    assert "the set has the official hash" in outcome.out


@needs_upstream
@pytest.mark.agents
def test_a_sample_of_upstreams_tasks_through_pis_own_edit(repo):
    repo.use("pi")

    outcome = repo.run(f"--model scripted --arms pi-default --tasks {UPSTREAM} --sample 2")

    assert len(outcome.results) == 42
    assert all(result["tool_calls"]["edit"] for result in outcome.results)
    assert outcome.failures() == {}
