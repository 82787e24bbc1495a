"""A project arm against the bare CLI in the same project, on a prompt that begins with a skill or a command."""

import json
import re
import shlex
import subprocess
from typing import NamedTuple

import pytest

from tests.support.provider import KEY
from tests.support.skills import loads_in, skill

pytestmark = pytest.mark.agents

SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}
        },
        "tools/list": {"tools": [{"name": "ping", "description": "MARK-server", "inputSchema": {"type": "object"}}]},
    }
    if "id" in asked:
        known = asked["method"] in results
        answer = {"result": results[asked["method"]]} if known else {"error": {"code": -32601, "message": "Unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | answer), flush=True)
"""
START = {"command": "python3", "args": [".agents/server.py"]}
COPILOT_HOOK = {"type": "command", "bash": """echo '{"additionalContext": "MARK-hook"}'"""}
SERVERS = {"mcpServers": {"own": START}}


def hook(event):
    said = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": "MARK-hook"}}
    command = f"echo {shlex.quote(json.dumps(said))}"
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


PROJECT = {
    "CLAUDE.md": "MARK-claude\n@docs/style.md\n",
    "GEMINI.md": "MARK-gemini\n@./docs/style.md\n",
    "AGENTS.md": "MARK-agents\n",
    "docs/style.md": "MARK-import\n",
    "src/CLAUDE.md": "MARK-nested\n",
    ".agents/server.py": SERVER,
    ".mcp.json": json.dumps(SERVERS),
    ".claude/rules/short.md": "MARK-rule\n",
    ".claude/agents/helper.md": skill("helper", "MARK-helper"),
    ".claude/commands/go.md": "---\ndescription: MARK-go\n---\nGo $ARGUMENTS\n",
    ".claude/settings.json": json.dumps(hook("SessionStart") | {"model": "other"}),
    ".codex/hooks.json": json.dumps(hook("SessionStart")),
    ".codex/config.toml": (
        'model = "other"\ndeveloper_instructions = "MARK-settings"\n'
        '[mcp_servers.own]\ncommand = "python3"\nargs = [".agents/server.py"]\nrequired = true\n'
    ),
    ".gemini/settings.json": json.dumps(hook("BeforeAgent") | SERVERS | {"model": {"name": "other"}}),
    ".gemini/commands/kit/go.toml": 'prompt = "MARK-command {{args}}"\n',
    ".github/copilot/settings.json": json.dumps({"model": "other"}),
    ".github/hooks/start.json": json.dumps({"version": 1, "hooks": {"sessionStart": [COPILOT_HOOK]}}),
    ".github/copilot-instructions.md": "MARK-copilot\n",
    ".github/instructions/all.instructions.md": "---\napplyTo: '**'\n---\nMARK-scoped\n",
    ".opencode/agents/helper.md": "---\ndescription: MARK-helper\nmode: subagent\n---\nHelp.\n",
    "opencode.json": json.dumps(
        {
            "model": "mock/other",
            "instructions": ["docs/*.md"],
            "mcp": {"own": {"type": "local", "command": ["python3", *START["args"]]}},
        }
    ),
    ".pi/settings.json": json.dumps({"defaultProvider": "other", "defaultModel": "other"}),
    ".pi/APPEND_SYSTEM.md": "MARK-settings\n",
    ".pi/mcp.json": json.dumps({"mcpServers": {"own": START | {"exposure": "direct"}}}),
} | {
    f".{home}/skills/{home}-tidy/SKILL.md": skill(f"{home}-tidy", f"MARK-listed-{home}", f"MARK-body-{home}\n")
    for home in ("agents", "claude", "codex", "gemini", "github", "opencode", "pi")
}
OLDER = dict.fromkeys(["CLAUDE.md", "AGENTS.md", "GEMINI.md", "docs/style.md", ".claude/rules/gone.md"], "MARK-older\n")


class Bare(NamedTuple):
    installed: str
    command: str
    prompt: str
    marks: str
    """Some of what its first request must hold, so that two empty requests cannot agree."""
    loads: list[str]
    stdin: str | None = None


PI = "pi -p --model mock/m1"
BARE = [
    Bare(
        "claude",
        "claude -p --model m1",
        "/claude-tidy now",
        "claude import rule helper go hook server body-claude",
        ["claude-tidy"],
    ),
    Bare(
        "codex",
        "codex exec --skip-git-repo-check --dangerously-bypass-hook-trust --disable omit_skill_descriptions -m m1 -",
        "$agents-tidy now",
        "agents settings hook server listed-codex body-agents",
        ["agents-tidy"],
    ),
    Bare(
        "copilot",
        "copilot --no-auto-update --disable-client-telemetry --disable-builtin-mcps --model m1",
        "/github-tidy now",
        "agents claude copilot scoped import hook server listed-github",
        [],
    ),
    Bare("gemini", "gemini --yolo --model m1", "/kit:go now", "gemini import hook server listed-gemini command", []),
    Bare(
        "opencode",
        "opencode run --auto --title task --model mock/m1 --command opencode-tidy",
        "/opencode-tidy now",
        "agents import helper server listed-claude body-opencode",
        ["opencode-tidy"],
        stdin="now",
    ),
    Bare("pi", f"{PI} --approve", "/skill:pi-tidy now", "agents settings server listed-agents body-pi", ["pi-tidy"]),
    Bare("pi-legacy", PI, "/skill:pi-tidy now", "agents settings listed-agents body-pi", ["pi-tidy"]),
]


def run_bare(repo, provider, bare):
    """As a user would who has trusted the folder, and has no configuration but the way to the model."""
    project, home = repo.at(repo.path.with_name("bare")), repo.at(repo.path.with_name("bare-home"))
    project.write(PROJECT | {"a.txt": "old\n"})
    pi = {"baseUrl": provider.url, "api": "openai-completions", "apiKey": KEY, "models": [{"id": "m1"}]}
    options = {"baseURL": provider.url, "apiKey": KEY}
    opencode = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m1": {}}}
    auth = {"selectedType": "gemini-api-key", "useExternal": True}
    home.write(
        {
            ".codex/config.toml": f"""
                model_provider = "mock"
                model_providers.mock = {{ name = "mock", base_url = "{provider.url}", env_key = "MOCK_KEY" }}
                projects."{project.path}".trust_level = "trusted"
                analytics.enabled = false
            """,
            ".gemini/settings.json": json.dumps(
                {"security": {"auth": auth}, "privacy": {"usageStatisticsEnabled": False}}
            ),
            ".config/opencode/opencode.json": json.dumps({"provider": {"mock": opencode}}),
            ".pi/agent/models.json": json.dumps({"providers": {"mock": pi}}),
            "no-models.json": "{}",
        }
    )
    env = {
        "HOME": str(home.path),
        **dict.fromkeys(["MOCK_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "COPILOT_PROVIDER_API_KEY"], KEY),
        **dict.fromkeys(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], f"http://{provider.host}"),
        **dict.fromkeys(["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH", "npm_config_offline"], "true"),
        **dict.fromkeys(["COPILOT_ALLOW_ALL", "COPILOT_OFFLINE"], "true"),
        **dict.fromkeys(
            ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "OPENCODE_DISABLE_MODELS_FETCH", "PI_OFFLINE"], "1"
        ),
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
        "ENABLE_TOOL_SEARCH": "false",
        "COPILOT_PROVIDER_BASE_URL": provider.url,
        "COPILOT_MODEL": "m1",
        "COPILOT_PKG_CACHE_HOME": str(repo.cache / "armrunner/copilot"),  # where the run has unpacked it
        "OPENCODE_MODELS_PATH": str(home.path / "no-models.json"),
        "PI_TELEMETRY": "0",
    }
    done = subprocess.run(
        shlex.split(bare.command),
        cwd=project.path,
        env=repo.env | env,
        input=bare.stdin or bare.prompt,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


def marks_in_the_first(requests):
    """Each part's marks, as often as they occur. An agent may list skills in the order of their folder on disk."""
    request = next(request for request in requests if request.tools)
    parts = (request.system, request.user, " ".join(tool.description for tool in request.tools))
    return request.model, [sorted(re.findall(r"MARK-([a-z-]+)", part)) for part in parts]


@pytest.mark.parametrize("bare", BARE, ids=lambda bare: bare.installed)
def test_a_project_arms_first_request_holds_what_the_bare_clis_does(repo, provider, bare):
    repo.use(bare.installed)
    config = f'agent = "{bare.installed.removesuffix("-legacy")}"\n[arm]\nproject = true\n{provider.config}'
    repo.task("only", prompt=bare.prompt, after="old\n")
    older = {
        f"tasks/only/{folder}/{path}": text for path, text in OLDER.items() for folder in ("workspace", "expected")
    }
    repo.write(PROJECT | older | {"armrunner.toml": config})

    outcome = repo.run("--arms working --model mock/m1 --tasks only --sandbox bwrap --retries 0", env={"MOCK_KEY": KEY})
    ours = marks_in_the_first(provider.requests)
    provider.requests.clear()
    run_bare(repo, provider, bare)

    assert ours == marks_in_the_first(provider.requests)
    assert set(bare.marks.split()) <= {mark for part in ours[1] for mark in part}
    assert outcome.only["status"] == "pass", outcome.only["detail"]
    assert [load.name for load in loads_in(outcome, outcome.only)] == bare.loads
    assert "does not list" not in outcome.err + outcome.out


def test_init_takes_the_project_and_check_shows_an_imports_change_and_the_hooks(repo):
    repo.use("claude")
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/bin/lint.sh'}]}]}}
    files = {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Be brief.\n", "bin/lint.sh": ""}
    repo.commit(files | {".claude/settings.json": json.dumps(settings)})
    repo.write({"AGENTS.md": "Be thorough.\n"})

    repo.run("init --agent claude")
    checked = repo.run("check --arms ref:main,working")
    repo.at(repo.path.with_name("above")).write({"CLAUDE.md": "", "tmp/.keep": ""})
    refusal = repo.refusal("check --arms working", env={"TMPDIR": str(repo.path.with_name("above") / "tmp")})

    assert "\nproject = true " in (repo.path / "armrunner.toml").read_text()
    assert re.search(r"-Be brief\.\s+\+Be thorough\.", checked.out)
    assert "meets in each request:\n    AGENTS.md\n" in checked.out
    assert 'Project hooks:  Stop: "$CLAUDE_PROJECT_DIR"/bin/lint.sh (.claude/settings.json)' in checked.out
    assert "names bin/lint.sh, which is no part of its `project`" in checked.out + checked.err
    assert "above/CLAUDE.md along with the arm's `project`" in refusal


def test_a_repository_tasks_later_fix_is_hidden_or_else_the_run_says_so(repo, provider):
    repo.use("pi")
    start = repo.commit({"a.txt": "old\n"})
    repo.write({"tasks/t/task.toml": f'repo = "../.."\ncommit = "{start}"\ncheck = "true"', "tasks/t/prompt.md": "Go."})
    toml = f'agent = "pi"\n[arm]\nproject = true\n{provider.config}'
    repo.commit({"armrunner.toml": toml, "AGENTS.md": "Be brief.", "a.txt": "THE LATER FIX\n"})
    repo.write({"arms/reader.toml": 'env.HERE = "{arm}"'})

    def run(arm):
        provider.requests.clear()
        provider.replies = [("bash", {"command": f"cat a.txt {repo.path}/tmp/bench-arms/*/a.txt"})]
        outcome = repo.run(f"--arms {arm} --model mock/m1 --tasks t --sandbox bwrap", env={"MOCK_KEY": KEY})
        assert "Be brief." in provider.everything_sent
        return "THE LATER FIX" in provider.everything_sent, "which may hold the solution" in outcome.out

    assert run("working") == (False, False)
    assert run("reader") == (True, True)
