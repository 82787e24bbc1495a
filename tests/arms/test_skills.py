"""Finding an arm's skills. Each agent's list is what its pinned CLI offered a model from these files."""

import json

import pytest
from msgspec.structs import replace

from armrunner.arms.arm import Arm
from armrunner.arms.skills import skill_marks, skill_names
from armrunner.settings.schema import ArmConfig
from tests.support.skills import skill

FILES = {
    "skills/pdf-files/SKILL.md": skill("pdf"),
    "skills/pdf-files/inner/SKILL.md": skill("inner"),
    "skills/group/deep/SKILL.md": skill("deep"),
    "skills/.hidden/away/SKILL.md": skill("away"),
    "skills/loose.md": skill("loose"),
    "kit/SKILL.md": skill("top"),
    "kit/skills/usual/SKILL.md": skill("usual"),
    "kit/more/listed/SKILL.md": skill("listed"),
    "kit/.claude-plugin/plugin.json": json.dumps({"name": "kit", "skills": "./more"}),
    "kit/package.json": json.dumps({"pi": {"skills": ["./more"]}}),
}


@pytest.fixture
def arm(repo, monkeypatch):
    repo.write(FILES)
    monkeypatch.chdir(repo.path)
    return lambda agent, **config: Arm(name="a", agent=agent, model="scripted", config=ArmConfig(**config))


@pytest.mark.parametrize(
    ("agent", "key", "own", "bundled"),
    [
        ("claude", "plugins", ["pdf"], ["usual", "listed"]),
        ("codex", "plugins", ["pdf", "inner", "deep"], ["listed"]),
        ("copilot", "plugins", ["pdf", "deep"], ["listed"]),
        ("gemini", "extensions", ["pdf"], ["usual"]),
        ("opencode", "plugins", ["pdf", "inner", "deep"], []),
        ("pi", "extensions", ["pdf", "deep", "loose"], ["listed"]),
    ],
)
def test_skills_are_found_where_the_agent_looks(arm, agent, key, own, bundled):
    found = skill_names(arm(agent, skills=["skills"], **{key: ["kit"]}))

    assert found == dict.fromkeys(own, "skills") | dict.fromkeys(bundled, "kit")


@pytest.mark.parametrize(("agent", "names"), [("claude", ["pdf"]), ("copilot", ["pdf"]), ("codex", [])])
def test_a_plugin_may_be_one_skill(arm, agent, names):
    assert list(skill_names(arm(agent, plugins=["skills/pdf-files"]))) == names


def test_a_pi_manifest_takes_globs_and_leaves_out(arm, repo):
    repo.write({"package.json": json.dumps({"pi": {"skills": ["./kit/*/*", "!kit/more/*"]}})})

    assert skill_names(arm("pi", extensions=[str(repo.path)])) == {"usual": str(repo.path)}


def test_an_arm_is_the_same_as_in_a_run_that_recorded_no_skills(arm):
    earlier = arm("pi", skills=["skills"])
    marks = skill_marks(earlier)

    assert marks
    assert replace(earlier, skills=marks).identity().startswith("3ff5555b1d08d572")
