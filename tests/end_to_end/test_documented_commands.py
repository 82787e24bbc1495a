"""Every command line that the docs set apart, run as written, page by page.

The providers that they name lead to the stand-in, and the placeholders (RUN, v1, 3f2a9c1, path/to) are made to exist.
"""

import json
import re
import shlex
import shutil

import pytest

from tests.support.provider import KEY
from tests.support.repo import CHECKOUT

pytestmark = pytest.mark.agents

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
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


def commands_of(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    return [shlex.split(line, comments=True) for line in re.findall(r"^    armrunner (.*)", prose, re.MULTILINE)]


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


def a_run_and_harbor_tasks(repo):
    a_run(repo)
    repo.run("export --format harbor --tasks single-line --out path/to/harbor-tasks")


def a_fix_in_node(repo):
    package = {"name": "sum", "version": "1.0.0"}
    repo.commit(
        {
            "package.json": json.dumps(package | {"scripts": {"test": "node sum.test.js"}}),
            "package-lock.json": json.dumps(package | {"lockfileVersion": 3, "packages": {"": package}}),
            ".npmrc": "audit=false\nupdate-notifier=false\noffline=true\n",
            "sum.js": "module.exports = (a, b) => a - b;\n",
        }
    )
    test = 'require("assert").equal(require("./sum")(1, 2), 3);\n'
    repo.commit({"sum.js": "module.exports = (a, b) => a + b;\n", "sum.test.js": test}, "Make sum add")
    repo.git("tag", "3f2a9c1")


def a_whole_file_arm(repo):
    repo.write({"arms/whole-file.toml": 'source = "none"\nagent = "pi"\nbuiltin_tools = ["read", "write"]\n'})


def the_local_model_example(repo):
    stand_in = re.search(r"\[providers\.anthropic\].*", (repo.path / "armrunner.toml").read_text(), re.DOTALL)[0]
    shutil.copytree(CHECKOUT / "examples/local-model", repo.path, dirs_exist_ok=True)
    config = (repo.path / "armrunner.toml").read_text().partition("[providers.local]")[0]
    # Two tasks stand for the twelve.
    repo.commit({"armrunner.toml": re.sub(r"tasks = \[[^]]*\]", 'tasks = "crlf,tabs"', config) + stand_in})


NEEDS = {
    "bisect.md": a_bug,
    "exports.md": a_run_and_harbor_tasks,
    "models.md": the_local_model_example,
    "scripts.md": a_run,
    "suites.md": a_whole_file_arm,
    "tasks.md": a_fix_in_node,
}


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_turn(repo, provider, page):
    repo.use("pi")
    repo.env["MOCK_KEY"] = KEY
    a_tool_with_a_history(repo, provider)
    NEEDS.get(page.name, lambda repo: None)(repo)

    for command in commands_of(page):
        # tests/execution/cluster/ runs on a cluster. Here, such a command is only planned.
        outcome = repo.run(shlex.join([*command, *(["--dry-run"] if "--ray" in command else [])]))

        assert outcome.out or outcome.err


def test_the_commands_that_the_docs_mention_in_passing_exist_with_their_flags(repo):
    spans = [span for page in PAGES for span in re.findall(r"`armrunner( [^`]*)`", page.read_text())]
    flags_by_command = {}
    for span in spans:
        command = re.match(r"( tasks)?( [a-z][a-z-]*)?", span)[0]
        flags_by_command.setdefault(command, set()).update(re.findall(r"--[a-z-]+", span))

    assert len(flags_by_command) > 8
    for command, flags in flags_by_command.items():
        assert flags <= set(re.findall(r"--[a-z-]+", repo.run(f"{command} --help").out)), command
