"""Every command line that the docs set apart, run as written, page by page.

The providers that they name lead to the stand-in, and the placeholders (RUN, v1, 3f2a9c1, path/to) are made to exist.
"""

import json
import re
import shlex
import shutil

import pytest

from tests.support.node_project import a_fix_in_node
from tests.support.pages import GUIDES, MANUAL, commands_of
from tests.support.provider import KEY
from tests.support.repo import CHECKOUT
from tests.support.skills import skill

pytestmark = pytest.mark.agents

PAGES = [page for page in MANUAL if page.parent != GUIDES and page.name != "tutorial.md" and commands_of(page)]
"""test_guides.py and test_tutorial.py follow the others, each in a repository of its kind."""
EXTENSION = '''
    from pathlib import Path

    def write_file(path: str, content: str) -> str:
        """Replace a file."""
        Path(path).write_bytes(content.encode())
        return "written"
'''
SCRIPT = """
    def run(task, agent):
        for edit in task.edits:
            agent.call("write_file", path=edit.path, content=edit.content)
"""


def a_tool_with_a_history(repo, provider):
    providers = "".join(provider.config.replace("mock", name) for name in ("anthropic", "ollama", "local"))
    arm = '[arm]\nextensions = ["tool.py"]\nscript = "script.py"\n'
    config = f'agent = "basic"\nmodel = "scripted"\ntasks = "single-line"\n{arm}{providers}'
    repo.commit({"armrunner.toml": config, "tool.py": EXTENSION, "script.py": SCRIPT})
    repo.git("tag", "v1")


def a_bug(repo):
    repo.commit({"tool.py": EXTENSION.replace("content.encode()", 'content.replace("\\r", "").encode()')})


def a_run(repo):
    repo.run("--arms ref:main --out tmp/bench-results/RUN")


def a_run_with_a_bug(repo):
    a_bug(repo)
    repo.run("--arms ref:v1,working --tasks crlf --out tmp/bench-results/RUN")


def a_run_and_harbor_tasks(repo):
    a_run(repo)
    repo.run("export --format harbor --tasks single-line --out path/to/harbor-tasks")


def a_whole_file_arm(repo):
    repo.write({"arms/whole-file.toml": 'source = "none"\nagent = "pi"\nbuiltin_tools = ["read", "write"]\n'})


def the_local_model_example(repo):
    stand_in = re.search(r"\[providers\.anthropic\].*", (repo.path / "armrunner.toml").read_text(), re.DOTALL)[0]
    shutil.copytree(CHECKOUT / "examples/local-model", repo.path, dirs_exist_ok=True)
    config = (repo.path / "armrunner.toml").read_text().partition("[providers.local]")[0]
    # Two tasks stand for the twelve.
    repo.commit({"armrunner.toml": re.sub(r"tasks = \[[^]]*\]", 'tasks = "crlf,tabs"', config) + stand_in})


def a_skill_with_evals(repo):
    case = {"prompt": "Finish.", "assertions": [{"type": "contains_phrase", "phrase": "done"}]}
    repo.commit({"skills/tidy/SKILL.md": skill("tidy"), "skills/tidy/evals/evals.json": json.dumps([case])})


NEEDS = {
    "bisect.md": a_bug,
    "evals.md": a_skill_with_evals,
    "exports.md": a_run_and_harbor_tasks,
    "models.md": the_local_model_example,
    "review.md": a_run_with_a_bug,
    "scripts.md": a_run,
    "suites.md": a_whole_file_arm,
    "tasks.md": a_fix_in_node,
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_turn(repo, provider, page):
    repo.use("pi")
    repo.env["MOCK_KEY"] = KEY
    a_tool_with_a_history(repo, provider)
    NEEDS.get(page.name, lambda repo: None)(repo)

    for command, status in commands_of(page):
        # tests/execution/cluster/ runs on a cluster. Here, such a command is only planned.
        outcome = repo.run(shlex.join([*command, *(["--dry-run"] if "--ray" in command else [])]), expect=status)

        assert outcome.out or outcome.err


def test_the_commands_that_the_docs_mention_in_passing_exist_with_their_flags(repo):
    spans = [span for page in MANUAL for span in re.findall(r"`armrunner( [^`]*)`", page.read_text())]
    flags_by_command = {}
    for span in spans:
        command = re.match(r"( tasks)?( [a-z][a-z-]*)?", span)[0]
        flags_by_command.setdefault(command, set()).update(re.findall(r"--[a-z-]+", span))

    assert len(flags_by_command) > 8
    for command, flags in flags_by_command.items():
        assert flags <= set(re.findall(r"--[a-z-]+", repo.run(f"{command} --help").out)), command
