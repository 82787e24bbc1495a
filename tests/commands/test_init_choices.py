"""What `armrunner init` takes where a repository offers several things, and the tasks that it picks."""

import json

import pytest

from armrunner.commands.init.detect.folder import Folder
from armrunner.commands.init.proposal import propose
from tests.support.starting import SKILL, config

MANIFEST = '{"name": "kit"}'
PAGED = """
from pathlib import Path

def read_file(path: str, start: int = 0) -> str:
    \"""Read two lines.\"""
    lines = Path(path).read_text().splitlines()
    more = f"\\nnext: {start + 2}" if lines[start + 2 :] else ""
    return "\\n".join(f"#{len(line)} {line}" for line in lines[start : start + 2]) + more
"""


def chosen(repo, agent=None, kind=None):
    return propose(Folder(repo.path, repo.path), agent, None, kind).finding.named.paths


def test_a_plugins_own_skills_are_not_said_to_be_left_out(repo):
    repo.commit({".claude-plugin/plugin.json": MANIFEST, "skills/tidy/SKILL.md": SKILL, "CLAUDE.md": ""})

    proposal = propose(Folder(repo.path, repo.path), "claude", None)

    assert (proposal.finding.kind, [each.kind for each in proposal.left_out]) == ("plugin", ["project"])


def test_of_several_plugins_the_one_that_the_branch_changes_is_taken(repo):
    repo.commit({f"plugins/{name}/.claude-plugin/plugin.json": MANIFEST for name in "abc"} | {"CLAUDE.md": ""})
    assert chosen(repo) == ["plugins/a"]

    repo.git("checkout", "-qb", "work")
    repo.commit({"plugins/b/commands/go.md": "Go."})
    assert chosen(repo) == ["plugins/b"]

    repo.write({"plugins/c/commands/go.md": "Go.", "plugins/c/commands/stop.md": "Stop."})
    assert (chosen(repo), chosen(repo, "codex")) == (["plugins/c"], ["plugins/c"])
    assert chosen(repo, kind="project") == ["CLAUDE.md"]
    assert "Choose from: plugin, project" in repo.refusal("init --kind mcp")


@pytest.mark.parametrize(
    ("agent", "paths"), [("codex", ["codex"]), ("opencode", [".opencode/plugins/kit.js"]), ("pi", ["skills"])]
)
def test_an_agent_gets_the_wrapping_that_is_made_for_it(repo, agent, paths):
    repo.commit(
        {
            ".claude-plugin/plugin.json": MANIFEST,
            "codex/.codex-plugin/plugin.json": MANIFEST,
            ".opencode/plugins/kit.js": "",
            "package.json": '{"main": "./.opencode/plugins/kit.js"}',
            "skills/tidy/SKILL.md": SKILL,
        }
    )

    assert chosen(repo, agent) == paths


def test_a_skills_own_evals_become_the_tasks_with_what_a_verdict_needs(repo):
    cases = [{"query": "Tidy this.", "should_trigger": True}, {"query": "Hello.", "should_trigger": False}]
    cases += [{"prompt": "Go.", "expected_test": "a.py"}]
    files = {"skills/tidy/SKILL.md": SKILL, "skills/tidy/evals/evals.json": json.dumps(cases)}
    repo.commit(files | {"vendor/other/SKILL.md": SKILL, "vendor/other/evals/evals.json": json.dumps(cases)})

    started = repo.run("init")

    written = config(repo)
    assert written["tasks"] == ["./skills/tidy/evals/evals.json", "not:tidy-3"]
    assert (written["scope"], written["repeat"]) == ("these", 20)
    assert "case 3 is graded by `expected_test`" in started.out
    assert all(
        f"--arms {arms},working --model PROVIDER/ID --dry-run" in started.out for arms in ("ref:HEAD", "default")
    )
    assert repo.run("--arms working --repeat 1").failures() == {"tidy-1": "unmet"}


def test_a_starter_script_that_fails_is_not_called_ready_and_setup_runs_once(repo, tmp_path):
    broken = 'def write_file(path: str, content: str) -> str:\n    """Write."""\n    return "Give anchors."\n'
    toml = f'agent = "basic"\n[arm]\nextensions = ["tools.py"]\nsetup = "echo >> {tmp_path}/setups"\n'
    repo.commit({"tools.py": broken, "armrunner.toml": toml})

    started = repo.run("init")
    repo.write({"armrunner.toml": toml + 'script = "armrunner-script.py"'})
    repo.run("check --arms ref:HEAD,working")

    assert "it fails a first task, so correct its calls: The agent changed no file" in started.out
    assert (tmp_path / "setups").read_text() == "\n"


def test_a_reader_that_replaces_the_built_in_one_reads_once_and_can_be_paged(repo):
    script = """
        def run(task, agent):
            if task.id == "edit":
                return agent.use_builtins(read=lambda edit: agent.call("read_file", path=edit.path))
            return " ".join(agent.anchors("read_file", r"^#(\\d+)", r"^next: (?P<start>\\d+)", path="a.txt"))
    """
    toml = 'agent = "basic"\nmodel = "scripted"\n[arm]\nextensions = ["tools.py"]\nscript = "script.py"'
    repo.write({"tools.py": PAGED, "script.py": script, "armrunner.toml": toml})
    repo.task("edit")
    lines = "a\nbb\nccc\ndddd\neeeee\n"
    repo.task("pages", before=lines, after=lines, toml='answer = { equals = "1 2 3 4 5" }')

    run = repo.run("--arms working --tasks tasks")

    assert run.failures() == {}
    assert {each["task"]: each["tool_calls"]["read_file"] for each in run.results} == {"edit": 1, "pages": 3}


@pytest.mark.agents
def test_the_cases_in_the_folder_that_a_manifest_names_become_the_tasks(repo):
    repo.use("claude")
    case = json.dumps({"prompt": "Go.", "graders": [{"type": "tool_used", "tool": "Skill", "input_match": "tidy"}]})
    manifest = json.dumps({"name": "kit", "experimental": {"evals": "qa/cases"}})
    cases = dict.fromkeys(["qa/cases/long/a/case.yaml", "qa/cases/short/a/case.yaml", "other/a/case.yaml"], case)
    repo.commit({".claude-plugin/plugin.json": manifest, "skills/tidy/SKILL.md": SKILL} | cases)

    repo.run("init --agent claude")
    run = repo.run("--arms working --repeat 1")

    assert config(repo)["tasks"] == ["./qa/cases/long/a", "./qa/cases/short/a"]
    assert {task["id"]: task["subjects"] for task in run.record["tasks"]} == {
        "repo-long-a": ["skill tidy"],
        "repo-short-a": ["skill tidy"],
    }


@pytest.mark.parametrize(
    ("source", "installs"),
    [
        ("from mcp.server.fastmcp import FastMCP", "'mcp>=1' 'mcp<2'"),
        ("from mcp.server import Server\n@app.list_tools()", "'mcp>=1' 'mcp<2'"),
        ("from mcp.server import MCPServer", "'mcp>=1'"),
        ("from fastmcp import FastMCP\napp = FastMCP()", "'mcp>=1'"),
        ("try:\n from mcp.server import MCPServer\nexcept:\n from mcp.server.fastmcp import FastMCP", "'mcp>=1'"),
    ],
)
def test_a_server_gets_the_version_of_the_sdk_that_it_is_written_for(repo, source, installs):
    repo.write({"server.py": source, "pyproject.toml": '[project]\ndependencies = ["mcp>=1"]'})

    setup = propose(Folder(repo.path, repo.path), "basic", None).finding.named.setup

    assert setup.endswith(f"pip install {installs}")


def test_evals_in_a_format_that_is_not_read_are_named(repo):
    repo.write({"skills/tidy/SKILL.md": SKILL, "evals/promptfooconfig.yaml": "", "evals/tidy/eval.yaml": ""})

    started = repo.run("init")

    assert "Left out: armrunner does not read the format of evals/promptfooconfig.yaml and 1 more." in started.out
    assert "no evals for it here that can be run" in started.out
