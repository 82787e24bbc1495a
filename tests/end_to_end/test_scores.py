"""From `[[expect]]` and `[metrics]` to the verdict, through the real command."""

from tests.support.acting import call, write_tasks
from tests.support.shell_agent import CONFIG, answer

TWO_ARMS = CONFIG.replace('"working"', '"ref:HEAD,working"') + '[metrics.rejected]\ntool = "put"\nfailed = true\n'


def test_two_tasks_get_a_verdict_in_score_on_themselves(repo):
    task = {"prompt": '. "$1/agent.sh"', "expect": [{"tool": "find"}, {"tool": "put"}, {"tool": "never"}]}
    write_tasks(repo, {"one": task, "two": task}, TWO_ARMS)
    repo.commit({"agent.sh": call("find") + call("put") + answer()})
    repo.write({"agent.sh": call("put", failed=True) + answer()})

    assert "--scope these --repeat 20 (at the very least 3)" in repo.run("--metric score --dry-run").out
    outcome = repo.run("--metric score --scope these --repeat 3 --fail-on 'worse,rejected>+0.5'", expect=1)

    assert outcome.out.startswith("**`working` is worse than `ref:HEAD` in score on these tasks only**: 33.3% against")
    assert "cannot reach any verdict" not in outcome.err
    assert [gate["tripped"] for gate in outcome.summary["gates"]] == [True, True]
    assert [each["subject"] for each in outcome.summary["disputed_expectations"]] == ["tool find"] * 2
    assert "--scope" in repo.refusal("report --scope any")


def test_a_skill_is_not_compared_with_no_skill_on_its_triggers(repo):
    config = 'agent = "basic"\nmodel = "scripted"\ntasks = "tasks"\n[arm]\nskills = ["pdf"]\nscript = "builtin"\n'
    write_tasks(repo, {"one": {"prompt": "Read a.pdf.", "expect": [{"skill": "pdf", "max": 0}]}}, config)
    repo.commit({"pdf/SKILL.md": "---\nname: pdf\ndescription: Handles PDF files.\n---\nDo it well.\n"})

    outcome = repo.run("--arms default,working --fail-on worse", expect=1)

    assert "this run cannot compare working with default" in outcome.err
    assert outcome.out.startswith("**Nothing was compared between `working` and `default`**")
    assert "| `pdf` | `working` | - | 0/1 (0%) |" in outcome.out
