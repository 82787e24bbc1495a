"""What counts as a load of a skill, whichever agent made the call."""

import shutil

from armrunner.events import SkillLoaded, ToolCall
from tests.support.provider import KEY
from tests.support.shell_agent import answer, say
from tests.support.skills import loads_in, skill

SHARED_OPENING = "".join(f"House rule {number}.\n" for number in range(9))


def test_a_read_is_a_load_if_the_body_came_back_even_when_the_snapshot_is_gone(repo, provider):
    skills = {
        "skills/pdf-files/SKILL.md": skill("pdf"),
        "skills/twin/SKILL.md": skill("twin", body=SHARED_OPENING),
        "skills/twin-two/SKILL.md": skill("twin-two", body=SHARED_OPENING),
        "skills/short/SKILL.md": skill("short", body="old\n"),
    }
    repo.write(skills | {"armrunner.toml": f'agent = "basic"\n[arm]\nskills = ["skills"]\n{provider.config}'})
    repo.task("only", after="old\n")
    commands = {
        "listing": "ls -R . && grep -rl look .",
        "front-matter": "head -4 pdf-files/SKILL.md",
        "one-line": "grep -rn 'First look' .",
        "missing": "cat pdf/SKILL.md",
        "same-words": "cat $OLDPWD/a.txt",
        "relative": "cd pdf-files && sed -n 1,200p SKILL.md",
        "linked": "ln -s $PWD/pdf-files/SKILL.md $TMPDIR/link && cat -n $TMPDIR/link",
        "failed-later": "cat pdf-files/SKILL.md; false",
        "alike": "cat twin-two/SKILL.md",
        "body-alone": "tail -n +5 twin/SKILL.md",
    }

    def in_the_skills_folder(call_id):
        def reply(request):
            (folder,) = repo.path.glob("tmp/bench-arms/*/skills")
            return ToolCall(call_id, "shell", {"command": f"cd {folder} && {commands[call_id]}"})

        return reply

    provider.replies = list(map(in_the_skills_folder, commands))

    outcome = repo.run("--arms working --model mock/m1 --tasks only --sandbox off", env={"MOCK_KEY": KEY})
    cache = repo.path / "tmp/bench-arms"
    shutil.move(cache, repo.path.with_name("elsewhere"))

    assert outcome.only["tool_errors"] == {"shell": 2}
    assert {load.call: load.name for load in loads_in(outcome, outcome.only)} == {
        "relative": "pdf",
        "linked": "pdf",
        "failed-later": "pdf",
        "alike": "twin-two",
        "body-alone": "twin",
    }


def test_a_declared_agent_prints_a_load_or_reads_the_file_and_one_that_does_both_loads_once(repo, trial):
    repo.write({".claude/skills/pdf/SKILL.md": skill("pdf")})

    def read(call_id, error=False):
        call = say(type="tool_call", id=call_id, name="read", arguments={"path": "pdf/SKILL.md"})
        return call + say(type="tool_result", id=call_id, error=error, output=skill("pdf"))

    steps = [say(type="skill", name="kit:charts"), read("1"), read("2"), say(type="skill", name="pdf"), read("3", True)]

    outcome = trial("".join(steps) + answer(), after="old\n")

    assert loads_in(outcome, outcome.only) == [SkillLoaded("charts"), SkillLoaded("pdf", "1"), SkillLoaded("pdf", "2")]
