"""The shell agent with a provider behind the gateway, and shell commands that call it."""

import json
import shlex

from tests.support.provider import KEY
from tests.support.shell_agent import CONFIG

ENV = {"MOCK_KEY": KEY}
PRICE = '[prices."mock/m1"]\ninput = 0\noutput = 2000\n'
"""Each of the stand-in's answers then costs $0.10."""
_CLIENT = """
import http.client, json, os, sys
host, _, prefix = os.environ["OPENAI_BASE_URL"].removeprefix("http://").partition("/")
body, (path, key, size, hang_up) = json.loads(sys.argv[1]), json.loads(sys.argv[2])
body["messages"][0]["content"] += "x" * size
connection = http.client.HTTPConnection(host)
headers = {"Authorization": f"Bearer {key or os.environ['OPENAI_API_KEY']}"}
connection.request("POST", f"/{prefix}{path}", json.dumps(body), headers)
if not hang_up:
    response = connection.getresponse()
    print(response.status, response.read().decode())
"""


def config(provider, more=""):
    return CONFIG.replace("test/m1", "mock/m1") + provider.config + PRICE + more


def call(*said, model="m1", path="/chat/completions", key="", size=0, hang_up=False):
    """A command that makes one model call, and prints its status and body. The texts take turns, the user's first."""
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said or ["Go."])]
    arguments = (_CLIENT, json.dumps({"model": model, "messages": messages}), json.dumps([path, key, size, hang_up]))
    return f"python3 -IS -c {shlex.join(arguments)}\n"


def send(body):
    """A command that makes this model call, and prints nothing."""
    arguments = (_CLIENT, json.dumps(body), json.dumps(["/chat/completions", "", 0, False]))
    return f"python3 -IS -c {shlex.join(arguments)} > /dev/null\n"
