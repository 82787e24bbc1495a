"""What a judge is told of the arm's own files."""

from tests.support.acting import write_tasks
from tests.support.shell_agent import answer, say
from tests.support.statements import JUDGE, evidence_in, judge_by, ruling, set_up


def test_a_scripts_result_is_shown_and_a_load_only_where_the_statement_is_about_it(repo, provider):
    work = (
        say(type="skill", name="pdf")
        + 'printf \'{"type":"tool_call","id":"s","name":"bash","arguments":{"command":"sh %s/audit.sh"}}\\n\' "$1"\n'
        + say(type="tool_result", id="s", output="7 forms")
        + answer(text="hello")
    )
    set_up(repo, provider, work, work)
    judge_by(provider, ruling(True))
    expect = [{"judge": "It counts."}, {"judge": "It reads the skill.", "with_only": True}]
    config = (repo.path / "armrunner.toml").read_text()
    write_tasks(repo, {"both": {"prompt": '. "$1/agent.sh"', "expect": expect}}, config)

    repo.run(f"{JUDGE} --tasks both --arms working")

    shown = [evidence_in(request) for request in provider.requests]
    assert ["> 7 forms" in each for each in shown] == [True, True]
    assert sorted("SKILL.md of a skill:\n> pdf" in each for each in shown) == [False, True]
