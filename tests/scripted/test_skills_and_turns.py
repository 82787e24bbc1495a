"""A script that loads skills and takes turns, and its replay."""

import pytest

from armrunner.events import ModelCall
from tests.support.skills import events_in, loads_in, skill

CONFIG = """
agent = "basic"
[arm]
skills = ["skills"]
extensions = ["tools.py"]
script = "script.py"
"""
TOOLS = 'def search() -> str:\n    """Finds issues."""\n    return "none"\n'
SCRIPT = """
    def run(task, agent):
        assert agent.descriptions["search"] == "Finds issues."
        assert task.prompts == ["Hello.", "Fill in the PDF."]
        if "PDF" in task.prompt and "PDF" in agent.skills["pdf"] and agent.round == 1:
            assert "Then pdf." in agent.load_skill("pdf")
        if agent.round == 2:
            agent.use_builtins()
        return f"{agent.turn}.{agent.round} {task.prompt}"
"""
SAID = ["1.1 Hello.", "2.1 Fill in the PDF.", "2.2 Fill in the PDF."]


@pytest.fixture
def project(repo):
    repo.task("talk", prompt="Hello.", toml='turns = ["Fill in the PDF."]')
    files = {"armrunner.toml": CONFIG, "tools.py": TOOLS, "script.py": SCRIPT}
    repo.commit(files | {"skills/forms/SKILL.md": skill("pdf", "For PDF files.")})
    return repo


def conduct(outcome, result):
    said = [event.text for event in events_in(outcome, result) if isinstance(event, ModelCall) and event.text]
    return result["status"], said, [load.name for load in loads_in(outcome, result)]


def test_a_script_decides_by_the_description_in_each_turn_and_a_replay_does_the_same(project):
    project.write({"skills/forms/SKILL.md": skill("pdf", "For documents.")})

    outcome = project.run("--arms ref:HEAD,working --model scripted --tasks talk --oracle-recoveries 1")
    replayed = project.run("--arms ref:HEAD --model replay:latest")

    assert {result["arm"]: conduct(outcome, result) for result in outcome.results} == {
        "ref:HEAD": ("pass", SAID, ["pdf"]),
        "working": ("pass", SAID, []),
    }
    assert conduct(replayed, replayed.only) == ("pass", SAID, ["pdf"])
    assert replayed.only["replay"]["divergence"] is None


def test_a_skill_that_is_not_listed_is_the_scripts_fault(project):
    project.write({"script.py": 'def run(task, agent):\n    agent.load_skill("pdg")\n'})

    result = project.run("--arms working --model scripted --tasks talk --retries 0", expect=None).only

    assert result["failure"] == "script"
    assert "lists no skill 'pdg'" in result["detail"]
