"""Tokens to answer, through the real command."""

import json
import math
import tomllib
from contextlib import contextmanager

import pytest

from tests.support.relay import Relay
from tests.support.repo import AGENTS, CHECKOUT

SCRIPTED = "--agent basic --model scripted"
BUNDLED = tomllib.loads((CHECKOUT / "tasks/questions/questions.toml").read_text())["questions"]
QUESTION = '[questions.q]\nprompt = "What?"\ncontains = ["x"]\ncalls.shell = "echo x"\n'
AUDIT_HOOK = """
    import pathlib, sys, uuid

    def note(event, arguments):
        if event == "urllib.Request":
            pathlib.Path(__file__).with_name(f"{uuid.uuid4()}.json").write_bytes(arguments[1])

    sys.addaudithook(note)
"""
SILENT_AGENT = """
    import json, os, urllib.request

    def ask(*messages):
        body = {"model": "m", "messages": messages, "tools": [{"type": "function", "function": {"name": "shell"}}]}
        headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        reply = urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
        return json.load(reply)["choices"][0]["message"]

    ask({"role": "tool", "tool_call_id": ask()["tool_calls"][0]["id"], "content": ""})
"""


def table(outcome):
    return {row["question"]: row["arms"] for row in outcome.summary["answers"]}


@contextmanager
def basics_requests(repo):
    """basic takes no proxy to loopback, so Python's audit hook notes what it sends."""
    bodies = []
    repo.write({"hook/sitecustomize.py": AUDIT_HOOK})
    for arm in ("shell", "code-nav"):
        bundled = (CHECKOUT / f"arms/{arm}.toml").read_text()
        repo.write({f"arms/{arm}.toml": f'{bundled}env.PYTHONPATH = "{repo.path}/hook"\n'})
    yield bodies
    bodies += [json.loads(path.read_bytes()) for path in repo.path.glob("hook/*.json")]


@contextmanager
def claudes_requests(repo):
    repo.use("claude")
    repo.env["PATH"] = f"{repo.path / 'bin'}:{repo.env['PATH']}"
    with Relay() as relay:
        launch = f'ANTHROPIC_BASE_URL="{relay.url}/$ANTHROPIC_BASE_URL" exec "{AGENTS}/claude/node_modules/.bin/claude"'
        repo.write({"bin/claude": f'#!/bin/sh\n{launch} "$@"\n'})
        (repo.path / "bin/claude").chmod(0o755)
        yield relay.bodies


def tool_results(body):
    """In OpenAI's protocol or Anthropic's."""
    blocks = [block for each in body["messages"] if isinstance(each["content"], list) for block in each["content"]]
    results = [each for each in (*body["messages"], *blocks) if "tool_call_id" in each or "tool_use_id" in each]
    contents = [result["content"] for result in results]
    return [each if isinstance(each, str) else "\n".join(part["text"] for part in each) for each in contents]


def definition_bytes(tool):
    tool = tool.get("function", tool)
    schema = json.dumps(tool.get("parameters") or tool["input_schema"], separators=(",", ":"), ensure_ascii=False)
    return len((tool["name"] + tool["description"] + schema).encode())


@pytest.mark.parametrize(
    "agent", [pytest.param("basic", marks=pytest.mark.full), pytest.param("claude", marks=pytest.mark.agents)]
)
def test_the_table_counts_the_bytes_that_were_in_the_requests(repo, agent):
    with {"basic": basics_requests, "claude": claudes_requests}[agent](repo) as bodies:
        outcome = repo.run(f"--agent {agent} --model scripted --arms shell,code-nav --tasks questions --sandbox off")

    sent, definitions = {"shell": {}, "code-nav": {}}, {}
    for body in filter(tool_results, bodies):
        arm = "code-nav" if "read_symbol" in json.dumps(body["tools"]) else "shell"
        (question,) = (name for name, each in BUNDLED.items() if each["prompt"] in json.dumps(body["messages"]))
        (result,) = tool_results(body)
        assert all(text in result for text in BUNDLED[question]["contains"])
        sent[arm][question] = len(result.encode())
        definitions[arm] = math.ceil(sum(map(definition_bytes, body["tools"])) / 4)
    rows = table(outcome)
    assert outcome.failures() == {}
    for arm, sizes in sent.items():
        assert sizes.keys() == BUNDLED.keys()
        for question, size in sizes.items():
            tokens, ratio = math.ceil(size / 4), size / sent["shell"][question]
            assert list(rows[question][arm].values()) == [True, 1, size, tokens, ratio]
            assert f"| `{question}` | `{arm}` | yes | 1 | {size:,} | {tokens:,} | {ratio:.2f} |" in outcome.out
        assert rows[None][arm]["bytes"] == sum(sizes.values())
        assert rows[None][arm]["ratio"] == sum(sizes.values()) / sum(sent["shell"].values())
    # Claude Code's descriptions name folders and times, which the preflight blanks.
    shown = {arm["name"]: arm["loadout"]["tool_tokens"] for arm in outcome.summary["arms"]}
    assert shown == pytest.approx(definitions, rel=0 if agent == "basic" else 0.01)
    assert f"| Tool definitions, on every request | `code-nav` | | | | {shown['code-nav']:,} | |" in outcome.out
    assert "measures tools and not a model" in outcome.out


def test_a_users_own_project_questions_and_calls_need_only_toml(repo):
    repo.commit(
        {
            ".gitignore": "build/\n",
            "build/big.bin": "ignored",
            "menu.txt": "thé\n",
            "old.txt": "old\n",
            "bench/edits/new.txt": "new\n",
            "arms/reader.toml": """
                source = "none"
                calls.menu = [
                    { tool = "read_file", arguments = { path = "{workspace}/menu.txt" } },
                    { tool = "read_file", arguments = { path = "new.txt" } },
                ]
            """,
            "bench/mine.toml": """
                project = ".."
                uncommitted = "edits"
                deleted = ["old.txt"]

                [questions.menu]
                prompt = "What is on the menu?"
                contains = "thé"
                calls.shell = "cat menu.txt"

                [questions.state]
                prompt = "What has changed?"
                contains = ["D old.txt", "?? new.txt"]
                calls.shell = ["git status --short", "find . -name big.bin -o -name mine.toml -o -name menu.txt"]
            """,
        }
    )

    outcome = repo.run(f"{SCRIPTED} --arms shell,reader --tasks bench/mine.toml")

    rows = table(outcome)
    assert rows["menu"]["shell"] == {"answered": True, "calls": 1, "bytes": 5, "tokens": 2, "ratio": 1}
    assert rows["menu"]["reader"] == {"answered": True, "calls": 2, "bytes": 9, "tokens": 3, "ratio": 1.8}
    assert rows["state"]["reader"] == rows["state"]["shell"]
    assert rows["state"]["shell"]["bytes"] == len(" D old.txt\n?? new.txt\n./menu.txt\n")
    repo.run("regrade")
    assert outcome.failures() == {}


@pytest.mark.full
def test_a_failing_arm_is_recorded_and_the_suite_goes_on(repo):
    calls = 'calls.outline = "false"\ncalls.callers = { tool = "no_such_tool" }\n'
    repo.write({"arms/broken.toml": f'source = "none"\n{calls}'})

    outcome = repo.run(f"{SCRIPTED} --arms shell,broken --tasks outline,callers,tree --retries 0", expect=3)

    rows = table(outcome)
    assert outcome.failures() == {"outline": "mismatch", "callers": "script"}
    assert (rows["outline"]["broken"]["answered"], rows["outline"]["broken"]["ratio"]) == (False, None)
    assert "| `outline` | `broken` | **no** | 1 |" in outcome.out
    assert "| `callers` | `broken` | not measured |" in outcome.out
    assert "no tool 'no_such_tool'" in outcome.out
    assert rows[None] == rows["tree"]
    assert rows["tree"]["broken"]["ratio"] == 1


def test_the_ratio_is_blank_where_the_baseline_returned_nothing(repo):
    repo.write(
        {
            "silent.py": SILENT_AGENT,
            "armrunner.toml": f'[agents.silent]\ncommand = ["python3", "{repo.path}/silent.py"]\n',
            "arms/silent.toml": 'source = "none"\nagent = "silent"\n',
        }
    )

    outcome = repo.run(f"{SCRIPTED} --arms silent,code-nav --tasks find-symbol --sandbox off")

    empty, full = table(outcome)["find-symbol"].values()
    assert (empty["bytes"], empty["ratio"], full["answered"], full["ratio"]) == (0, None, True, None)
    assert f"| `find-symbol` | `code-nav` | yes | 1 | {full['bytes']} | {full['tokens']} |  |" in outcome.out


@pytest.mark.full
@pytest.mark.parametrize(("line", "failures"), [(47, {}), (12, {"find-symbol": "mismatch"})])
def test_a_real_model_is_graded_on_its_final_message(repo, provider, line, failures):
    repo.write({"armrunner.toml": provider.config})
    provider.replies = [("find_symbol", {"name": "safety_stock"}), f"At `stockroom/purchasing/forecast.py:{line}`."]

    outcome = repo.run(
        "--agent basic --model mock/m --arms code-nav --tasks find-symbol", env={"MOCK_KEY": provider.server.key}
    )

    assert outcome.failures() == failures
    assert "Tokens to answer" not in outcome.out


def test_an_arm_with_tools_and_no_calls_is_refused_rather_than_given_the_shells(repo):
    repo.write({"mine.toml": QUESTION})

    message = repo.refusal(f"{SCRIPTED} --arms shell,code-nav --tasks mine.toml")

    assert "The arm 'code-nav' has no calls for the question 'q'" in message


def test_check_accepts_the_bundled_questions_and_a_users(repo):
    repo.write({"mine.toml": QUESTION})

    assert repo.run("tasks check questions mine.toml").out.endswith("8 sound, 0 not.\n")
