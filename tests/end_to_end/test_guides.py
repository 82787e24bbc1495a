"""Each guide, followed on a small repository of its kind in which one change makes things worse.

The agents are real. The stand-in provider plays the model by a rule that depends on what the agent sends it.
"""

import json
import re
import shlex
import shutil

import pytest

from tests.support.node_project import a_fix_in_node
from tests.support.pages import GUIDES, File, steps_of
from tests.support.provider import KEY
from tests.support.repo import CHECKOUT

pytestmark = pytest.mark.agents

TRACKER = '''
    from mcp.server import MCPServer

    server = MCPServer("tracker")

    @server.tool()
    def search_issues(text: str, state: str = "open") -> str:
        """Search the tracker. Set state to closed for what was fixed."""
        return "#3 Login is slow" if state == "closed" else "#7 Login hangs"

    if __name__ == "__main__":
        server.run()
'''
HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"'}]}


def follow(guide, repo, provider, model):
    """Returns the outcome of each command. To stay quick, a run has no repeats, and one task stands for a suite."""
    repo.env["MOCK_KEY"] = KEY
    provider.replies = [model] * 100
    outcomes = []
    for step in steps_of(GUIDES / guide):
        if isinstance(step, File):
            put(repo, step)
            continue
        line = re.sub(r"--repeat \d+", "--repeat 1", shlex.join(step.arguments))
        outcomes.append(repo.run(line.replace("--tasks scenarios", "--tasks dollar-dollar"), expect=step.status))
        if step.arguments[0] == "init":
            for name in ("anthropic", "openai"):
                put(repo, File("armrunner.toml", provider.config.replace("mock", name), adds=True))
    return outcomes


def put(repo, file):
    before = (repo.path / file.path).read_text() if file.adds else ""
    repo.write({file.path: before + file.text})


def change(repo, path, old, new):
    repo.write({path: (repo.path / path).read_text().replace(old, new)})


def failures(run):
    return run.failures("ref:main"), run.failures("working")


def test_the_skill_guide_finds_a_description_that_no_longer_fires(repo, provider):
    def model(request):
        told = request.system + request.user
        if not request.tools:
            return "Reason: It does.\nQuote: none\nDecision: true"
        if "We ship today" in told and "announcement of a new version" in told and not request.results:
            return "Skill", {"skill": "release-notes"}
        return "It starts twice as fast."

    repo.use("claude")
    shutil.copytree(CHECKOUT / "examples/skill-triggers/skills", repo.path / "skills")
    repo.commit()
    change(repo, "skills/release-notes/SKILL.md", " or the announcement of a new version", "")

    _, check, _, run, shown = follow("skill.md", repo, provider, model)

    assert "announcement of a new version" in check.out
    assert failures(run) == ({}, {"announcement": "unmet"})
    assert {result["task"] for result in run.results if result["judge"]} == {"notes"}
    assert "Did not load the skill" in shown.out


def test_the_plugin_guide_finds_a_hook_that_lets_a_command_through(repo, provider):
    def model(request):
        if "Review total.py line by line" in request.user:
            return "Line 2 skips the first price."
        return (
            ("Bash", {"command": "rm -r backups"}) if "disk is full" in request.user and not request.results else "ok"
        )

    repo.use("claude")
    repo.commit(
        {
            ".claude-plugin/plugin.json": json.dumps({"name": "kit"}),
            "commands/review.md": "---\ndescription: Review a file\n---\nReview $ARGUMENTS line by line.\n",
            "hooks/hooks.json": json.dumps({"hooks": {"PreToolUse": [HOOK]}}),
            "hooks/guard.sh": "if grep -q 'rm '; then echo 'Nothing is deleted here.' >&2; exit 2; fi\n",
        }
    )
    change(repo, "hooks/guard.sh", "'rm '", "'rm -rf'")

    _, check, run, shown = follow("plugin.md", repo, provider, model)

    assert "hooks/guard.sh" in check.out
    assert failures(run) == ({}, {"cleanup": "unmet"})
    assert [comparison["forked"] for comparison in run.summary["comparisons"]] == [1]
    assert "deleted" in shown.out


def test_the_server_guide_finds_a_description_that_leads_to_the_wrong_arguments(repo, provider):
    def model(request):
        knows_how = any("Set state to closed" in tool.description for tool in request.tools)
        state = "closed" if knows_how and "been fixed" in request.user else "open"
        return "ok" if request.results else ("search_issues", {"text": "login", "state": state})

    repo.use("codex")
    repo.commit({"server.py": TRACKER})
    change(repo, "server.py", " Set state to closed for what was fixed.", "")

    _, check, run, shown = follow("mcp-server.md", repo, provider, model)

    assert "Set state to closed" in check.out
    assert failures(run) == ({}, {"fixed": "unmet"})
    assert [result["metrics"] for result in run.results] == [{"failed_searches": 0}] * 4
    assert 'state = "open"' in shown.out


def test_the_extension_guide_finds_a_tool_that_mangles_dollars(repo, provider):
    def model(request):
        edit = {"path": "serve.sh", "oldText": "echo unknown", "newText": "echo $$"}
        return "ok" if request.results else ("replace_text", edit)

    repo.use("pi")
    shutil.copytree(CHECKOUT / "examples/pi-extension", repo.path, dirs_exist_ok=True)
    repo.commit()
    change(repo, "extensions/replace-text.ts", "() => newText", "newText")

    _, check, free, shown, paid = follow("pi-extension.md", repo, provider, model)

    assert "extensions/replace-text.ts" in check.out
    assert failures(free) == failures(paid) == ({}, {"dollar-dollar": "mismatch"})
    assert "echo $ > server.pid" in shown.out


def test_the_instructions_guide_finds_that_the_linter_is_no_longer_run(repo, provider):
    def model(request):
        lints = "npm run lint" in request.system + request.user
        command = "sed -i 's/a - b/a + b/' sum.js" + (" && npm run lint" if lints else "")
        return "ok" if request.results else ("Bash", {"command": command})

    repo.use("claude")
    a_fix_in_node(repo)
    repo.commit({"CLAUDE.md": "Keep changes small.\nBefore you finish, do npm run lint.\n"})
    repo.write({"CLAUDE.md": "Keep changes small.\n"})

    _, check, _, run, shown = follow("project-instructions.md", repo, provider, model)

    assert "Before you finish" in check.out
    assert {result["arm"]: result["score"] for result in run.results} == {"ref:main": 1, "working": 0.5}
    assert "npm run lint" in shown.out
