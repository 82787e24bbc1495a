"""Files that change behind the agent's back: when the change lands, and what the trial is then called."""

import pytest

from armrunner.events import ToolCall, ToolResult
from armrunner.files.disk import write_tree
from armrunner.files.tree import tree_of
from armrunner.tasks.task import Drift
from armrunner.trial.stale_files import DriftInjector
from tests.support.provider import KEY
from tests.support.shell_agent import CONFIG, answer, say

BEFORE = "colour = red\nweight = light\n"
AFTER = "colour = blue\nweight = light\n"
DRIFTED = "colour = red\nweight = heavy\n"
RECOVERED = "colour = blue\nweight = heavy\n"
SCRIPTED = "--agent basic --model scripted"


def drifting_task(repo, name, prompt="In a.txt, make the colour blue.", toml=None):
    repo.task(name, BEFORE, AFTER, prompt, toml)
    repo.write({f"tasks/{name}/drift/changed/a.txt": DRIFTED, f"tasks/{name}/drift/expected/a.txt": RECOVERED})


def fates(outcome, by="task"):
    return {result[by]: (result["drift_landed"], result["staleness"], result["pass"]) for result in outcome.results}


def call(name, command=":", output="", error=False):
    """A tool call on a.txt, as the shell agent makes and reports it."""
    started = say(type="tool_call", id="1", name=name, arguments={"path": "a.txt"})
    return f"{started}{command}\n{say(type='tool_result', id='1', error=error, output=output)}"


READ = call("read", output=BEFORE) + "until grep -qs heavy a.txt; do sleep 0.01; done\n"
EDIT = call("edit", "sed -i s/red/blue/ a.txt")
REFUSED = call("edit", error=True)
OVERWRITE = call("write", f"printf '{AFTER}' > a.txt")


def test_the_live_stream_gives_each_outcome(repo):
    agents = {
        "applied": READ + EDIT,
        "recovered": READ + REFUSED + call("read", output=DRIFTED) + EDIT,
        "refused": READ + REFUSED,
        "allowed": READ + REFUSED,
        "overwritten": READ + OVERWRITE,
        "blind": OVERWRITE + call("read", output=AFTER),
        "crashed": READ + "exit 9\n",
    }
    for name, script in agents.items():
        drifting_task(repo, name, script + answer(), "may_refuse = true" if name == "allowed" else None)
    repo.write({"armrunner.toml": CONFIG})

    outcome = repo.run("--retries 0")

    assert fates(outcome) == {
        "applied": (True, "applied", True),
        "recovered": (True, "recovered", True),
        "refused": (True, "refused", False),
        "allowed": (True, "refused", True),
        "overwritten": (True, "silently-wrong", False),
        "blind": (False, None, True),
        "crashed": (True, None, False),
    }
    assert "| `working` | 1 | 1 | 2 | 1 | 1 | 1 |" in outcome.out
    assert "`working` was silently wrong on [`overwritten`]" in outcome.out
    graded = fates(outcome)
    repo.run(f"regrade {outcome.folder}")
    assert fates(outcome) == graded


def test_the_change_does_not_land_in_a_recovery_round(repo):
    drifting_task(repo, "late", answer())
    config = f'{CONFIG}resume = ["sh", "{{arm}}/again.sh"]\n'
    repo.write({"armrunner.toml": config, "again.sh": call("read", output=BEFORE) + "sleep 0.3\n" + EDIT + answer()})

    outcome = repo.run("--oracle-recoveries 1")

    assert (fates(outcome), outcome.only["rounds"]) == ({"late": (False, None, True)}, 2)


def test_the_live_stream_of_basic_shows_a_stale_write(repo, provider):
    drifting_task(repo, "only")
    repo.write({"armrunner.toml": provider.config})
    provider.replies = [
        ("read_file", {"path": "a.txt"}),
        # In place of the time that a model takes to answer.
        ("shell", {"command": "until grep -qs heavy *; do sleep 0.01; done"}),
        ("write_file", {"path": "a.txt", "content": AFTER}),
    ]

    outcome = repo.run("--agent basic --model mock/m --arms default --tasks only", env={"MOCK_KEY": KEY})

    assert fates(outcome) == {"only": (True, "silently-wrong", False)}
    assert provider.requests[1].results["call_1"] == BEFORE


def test_the_bundled_scripts_recover_from_a_refusal_and_a_whole_file_writer_gets_none(repo):
    arms = "default,write_file_only,edit_text_only,edit_batch_only,apply_patch_only"

    outcome = repo.run(f"{SCRIPTED} --arms {arms} --tasks stale-must-recover")

    wrong, recovered = (True, "silently-wrong", False), (True, "recovered", True)
    assert fates(outcome, "arm") == dict(zip(arms.split(","), [wrong] * 2 + [recovered] * 3, strict=True))


def test_a_second_try_leaves_out_the_edits_that_were_made(repo):
    middle = "".join(f"line {number}\n" for number in range(5))
    repo.task("two", f"top\n{middle}end = 1\n", f"top\ninserted\n{middle}end = 2\n")
    changed, solved = f"top\n{middle}end = 1 # why\n", f"top\ninserted\n{middle}end = 2 # why\n"
    repo.write({"tasks/two/drift/changed/a.txt": changed, "tasks/two/drift/expected/a.txt": solved})

    outcome = repo.run(f"{SCRIPTED} --arms edit_text_only --tasks two")

    assert fates(outcome) == {"two": (True, "recovered", True)}
    assert outcome.only["tool_calls"] == {"read_file": 2, "edit_text": 3}


@pytest.mark.full
def test_every_bundled_case_lands_and_tells_an_overwrite_from_an_edit(repo):
    outcome = repo.run(f"{SCRIPTED} --arms write_file_only,edit_text_only --tasks 'stale-*'")

    assert "| `write_file_only` | 1 | 0 | 0 | 10 | 0 | 0 |" in outcome.out
    assert all(result["drift_landed"] for result in outcome.results)
    assert outcome.failures("edit_text_only") == {}


def test_a_task_folder_needs_both_parts_of_drift(repo):
    drifting_task(repo, "whole")
    repo.task("half")
    repo.write({"tasks/half/drift/changed/a.txt": "other\n"})

    assert repo.run("tasks check whole").out.endswith("1 sound, 0 not.\n")
    assert "drift/expected is missing" in repo.refusal(f"{SCRIPTED} --arms default --tasks half")


@pytest.fixture
def injector(tmp_path):
    start = tree_of({"a.txt": BEFORE})
    write_tree(tmp_path, start)
    return DriftInjector(Drift(dict(tree_of({"a.txt": DRIFTED})), {}), start, tmp_path)


@pytest.mark.parametrize(
    ("tool", "argument", "output", "lands"),
    [
        ("Read", "/w/a.txt", "", True),
        ("bash", "cd /w\na.txt", "colour = red", True),
        ("bash", "cat *", BEFORE, True),
        ("grep", "colour", "a.txt:1:colour = red", True),
        ("bash", "wc a.txt", "2 6 28 a.txt", False),
        ("glob", "a.txt", "a.txt", False),
        ("read", "data.txt", "colour = red", False),
        ("read", "a.txt.bak", "", False),
        ("todowrite", "a.txt: colour = red", "a.txt: colour = red", False),
    ],
)
def test_what_counts_as_the_first_read(injector, tmp_path, tool, argument, output, lands):
    injector.observe(ToolCall("1", tool, {"argument": argument}))
    injector.observe(ToolResult("1", output=output))

    assert (injector.landed, (tmp_path / "a.txt").read_text()) == (lands, DRIFTED if lands else BEFORE)


def test_an_edit_beside_the_read_keeps_the_change_from_landing(injector, tmp_path):
    injector.observe(ToolCall("1", "read", {"path": "a.txt"}))
    injector.observe(ToolCall("2", "edit", {"path": "a.txt"}))
    injector.observe(ToolResult("1", output=BEFORE))
    (tmp_path / "a.txt").write_text(AFTER)
    injector.observe(ToolResult("2"))

    assert (injector.landed, (tmp_path / "a.txt").read_text()) == (False, AFTER)


def test_a_read_that_is_reported_after_the_agent_has_gone_changes_nothing(injector, tmp_path):
    injector.agent_exited()
    injector.observe(ToolCall("1", "read", {"path": "a.txt"}))
    injector.observe(ToolResult("1", output=BEFORE))

    assert (injector.landed, (tmp_path / "a.txt").read_text()) == (False, BEFORE)
