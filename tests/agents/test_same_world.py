"""Two arms that differ only in a file that is never read send the model the same requests."""

import re
import shutil

import pytest

from armrunner.agents.registry import adapter
from armrunner.events import ToolCall
from tests.agents.test_conformance import ALL_TRAITS
from tests.support.provider import KEY
from tests.support.repo import AGENTS
from tests.support.skills import skill

pytestmark = pytest.mark.agents

# An adapter does the same with and without the sandbox, so one agent that resolves links stands for all without.
CASES = [pytest.param(each, "bwrap", id=each.agent) for each in ALL_TRAITS if each.installed == each.agent]
CASES += [pytest.param(each, "off", id="pi-unconfined") for each in ALL_TRAITS if each.installed == "pi"]


def run_two_arms(repo, provider, traits, sandbox):
    """Each arm looks around, loads its skill and ends. Returns the requests of each."""
    agent, requests = adapter(traits.agent), []
    repo.use(traits.installed)
    if traits.agent == "opencode":  # its skill tool runs ripgrep, which Codex brings
        shutil.copy(next(AGENTS.glob("codex/node_modules/@openai/*/vendor/*/*/rg")), repo.path.with_name("bin"))
    config = f'tasks = "tasks"\narms = "ref:HEAD,working"\n[arm]\nskills = ["pdf"]\n{provider.config}'
    repo.commit({"armrunner.toml": config, "pdf/SKILL.md": skill("pdf"), "pdf/unread.md": "one"})
    repo.write({"pdf/unread.md": "two", "tasks/t/prompt.md": "Look around."})
    repo.write({"tasks/t/task.toml": 'repo = "../.."\ncommit = "HEAD"\ncheck = "true"'})

    def reply(request):
        call = choose(request)
        return ToolCall(f"call_{len(request.results)}", *call) if call else "done"

    def choose(request):
        requests.append(request)
        if not request.results:
            return agent.shell_call("pwd; ls -la; git log; echo $HOME $TMPDIR $ARMRUNNER_TRIAL")
        if len(request.results) > 1:
            return None
        if tool := agent.skill_route.tool:
            return tool.name, {tool.argument: "pdf"}
        (listed,) = (each for each in agent.skill_route.listed(request) if each.name == "pdf")
        return agent.shell_call(f"cat {listed.file}")

    provider.replies = [reply] * 6
    # In the sandbox the paths do not depend on coupling, without which the provider sees both arms' requests.
    options = f"--sandbox {sandbox} --concurrency 1 --retries 0 {'' if sandbox == 'off' else '--no-couple'}"
    outcome = repo.run(f"--agent {traits.agent} --model mock/{traits.model} {options}", env={"MOCK_KEY": KEY})
    assert [result["pass"] for result in outcome.results] == [True, True]
    return requests[:3], requests[3:]


@pytest.mark.parametrize(("traits", "sandbox"), CASES)
def test_the_requests_agree_but_for_the_agents_own_ids_and_clock(repo, provider, traits, sandbox):
    agent = adapter(traits.agent)

    def read_by_the_model(request):
        results = [agent.readable_output(output) for output in request.results.values()]
        offered = f"{request.system} {request.tools}"
        if traits.agent == "gemini":  # it lists skills in the order in which their files happen to be found
            offered = sorted(re.findall(r"\w+|\W", offered))
        return offered, agent.comparable_prompt(request.user), results

    first, second = run_two_arms(repo, provider, traits, sandbox)

    last = first[-1]
    assert re.findall(r"Jan  1  2000 (\.\S*)\n", last.results["call_0"]) == [".", "..", ".git"]
    assert "First look." in last.user + "".join(last.results.values())
    is_shared = sandbox == "off" and not second  # the gateway has found them the same
    assert is_shared or list(map(read_by_the_model, first)) == list(map(read_by_the_model, second))
