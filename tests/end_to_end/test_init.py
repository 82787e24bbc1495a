"""From `armrunner init` to a scripted run on the real agents, with no file edited. test_examples.py has more."""

import json
import shutil

import pytest

from tests.support.repo import AGENTS
from tests.support.starting import SKILL, calls, config, next_command, python_server

pytestmark = pytest.mark.agents

SERVER = python_server('''
from pydantic import BaseModel

class Change(BaseModel):
    old_text: str
    new_text: str

@server.tool()
def edit_note(file_path: str, changes: list[Change], dry_run: bool = False) -> str:
    """Replace text in a file."""
    for change in changes:
        Path(file_path).write_text(Path(file_path).read_text().replace(change.old_text, change.new_text))
    return "edited"
''')


def serving(root):
    return {"mcpServers": {"notes": {"command": "python3", "args": [f"{root}/server.py"]}}}


def test_the_filesystem_server_is_compared_with_claude_codes_own_tools(repo):
    repo.use("claude")
    repo.env |= {"npm_config_offline": "true", "npm_config_cache": str(AGENTS / "npm-cache")}
    for name in ("package.json", "package-lock.json"):
        shutil.copy(AGENTS / "filesystem-new" / name, repo.path)
    repo.commit()

    outcome = repo.run(next_command(repo.run("init")).replace("single-line,delete-range,", ""))

    assert outcome.record["settings"]["agent"] == "claude"
    assert [result["pass"] for result in outcome.results] == [True] * 3
    own = {"read_text_file", "edit_file"}
    assert {(result["arm"], *sorted(calls(result))) for result in outcome.results} == {
        ("shell", "Edit", "Read"),
        ("tool-only", *sorted(own)),
        ("tool+shell", *sorted(own)),
    }


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        (
            "claude",
            {".claude-plugin/plugin.json": json.dumps({"name": "kit"} | serving("${CLAUDE_PLUGIN_ROOT}"))}
            | {"server.py": SERVER},
        ),
        (
            "gemini",
            {"gemini-extension.json": json.dumps({"name": "kit", "version": "1.0.0"} | serving("${extensionPath}"))}
            | {"server.py": SERVER},
        ),
    ],
    ids=["claude-plugin", "gemini-extension"],
)
def test_the_starter_script_edits_with_the_repositorys_tool(repo, agent, files):
    repo.use(agent)
    repo.write(files)

    repo.run("init")
    result = repo.run("--arms tool-only --tasks single-line").only

    assert config(repo)["agent"] == agent
    assert (result["pass"], calls(result)) == (True, {"edit_note": 1})


@pytest.mark.parametrize(
    ("agent", "files", "arm"),
    [
        (
            "claude",
            {".claude-plugin/plugin.json": '{"name": "kit"}', "skills/tidy/SKILL.md": SKILL},
            {"plugins": ["."], "script": "builtin"},
        ),
        ("codex", {"SKILL.md": SKILL}, {"skills": ["."]}),
    ],
    ids=["plugin-of-skills", "repository-that-is-a-skill"],
)
def test_what_brings_no_tools_needs_no_script(repo, agent, files, arm):
    repo.use(agent)
    repo.write(files)

    repo.run("init")

    assert config(repo)["arm"] == arm | {"pass_keys": False}
    assert repo.run("--arms working --tasks single-line").only["pass"]
