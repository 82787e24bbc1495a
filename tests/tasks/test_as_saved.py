"""Files under almost the right name, numbers that stand for text, and the line that an error names."""

import re

import pytest

from armrunner.errors import UsageError
from armrunner.settings.project import Project
from armrunner.tasks.catalog import Catalog
from armrunner.tasks.selection import resolve_selector
from tests.support.shell_agent import CONFIG

CHECKED = {"prompt.md": "p", "task.toml": 'check = "true"'}
COMPARED = {"prompt.md": "p", "expected/a": ""}
HARBOR = {
    "instruction.md": "p",
    "task.toml": 'version = "1"\n[environment]\ndocker_image = "i"\nworkdir = "/app"',
    "tests/test.sh": "",
}
QUESTION = '[questions.q]\nprompt = "p"\ncontains = ["a"]'


def load(repo, files, selector="/tasks"):
    repo.write({f"tasks/t/{name}": text for name, text in files.items()})
    selector = f"{repo.path}{selector}" if selector.startswith("/") else selector
    return [offer.load() for offer in resolve_selector(selector, Catalog(Project.find(repo.path)))]


@pytest.mark.parametrize(
    ("task", "instead_of", "saved"),
    [
        *(
            (COMPARED, None, name)
            for name in ("Task.toml", "task.toml.txt", "task.toml.toml", "tasks.toml", "task.yaml")
        ),
        *(
            (CHECKED, None, f"{name}/a")
            for name in ("Expected", "Hidden", "hiden", "hidden-tests", "Workspace", "drfit")
        ),
        *((CHECKED, "prompt.md", name) for name in ("Prompt.md", "prompt.md.txt", "prompt.txt", "promt.md")),
        (CHECKED, None, "task.toml.txt"),
        *((COMPARED, None, name) for name in ("task (1).toml", "task copy.toml")),
        (CHECKED, None, "expected"),
        ({}, None, "Prompt.md"),
        ({"Expected/a": "", "Workspace/a": ""}, None, "promt.md"),
        *((HARBOR, "instruction.md", name) for name in ("Instruction.md", "instructions.md")),
        (HARBOR, "task.toml", "Task.toml"),
        *((HARBOR, None, name) for name in ("Environment/a", "environment/dockerfile", "solution/solve.sh.txt")),
    ],
)
def test_a_misnamed_part_is_refused_by_name(repo, task, instead_of, saved):
    files = {name: text for name, text in task.items() if name != instead_of} | {saved: "x"}

    with pytest.raises(
        UsageError, match=f"t/{re.escape(saved.removesuffix('/a'))} (would not be read|is not a folder)"
    ):
        load(repo, files)


def test_a_nul_in_a_command_is_refused_with_its_line(repo):
    with pytest.raises(UsageError, match=r"line 1.*u0000"):
        load(repo, CHECKED | {"task.toml": 'check = "a\\u0000b"'})


def test_notes_and_namesakes_are_left_alone(repo):
    repo.write({"tasks/prompts.md": "", "tasks/notes/prompts.md": ""})
    repo.task("expected-1")
    notes = dict.fromkeys(["README.md", "prompt.txt", "draft/a", "_hidden/a", "reference.patch", "task.md"], "")

    assert [task.id for task in load(repo, COMPARED | notes)] == ["expected-1", "t"]


def test_a_task_with_a_misnamed_prompt_does_not_vanish_from_the_list(repo):
    repo.task("sound")
    repo.write({"tasks/t/Prompt.md": "p", "tasks/t/expected/a": ""})

    assert "t/Prompt.md would not be read. Rename it to prompt.md" in repo.refusal("--list --tasks '*'")


def test_questions_are_read_under_any_spelling_of_the_suffix(repo):
    files = {"a.TOML": QUESTION, "b.toml.txt": QUESTION.replace(".q]", ".r]"), "notes.txt": ""}

    assert [task.id for task in load(repo, files, "/tasks/t/*")] == ["q", "r"]


@pytest.mark.parametrize("name", ["Armrunner.toml", "armrunner.toml.txt", ".armrunner.toml", "armruner.toml"])
def test_a_misnamed_configuration_is_refused(repo, name):
    repo.write({name: CONFIG})

    with pytest.raises(UsageError, match=f"{name} would not be read"):
        Project.find(repo.at("src").path)


@pytest.mark.parametrize("name", ["arms/Shell.toml", "arms/shell.toml.txt", "Arms/shell.toml"])
def test_a_misnamed_arm_file_does_not_give_way_to_the_bundled_arm(repo, name):
    repo.commit({name: 'source = "none"'})

    assert "would not be read" in repo.refusal("--agent basic --model scripted --tasks noop --arms shell")


def test_a_number_that_stands_for_text_is_taken_as_typed(repo):
    toml = "family = 1e3\nanswer.equals = 3.10  # or so\nanswer.contains = [0x1F, +5, 42, true]"
    repo.write({"armrunner.toml": "[arm.env]\nA = 1.50\n[agents.a]\ncommand = ['python', 3.10]\n[arm.mcp]"})

    (task,) = load(repo, {"prompt.md": "p", "task.toml": toml})

    assert (task.family, task.answer.equals, task.answer.contains) == ("1e3", "3.10", ["0x1F", "+5", "42", "true"])
    config = Project.find(repo.path).config
    assert (config.arm.env, config.agents["a"].command) == ({"A": "1.50"}, ["python", "3.10"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('[arm.mcp.a]\ncommand = "a"\n[arm.mcp.b]\ncommand = []', "line 4: 'arm.mcp.b.command'"),
        ('[arm.mcp.a]\ncommand = "a"\n[arm.mcp."b.c"]\nenv = {}', "line 3: 'arm.mcp.b.c': missing"),
        ('[arm.mcp.a]\ncommand = "b"\nenv.b = ""\n[arm.mcp.b]\ncommand = "b"\nenv.b = []', "line 6: 'arm.mcp.b.env.b'"),
        ('[[arm.calls.q]]\ntool = "a"\n[[arm.calls.q]]\n\ntool = []', "line 5: 'arm.calls.q[1].tool'"),
        ('model = """\nmax-turns = 1\n"""\nmax-turns = 0', "line 4: 'max_turns'"),
        ("\nseed =\u00a01", "line 2, column 7). The character there is NO-BREAK SPACE."),
        ("[arm.env]\nA = 1_000", 'line 2: \'arm.env.A\': 1_000 stands for text here. Write "1_000" or "1000"'),
    ],
)
def test_an_error_names_its_own_line(repo, config, message):
    repo.write({"armrunner.toml": config})

    with pytest.raises(UsageError) as refusal:
        _ = Project.find(repo.path).config

    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("files", "is_root"),
    [
        ({"index.ts": "export const a = 1;"}, False),
        ({"index.ts": "export default (pi) => pi.registerTool({});"}, True),
        ({"package.json": '{"pi": {}}'}, True),
        ({"index.ts": "", "tmp/bench-results/earlier/run.json": ""}, True),
    ],
)
def test_a_package_is_the_root_only_if_it_is_for_pi_or_has_runs(repo, files, is_root):
    package = repo.at("packages/a")
    package.write({"package.json": "{}"} | files)

    assert Project.find(package.at("src").path).root == (package if is_root else repo).path
