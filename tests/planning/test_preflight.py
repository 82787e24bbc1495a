import pytest

from armrunner.events import ToolCall
from armrunner.events.shell import shell_command, writes_files
from tests.support.provider import KEY
from tests.support.starting import SKILL

CONFIG = 'agent = "basic"\n[arm]\nextensions = ["tool.py"]\n'


def tool(description="Write a.txt.", parameters="text: str"):
    return (
        f'def put({parameters}) -> str:\n    """{description}"""\n    open("a.txt", "w").write(text)\n    return ""\n'
    )


def test_check_shows_tools_tokens_and_a_diff_with_no_model_key_or_script(repo):
    config = CONFIG + 'instructions = ["notes.md"]\nskills = ["tidy"]'
    repo.commit({"armrunner.toml": config, "tool.py": tool(), "notes.md": "Be brief.", "tidy/SKILL.md": SKILL})
    repo.write({"tidy/SKILL.md": SKILL + "Never use sed."})
    repo.write({"tool.py": tool("Fill a.txt.", "text: str, twice: bool = False"), "notes.md": "Be bold."})

    out = repo.run("check --model openai/gpt-4o").out

    working, default = out.split("working against ref:HEAD:")[1], out.split("default against ref:HEAD:")[1]
    assert "Own tools:      put\n  Built-in tools: read_file, write_file, shell\n  Own skills:     tidy\n" in out
    assert "\n  Fixed tokens:   about " in out
    assert all(line in working for line in ("-Write a.txt.", "+Fill a.txt.", '+  "twice"', "-Be brief.", "+Be bold."))
    assert "changes the body of tidy/SKILL.md" in working and "+Never use sed." in working
    assert default.startswith("\n  lacks put")
    assert not (repo.path / "tmp/bench-results").exists()


@pytest.mark.parametrize(
    ("files", "config", "message"),
    [
        ({"tool.py": "import missing_module"}, "", "missing_module"),
        ({"tool.py": tool(), "s.py": "import absent"}, '[arm.mcp.s]\ncommand = "python3 {arm}/s.py"', "named 'absent'"),
        (
            {"tool.py": tool()},
            '[arm.mcp.s]\ncommand = "false {workspace}"\nenv.MODE = "a b"',
            "waits for input: MODE='a b' false .\n",
        ),
        ({"tool.py": "x = 1"}, "", "tool.py"),
        ({"tool.py": tool(), "notes.md": ""}, 'instructions = ["notes.md"]', 'instructions = "notes.md" adds nothing'),
        ({"tool.py": tool()}, 'builtin_tools = ["@shel"]', "Did you mean '@shell'?"),
    ],
)
def test_a_broken_arm_is_refused_before_the_provider_hears_of_it(repo, provider, files, config, message):
    repo.commit({"armrunner.toml": f"{CONFIG}{config}\n{provider.config}"} | files)

    assert message in repo.refusal("--model mock/m1 --tasks noop", env={"MOCK_KEY": KEY})
    assert provider.requests == []


def test_a_misspelt_denial_is_pointed_out(repo):
    repo.commit({"armrunner.toml": CONFIG + 'disabled_tools = ["shel"]', "tool.py": tool()})

    assert "denies 'shel', and has no such tool" in repo.run("check").err


@pytest.mark.full
def test_the_ready_made_arms_and_whether_their_tools_were_used(repo, provider):
    repo.commit({"armrunner.toml": CONFIG + 'builtin_tools = ["read_file"]\n' + provider.config, "tool.py": tool()})
    repo.task("edit")
    provider.replies = [("shell", {"command": "echo new > a.txt"}), "done"]

    arms = "shell@ref:main,shell-lean,tool-only@ref:main,tool+shell"
    checked = repo.run(f"--model mock/m1 --tasks noop --arms {arms} --dry-run", env={"MOCK_KEY": KEY})
    outcome = repo.run("--model mock/m1 --tasks edit --arms tool+shell", env={"MOCK_KEY": KEY})
    everything = repo.run(f"--model mock/m1 --tasks noop --arms {arms}", env={"MOCK_KEY": KEY})

    builtin = {"read_file", "write_file", "shell"}
    assert "tool-only@ref:main (baseline)" in checked.out
    assert [set(each["tools"]) for each in everything.record["preflight"].values()] == [
        builtin,
        builtin,
        {"put"},
        builtin | {"put"},
    ]
    assert outcome.only["pass"]
    assert (outcome.summary["arms"][0]["used_own_tools"], outcome.summary["arms"][0]["edited_in_shell"]) == (0, 1)
    assert "`tool+shell` never called its own tools" in outcome.out


def test_arms_may_differ_in_model_and_the_summary_says_so(repo, provider):
    repo.write({"armrunner.toml": provider.config, "arms/big.toml": 'source = "none"\nmodel = "mock/m2"'})

    outcome = repo.run("--agent basic --model mock/m1 --tasks noop --arms default,big", env={"MOCK_KEY": KEY})

    assert {request.model for request in provider.requests} == {"m1", "m2"}
    assert "The arms differ in model: `default` uses `mock/m1`; `big` uses `mock/m2`." in outcome.out


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("sed -i 's/a/b/' f", True),
        ("cat > 'my file' <<EOF", True),
        ("echo x >> notes.txt", True),
        ("cd src && perl -0pi -e 's/a/b/' f", True),
        ("python3 -c \"open('f', 'w').write('x')\"", True),
        ("find . -name '*.bak' | xargs rm -f", True),
        ("grep -n 'a > b' f 2>/dev/null", False),
        ("sed -n 1,5p f | grep -i x", False),
        ("npm test > /dev/null 2>&1", False),
        ("python3 -c \"print(open('f').read())\"", False),
    ],
)
def test_shell_edits_are_told_from_their_text(command, writes):
    assert shell_command(ToolCall("1", "Bash", {"command": command})) == command
    assert writes_files(command) == writes
