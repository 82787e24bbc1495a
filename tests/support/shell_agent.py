"""An agent that a test controls: it runs its prompt as a shell script, with the arm's folder in $1."""

import json
import shlex

CONFIG = """
model = "test/m1"
agent = "shell"
arms = "working"
tasks = "tasks"
sandbox = "off"

[agents.shell]
command = ["sh", "-s", "{arm}"]
"""
A_SERVER = '[providers.test]\nbase_url = "http://127.0.0.1:1/v1"\n'
"""With it the agent could share responses, though nothing answers there."""
SOLVE = "echo new > a.txt\n"


def say(**event):
    return f"printf '%s\\n' {shlex.quote(json.dumps(event))}\n"


def answer(cost=0.01, model="test/m1", text="done", tokens=100):
    usage = {"input": tokens, "output": 10, "cache_read": 0, "cache_write": 0}
    return say(type="model", model=model, text=text, usage=usage, cost=cost)


def refuse(message="429 slow down"):
    return say(type="error", kind="provider", message=message)


def two_arms(repo, baseline, candidate, tasks, config=""):
    """ref:HEAD and working each run a script of their own, in which $n is the task's number."""
    for number in range(tasks):
        repo.task(f"t-{number}", prompt=f'n={number}; . "$1/agent.sh"')
    repo.commit({"armrunner.toml": CONFIG.replace('"working"', '"ref:HEAD,working"') + config, "agent.sh": baseline})
    repo.write({"agent.sh": candidate})
