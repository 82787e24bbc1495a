"""The tutorial, followed on a terminal. Whatever it says that a command prints must appear."""

import re
import shutil

import pytest

from tests.support.provider import KEY
from tests.support.repo import CHECKOUT
from tests.support.terminal import on_a_terminal

pytestmark = pytest.mark.full

TUTORIAL = (CHECKOUT / "docs/tutorial.md").read_text()
TOOL = "arms/edit-tools/edit_text.py"
STEP = re.compile(r"^```(\w+)\n((?s:.*?))```|^    armrunner (.*)", re.MULTILINE)


def test_the_tutorial_prints_what_it_says(repo, provider):
    shutil.copytree(CHECKOUT / "arms/edit-tools", (repo.path / TOOL).parent, ignore=lambda *_: ["__pycache__"])
    config = (CHECKOUT / "armrunner.toml").read_text()
    repo.commit({"armrunner.toml": config + provider.config.replace("mock", "openai"), ".gitignore": "tmp/\n"})
    repo.env["MOCK_KEY"] = KEY
    shown = ""

    for language, block, command in STEP.findall(TUTORIAL):
        if command:
            # One task of each family stands for the paid run's forty.
            session = on_a_terminal(repo, command + " --sample 1" * ("--budget" in command), typed=b"y\n")
            assert session.code == 0, session.shown
            shown = session.ending
        elif language == "text":
            assert re.search(".*".join(map(re.escape, block.split("..."))), shown, re.DOTALL), shown
        elif language == "diff":
            old, new = (line[1:] for line in block.splitlines())
            (repo.path / TOOL).write_text((repo.path / TOOL).read_text().replace(old, new))
        elif language == "toml":
            assert block in config

    assert provider.answered
    assert shown.startswith("No difference between working and ref:HEAD")
