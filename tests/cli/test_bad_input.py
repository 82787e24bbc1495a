import codecs

import pytest

from tests.support.shell_agent import CONFIG, SOLVE

FREE = "--agent basic --model scripted --tasks noop"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{FREE} --arms workng", "Unknown arm 'workng'. Did you mean 'working'?"),
        (f"{FREE} --arms main", "write 'ref:main'"),
        (f"{FREE} --arms ref:mian", "Unknown git ref 'mian'. Did you mean 'main'?"),
        (f"{FREE} --arms working,working", "named twice"),
        (f"{FREE} --baseline ref:main", "not among the arms"),
        (f"{FREE} --tasks singel-line", "Did you mean 'single-line'?"),
        (f"{FREE} --tasks no/such/folder", "No tasks at"),
        (f"{FREE} --agent basci", "Unknown agent 'basci'. Did you mean 'basic'?"),
        (f"{FREE} --repeat 0", "--repeat 0: expected a whole number >= 1"),
        (f"{FREE} --timeout nan", "--timeout nan: expected a number"),
        (f"{FREE} --concurrency many", "--concurrency many: expected a whole number."),
        (f"{FREE} --thinking hgih", "Did you mean 'high'?"),
        (f"{FREE} --fail-on tokens", "needs a limit, as in 'tokens>10%'"),
        (f"{FREE} --fail-on 'tokns>5%'", "Did you mean 'tokens'?"),
        (f"{FREE} --early-stop", "waits for a verdict"),
        (f"{FREE} --model haiku", "neither provider/id nor scripted"),
        (f"{FREE} --arms default --model openai/gpt-4o", "OPENAI_API_KEY is not set"),
        ("--tasks noop --agent basic", "No model is chosen"),
        ("--resume", "no run yet"),
        ("report nowhere", "nowhere holds no run"),
        ("--model scripted report", "would be ignored"),
    ],
)
def test_bad_flags(repo, arguments, message):
    repo.commit()

    assert message in repo.refusal(arguments)


def test_an_agent_that_is_not_installed(repo, tmp_path):
    error = repo.refusal("--model scripted --arms default --tasks noop", env={"PATH": str(tmp_path)})

    assert "npm install -g @earendil-works/pi-coding-agent" in error


def test_only_snapshots_need_a_git_repository(repo):
    elsewhere = repo.at("../elsewhere")

    assert "needs a git repository" in elsewhere.refusal(FREE)
    assert elsewhere.run(f"{FREE} --arms default,edit_text_only").failures() == {}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('\n[arm]\nextentions = ["a.py"]', "line 3: 'arm.extentions': unknown key. Did you mean 'extensions'?"),
        ("seed = 1\nrepeat = 1.5", "line 2: 'repeat': expected a whole number, got a number"),
        ("[arm.mcp.files]\nenv = {}", "missing the key `command`"),
        ("model = scripted", "not valid TOML: Invalid value (at line 1"),
        (b"\n# caf\xe9", "line 2: byte 0xE9 is not valid UTF-8"),
        ('[arm]\nextensions = ["dist/tool.py"]', "has no dist/tool.py"),
        ('[arm]\nextensions = ["tool.py"]', "has no script"),
        ('[arm]\nscript = "tool.py"', "Define `def run(task, agent):`"),
        ('[arm]\nbuiltin_tools = ["shel"]', "Did you mean 'shell'?"),
        ('[arm]\nsetup = "echo no network; false"', "no network"),
    ],
)
def test_bad_configuration(repo, config, message):
    repo.commit({"armrunner.toml": config, "tool.py": 'def tool() -> str:\n    """Does nothing."""\n'})

    assert message in repo.refusal(FREE)


def test_a_paid_run_that_would_load_nothing_is_refused(repo):
    repo.commit()

    assert "would load nothing" in repo.refusal("--agent basic --model ollama/m --tasks noop")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t/expected/a": ""}, "t/prompt.md is missing"),
        ({"t/prompt.md": " \n", "t/expected/a": ""}, "t/prompt.md is empty"),
        ({"t/prompt.md": "p", "t/workspace/a": ""}, "t has no way to be graded"),
        ({"t/prompt.md": "p", "t/task.toml": 'check = "true"\ndeleted = ["../x"]'}, "task.toml: '../x' leaves the"),
        ({"t/prompt.md": "p", "t/task.toml": 'chek = "true"'}, "task.toml, line 1: 'chek'"),
        ({"t/prompt.md": "p", "t/task.toml": 'check = "true"\nrepo = "."\ncommit = "nope"'}, "task.toml of 't'"),
        ({f"{p}/t/{f}": "p" for p in "ab" for f in ("prompt.md", "expected/a")}, "Two tasks have the id 't'"),
    ],
)
def test_bad_tasks(repo, files, message):
    repo.write({"armrunner.toml": CONFIG} | {f"tasks/{path}": text for path, text in files.items()})

    assert message in repo.refusal()


def test_a_task_that_links_out_of_its_workspace(repo):
    repo.write({"armrunner.toml": CONFIG})
    repo.task("t")
    (repo.path / "tasks/t/workspace/peek").symlink_to("../expected/a.txt")

    assert "workspace/peek links to outside the workspace" in repo.refusal()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "  \r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
    ],
    ids=["bom-crlf", "utf-16", "utf-16-unmarked"],
)
def test_files_are_read_however_they_were_saved(repo, save):
    config = CONFIG.replace('["sh", "-s", "{arm}"]', '"sh -s {arm}"').replace('"tasks"', '"мои tasks"')
    task = {
        "prompt.md": save(SOLVE),
        "task.toml": save('family = "é"\n'),
        "workspace/a.txt": "old\n",
        "expected/a.txt": "new\n",
    }
    litter = {"expected/.DS_Store": "x", "../.DS_Store": "x", "../README.md": "x"}
    repo.write(
        {"armrunner.toml": save(config)} | {f"мои tasks/t/{path}": data for path, data in (task | litter).items()}
    )

    result = repo.run().only

    assert (result["status"], result["family"]) == ("pass", "é")
