"""`armrunner init` with no agent installed, so with the bundled one."""

import json
import re

import pytest

from armrunner.commands.init.calls import Calls, plain_calls
from armrunner.commands.init.detect import detect
from armrunner.commands.init.detect.command import given_server
from armrunner.commands.init.detect.folder import Folder
from armrunner.gateway.messages import OfferedTool
from tests.support.repo import CHECKOUT
from tests.support.starting import SKILL, calls, config, next_command, python_server

SCRIPT = "armrunner-script.py"
PATH = "str(task.workspace / edit.path)"
SDK = {"@modelcontextprotocol/sdk": "1"}
PI = "export default (pi) => pi.registerTool({})"
IMPORT = "from mcp.server import MCPServer\n"
PIP = "python3 -m venv .venv && .venv/bin/pip install"
READ = """
@server.tool()
def read_file(filename: str) -> str:
    return Path(filename).read_text()
"""
WRITE = """
@server.tool()
def save(path: str, text: str) -> str:
    Path(path).write_text(text)
    return "saved"
"""
COUNT = '''
@server.tool()
def count_words(document: str, unique: bool = False) -> int:
    """Counts \\"\\"\\" words.
    import sys; sys.exit(1) \\x1b[2J"""
    return len(Path(document).read_text().split())
'''


def package(**fields):
    return {"package.json": json.dumps(fields)}


def marketplace(*sources, **metadata):
    listed = {"metadata": metadata, "plugins": [{"source": source} for source in sources]}
    return {".claude-plugin/marketplace.json": json.dumps(listed)}


def test_a_skill_runs_with_the_printed_command(repo):
    repo.write({"skills/tidy/SKILL.md": SKILL, "AGENTS.md": "Run the tests."})

    started = repo.at("skills").run("init")
    outcome = repo.run(next_command(started))

    assert config(repo) == {"agent": "basic", "model": "scripted", "arm": {"pass_keys": False, "skills": ["skills"]}}
    assert "It leaves out:\n  instructions in AGENTS.md (project)" in started.out
    assert "Own skills:     tidy\n" in repo.run("check --arms working").out
    assert "the bundled tasks only edit text" in started.out
    assert "armrunner tasks new tidy\n" in started.out
    assert '# instructions = ["AGENTS.md"]' in (repo.path / "armrunner.toml").read_text()
    assert [result["pass"] for result in outcome.results] == [True] * 6


@pytest.mark.full
def test_a_server_that_does_not_load_is_configured_and_a_second_init_finishes(repo):
    repo.write({"server.py": "import a_missing_module\n" + python_server(WRITE)})

    failed = repo.run("init --mcp 'python3 server.py'", expect=2)
    written = (repo.path / "armrunner.toml").read_text() + "# mine\n"
    assert re.search(r"run it by hand.*: python3 /\S+/server.py\n", failed.err)
    assert "`armrunner init` again" in failed.err
    assert re.search(r"(?s)the server 'repo' says:.*No module named 'a_missing_module'.*Give a `setup`", failed.err)
    assert not (repo.path / SCRIPT).exists()
    repo.write({"server.py": python_server(WRITE), "armrunner.toml": written})
    repo.run("init")
    result = repo.run("--arms tool-only --tasks batch-edits").only

    assert (repo.path / "armrunner.toml").read_text() == written
    assert (result["pass"], calls(result)) == (True, {"save": 1})


def test_no_file_is_overwritten(repo):
    mine = {"armrunner.toml": 'agent = "basic"\n[arm]\nextensions = ["t.py"]\n', SCRIPT: "mine"}
    repo.write(mine | {"t.py": 'def ping() -> str:\n    """Answer."""\n    return "pong"\n'})

    assert f'Add script = "{SCRIPT}" under [arm]' in repo.run("init --agent basic").out
    assert "never overwritten" in repo.refusal("init --mcp other")
    assert {name: (repo.path / name).read_text() for name in mine} == mine


@pytest.mark.full
def test_a_server_that_never_starts_itself_and_only_reads_leaves_the_edits_to_the_built_in_tools(repo):
    repo.write({"my-server.py": python_server(READ).replace("server.run()", "")})

    outcome = repo.run(next_command(repo.run("init")))

    assert [(result["pass"], result["tool_errors"]) for result in outcome.results] == [(True, {})] * 6
    made = [result["tool_calls"] for result in outcome.results if result["arm"] == "tool+shell"]
    assert made == [{"mcp__repo__read_file": 1, "read_file": 1, "write_file": 1}] * 3


@pytest.mark.full
def test_other_tools_are_listed_and_the_script_says_what_to_fill_in(repo):
    repo.write({"server.py": python_server(COUNT)})
    trial = "--arms tool+shell --tasks single-line --retries 0"

    started = repo.run("init")
    assert "fill in the calls" in started.out
    assert "--model scripted" not in started.out  # the bundled tasks would say nothing of such tools
    script = (repo.path / SCRIPT).read_text()
    unfilled = repo.run(trial, expect=3).only
    lines = script.replace("# agent.call", "agent.call").replace("=...", "=path").splitlines()
    repo.write({SCRIPT: "\n".join(line for line in lines if "raise Not" not in line)})
    filled = repo.run(trial).only

    assert "# count_words(document: string, unique?: boolean)" in script and "\x1b" not in script
    assert "fill in the calls" in unfilled["detail"]
    assert (filled["pass"], calls(filled)["count_words"], filled["tool_errors"]) == (True, 1, {})


@pytest.mark.full
def test_a_server_in_a_monorepo_that_insists_on_a_folder_is_given_the_workspace(repo):
    repo.write({"AGENTS.md": "Be brief."})
    inner = repo.at("servers/notes")
    inner.write({"pyproject.toml": "", "serve.py": "import sys\nsys.argv[1]\n" + python_server(WRITE)})

    inner.run("init")

    assert config(inner)["arm"]["mcp"] == {"notes": {"command": ["python3", "{arm}/serve.py", "{workspace}"]}}


def test_a_missing_agent_is_named_and_the_configuration_still_written(repo):
    repo.write({".claude-plugin/plugin.json": '{"name": "kit"}', "AGENTS.md": "Be brief."})

    assert "Use --agent claude" in repo.refusal("init --agent basic")
    assert "npm install -g @anthropic-ai/claude-code" in repo.refusal("init")
    assert (config(repo)["agent"], config(repo)["arm"]["plugins"]) == ("claude", ["."])


@pytest.mark.parametrize(
    ("options", "message"),
    [("", "--mcp COMMAND"), ("--agent clade", "'claude'"), ("--mcp ''", "stdio"), ('--mcp "\'"', "Quote it")],
)
def test_bad_input_writes_nothing(repo, options, message):
    repo.write({"package.json": "[", "pyproject.toml": "["})

    assert message in repo.refusal(f"init {options}")
    assert not (repo.path / "armrunner.toml").exists()


def test_a_folder_outside_git_is_refused(repo):
    assert "git init" in repo.at(repo.home).refusal("init")


@pytest.mark.parametrize(
    ("files", "setup", "loads"),
    [
        (package(pi={}, devDependencies={"typescript": "5"}), None, ["."]),
        ({"src/index.ts": "pi.registerTool({})"}, None, ["src/index.ts"]),
        ({"swap.ts": PI, "swap.test.ts": PI, "helper.ts": "pi-coding-agent"}, None, ["swap.ts"]),
        (
            {"extensions/a.ts": PI, "extensions/b/index.ts": PI, "extensions/b/part.ts": PI},
            None,
            ["extensions/a.ts", "extensions/b/index.ts"],
        ),
        ({".pi/extensions/a.ts": PI}, None, [".pi/extensions/a.ts"]),
        ({".pi/extensions/a.ts": PI, "a.py": IMPORT}, None, ["python3", "{arm}/a.py"]),
        ({"plugins/kit/.claude-plugin/plugin.json": "{}"}, None, ["plugins/kit"]),
        (
            {"gemini-extension.json": "{}", "pnpm-lock.yaml": "", **package(scripts={"build": "tsc"})},
            "pnpm install --frozen-lockfile && pnpm run build",
            ["."],
        ),
        (
            package(dependencies=SDK, bin={"x": "cli.js", "x-mcp": "./dist/mcp.js"}, scripts={"build": "tsc"})
            | {"package-lock.json": "{}"},
            "npm ci && npm run build",
            ["node", "{arm}/dist/mcp.js"],
        ),
        (
            package(dependencies=SDK, main="index.js")
            | {"index.ts": "server.registerTool(); StdioServerTransport"}
            | {"package-lock.json": "{}", ".gitignore": "package-lock.json"},
            "npm install",
            ["node", "{arm}/index.ts"],
        ),
        (
            package(devDependencies={"mcp-helpers": "1", "@acme/mcp": "1"})
            | {"node_modules/mcp-helpers/package.json": '{"main": "a.js"}', "yarn.lock": ""}
            | {"node_modules/@acme/mcp/package.json": '{"bin": {"acme": "a.js"}}'},
            "yarn install --frozen-lockfile",
            ["{arm}/node_modules/.bin/acme"],
        ),
        (
            {"pyproject.toml": '[project.scripts]\nkit = "a:b"\nkit-mcp = "a:c"', "a.py": IMPORT},
            f"{PIP} .",
            ["{arm}/.venv/bin/kit-mcp"],
        ),
        (
            {"requirements.txt": "mcp", "src/kit/__init__.py": "", "src/kit/__main__.py": "", "src/kit/s.py": IMPORT},
            f"{PIP} -r requirements.txt",
            ["{arm}/.venv/bin/python", "-m", "kit"],
        ),
        (
            {"pyproject.toml": '[project]\ndependencies = ["mcp-server-git>=1"]'},
            f"{PIP} 'mcp-server-git>=1'",
            ["{arm}/.venv/bin/mcp-server-git"],
        ),
        (marketplace("./src") | {"src/agents/a.md": "", "CLAUDE.md": ""}, None, ["src"]),
        (
            marketplace({"repo": "a/b"}, "gone", "kit", pluginRoot="./all") | {"all/kit/commands/a.md": ""},
            None,
            ["all/kit"],
        ),
        (marketplace("./", "../other") | {"skills/a/SKILL.md": SKILL}, None, ["skills"]),
        ({"src/skills/a/SKILL.md": SKILL, "vendor/skills/b/SKILL.md": SKILL}, None, ["src/skills"]),
        ({"skills/sea/a/SKILL.md": SKILL, "skills/sky/b/SKILL.md": SKILL}, None, ["skills/sea", "skills/sky"]),
        ({"SKILL.md": SKILL, "tests/fake.py": IMPORT}, None, ["."]),
        ({".claude/skills/tidy/SKILL.md": SKILL}, None, [".claude/skills"]),
        ({"a/SKILL.md": SKILL, "a/scripts/demo.py": IMPORT, "try.py": "from fastmcp import Client"}, None, ["a"]),
        ({"CLAUDE.md": "", **package(devDependencies={"@playwright/mcp": "1"})}, None, ["CLAUDE.md"]),
        (
            {"CLAUDE.md": "", "a.js": "@modelcontextprotocol/sdk/client", **package(dependencies=SDK, main="a.js")},
            None,
            ["CLAUDE.md"],
        ),
        ({"s.py": IMPORT + 'commands.add_parser("stdio")'}, None, ["python3", "{arm}/s.py", "stdio"]),
        ({"tools.py": 'def ping(a: int) -> str:\n    """Answer."""', "AGENTS.md": ""}, None, ["tools.py"]),
        ({"AGENTS.md": "Be brief.", **package(scripts={"build": "tsc"})}, None, ["AGENTS.md"]),
    ],
)
def test_what_a_repository_offers(repo, files, setup, loads):
    repo.write(files)

    arm = detect(Folder(repo.path, repo.path))[0].named

    assert (arm.setup, arm.paths or next(iter(arm.mcp.values())).command) == (setup, loads)


@pytest.mark.parametrize(
    ("agent", "loads"),
    [(None, [".agents/skills", "AGENTS.md"]), ("claude", [".claude/skills", "CLAUDE.md"])],
)
def test_a_projects_instructions_and_skills_load_together_and_are_the_agents_own(repo, agent, loads):
    repo.write(dict.fromkeys(["AGENTS.md", "CLAUDE.md", ".agents/skills/a/SKILL.md", ".claude/skills/b/SKILL.md"], ""))

    (finding,) = detect(Folder(repo.path, repo.path), agent)

    assert (finding.named.paths, finding.prefers) == (loads, agent or "codex")


def test_a_console_script_may_not_be_the_server_so_its_file_is_tried_next(repo):
    repo.write({"pyproject.toml": '[project.scripts]\nhello = "a:b"', "s.py": python_server("")})

    configs = detect(Folder(repo.path, repo.path))[0].configs

    assert [arm.mcp["repo"].command[-1] for arm in configs[::2]] == ["{arm}/.venv/bin/hello", "{arm}/s.py"]


def test_this_repositorys_examples_are_not_taken_for_what_it_offers():
    assert "examples" not in repr(detect(Folder(CHECKOUT, CHECKOUT)))


def test_a_given_command_runs_the_snapshots_files(repo):
    repo.write({"conf/a b.json": "{}"})
    line = f"node dist/index.js 'conf/a b.json' {repo.path}/x @scope/name /etc/conf ."

    (server,) = given_server(line, Folder(repo.path, repo.path)).configs[0].mcp.values()

    assert server.command[1:4] == ["{arm}/dist/index.js", "{arm}/conf/a b.json", "{arm}/x"]
    assert server.command[4:] == ["@scope/name", "/etc/conf", "."]


def record(*strings, **others):
    properties = {name: {"type": "string"} for name in strings} | others
    return {"type": "object", "properties": properties, "required": list(properties)}


def test_calls_follow_references_lists_and_odd_names():
    changes = {"type": "array", "items": {"$ref": "#/$defs/Change"}}
    batch = record("reason", changes=changes) | {"$defs": {"Change": record("file", "search", "replace")}}
    tools = [
        OfferedTool("read_file", "Deprecated.", record("path")),
        OfferedTool("acme_read", "", record("relative_path")),
        OfferedTool("batchEdit", "", batch),
        OfferedTool("create_file", "", record("file-path", "content")),
        OfferedTool("rm", "", record(paths={"type": "array", "items": {"type": "string"}})),
    ]

    assert plain_calls(tools) == Calls(
        read='agent.call("acme_read", relative_path=edit.path)',
        replace='agent.call("batchEdit", reason="As the task asks.", '
        f'changes=[{{"file": {PATH}, "search": edit.old, "replace": edit.new}}])',
        write=f'agent.call("create_file", **{{"file-path": {PATH}, "content": edit.content}})',
        delete=f'agent.call("rm", paths=[{PATH}])',
    )


def test_a_tool_that_might_do_something_else_is_not_called():
    tools = [
        OfferedTool("get_file_info", "", record("path")),
        OfferedTool("remove_directory", "", record("path")),
        OfferedTool("append_file", "", record("path", "content")),
        OfferedTool("write_file", "", record("path", "content", "bucket")),
        OfferedTool("create_file", "The file must not exist already.", record("path", "content")),
        OfferedTool("regex_replace", "", record("path", "find", "replace")),
        OfferedTool("edit", "", record(inner={"$ref": "#"})),
    ]

    assert plain_calls(tools) == Calls()
