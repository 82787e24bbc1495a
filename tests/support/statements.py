"""A stand-in judge, and tasks with statements for the shell agent."""

import re

from tests.support.acting import TALKING, write_tasks
from tests.support.provider import KEY
from tests.support.shell_agent import answer

JUDGE = "--judge mock/j1"
PRICES = '[prices."mock/j1"]\ninput = 100\noutput = 0\n[prices."mock/j2"]\ninput = 200\noutput = 0\n'
COST = 0.1
"""Of one question to mock/j1."""
STATEMENT = "It says hello."


def ruling(met, quote="none"):
    return f"Reason: So it is.\nQuote: {quote}\nDecision: {str(met).lower()}"


def evidence_in(request):
    return re.search("^START OF THE RECORD\n(.*)\nEND OF THE RECORD$", request.user, re.DOTALL | re.MULTILINE)[1]


def fair(request):
    """Holds "It says X." true if a line of the evidence is X."""
    word = re.findall(r"The statement: It says (\w+)", request.user)[-1]
    return ruling(True, word) if f"> {word}" in evidence_in(request).splitlines() else ruling(False)


def judge_by(provider, reply):
    provider.requests.clear()
    provider.replies = [reply] * 500


def set_up(repo, provider, baseline=None, candidate=None, tasks=1, statements=(STATEMENT,), **keys):
    """Two arms with a script each, which by default says hello. Each start of an agent adds a line to `starts`."""
    repo.env["MOCK_KEY"] = KEY
    judge_by(provider, fair)
    write_statements(repo, provider, tasks, statements, **keys)
    start = f"echo >> {repo.home}/starts\n"
    baseline = baseline or answer(text="hello")
    repo.commit({"agent.sh": start + baseline})
    repo.write({"agent.sh": start + (candidate or baseline + "\n")})


def write_statements(repo, provider, tasks=1, statements=(STATEMENT,), **keys):
    expect = [{"judge": each} if isinstance(each, str) else each for each in statements]
    listed = {f"t-{n}": {"prompt": f'n={n}; . "$1/agent.sh"', "expect": expect, **keys} for n in range(tasks)}
    write_tasks(repo, listed, TALKING.replace('"working"', '"ref:HEAD,working"') + provider.config + PRICES)


def starts(repo):
    path = repo.home / "starts"
    return len(path.read_text()) if path.exists() else 0


def by_arm(outcome):
    return {result["arm"]: result for result in outcome.results}
