"""The real CLIs through the gateway, with the vendors' stand-in behind it."""

import json
import re
import signal

import pytest

from armrunner.agents.registry import adapter
from armrunner.events import ToolCall
from armrunner.gateway.matching import comparable
from tests.agents import at_the_vendor
from tests.agents.accounts import LOGINS, OTHERS, Account, variable
from tests.support.homes import save
from tests.support.provider import USAGE
from tests.support.random_model import shell_call
from tests.support.repo import read_lines, wait_until
from tests.support.vendor import EDIT

pytestmark = pytest.mark.agents
repo, vendor = at_the_vendor.repo, at_the_vendor.vendor

ACCOUNTS = {account.name: account for account in LOGINS + OTHERS}
ACCOUNTS["basic-key"] = Account("basic", "key", "openai/gpt-5.5", variable("OPENAI_API_KEY"))
AGENTS = ["pi", "claude", "codex", "gemini", "opencode", "copilot", "basic"]
STORED = ["pi-command", "claude-console", "claude-helper", "codex-stored-key"]
LOOK_FOR_KEYS = (
    "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -ao 'sk-dumm[y]\\w*'; grep -rIho 'sk-dumm[y]\\w*' .."
)
OF_THE_CONNECTION = {"accept-encoding", "connection", "content-length", "transfer-encoding"}
ONLY_AT_THE_VENDORS_ADDRESS = {
    "claude": (r"x-claude-.*|x-client-request-id", "diagnostics"),
    "codex": ("x-codex-installation-id", ""),
    "pi": ("anthropic-beta", "thread"),
}
"""The headers and the field that a CLI leaves out at any other address. docs/gateway.md lists them."""


def arguments(repo, vendor, name, arm="", options=""):
    account = ACCOUNTS[name]
    account.set_up(repo, vendor, *([3600] if account.login else []))
    repo.use(account.installed)
    repo.write({"armrunner.toml": f"[arm]\n{arm}\n"})
    common = "--arms default --tasks edit --sandbox bwrap --retries 0"
    return f"--agent {account.agent} --model {account.model} {common} {options}"


def tokens_of(calls):
    return {name: getattr(USAGE, name) * calls for name in USAGE.__struct_fields__}


def everything_written(outcome):
    return "\n".join(
        [outcome.out, outcome.err, *(path.read_text() for path in outcome.folder.rglob("*") if path.is_file())]
    )


@pytest.mark.parametrize("name", [*(f"{agent}-key" for agent in AGENTS), *STORED])
def test_a_trial_without_keys_or_network_is_counted_as_the_vendor_counts_it(repo, vendor, name):
    command = arguments(repo, vendor, name, "pass_keys = false\nnetwork = false")
    others = {"groq": {"type": "api_key", "key": vendor.key()}}
    repo.env["GROQ_API_KEY"] = vendor.key()
    if name == "pi-key":
        save(
            repo,
            {".pi/agent/auth.json": others, ".pi/agent/models.json": {"providers": {"x": {"apiKey": vendor.key()}}}},
        )
    if name == "opencode-key":
        save(repo, {".local/share/opencode/auth.json": others})
    vendor.command = f"{EDIT}; {LOOK_FOR_KEYS}; grep -c : /proc/net/dev; echo looked"

    outcome = repo.run(command)

    result, calls = outcome.only, vendor.model_calls
    assert (result["status"], result["gateway"], result["model_verified"]) == ("pass", True, True)
    assert (result["model_calls"], result["tokens"]) == (len(calls), tokens_of(len(calls)))
    assert [model.rpartition("/")[2] for model in result["models"]] == [calls[0].model_request.model]
    assert result["paid"] == result["cost"] > 0
    assert "looked" in vendor.tool_output
    assert "sk-dummy" not in vendor.tool_output + everything_written(outcome)


@pytest.mark.parametrize("agent", AGENTS)
def test_the_vendor_gets_the_requests_that_it_gets_directly(repo, vendor, agent):
    command = arguments(repo, vendor, f"{agent}-key", options="--max-turns 1")
    repo.run(f"{command} --gateway off")
    direct, vendor.exchanges = vendor.model_calls[0], []

    result = repo.run(command).only

    (passed,) = vendor.model_calls
    assert (result["failure"], result["tokens"]) == ("too-many-turns", tokens_of(1))
    assert (passed.host, passed.path, passed.credential) == (direct.host, direct.path, direct.credential)
    lost_headers, lost_fields = ONLY_AT_THE_VENDORS_ADDRESS.get(agent, ("", ""))
    differing = (passed.headers.keys() ^ direct.headers.keys()) - OF_THE_CONNECTION
    assert [header for header in differing if not re.fullmatch(lost_headers, header)] == []
    ours, theirs = (json.loads(comparable(json.loads(each.data), adapter(agent).noise)) for each in (passed, direct))
    theirs.pop(lost_fields, None)
    if agent == "claude":  # at the vendor's address, the same text is cut in two for a shared cache
        ours["system"], theirs["system"] = (
            "".join(part["text"] for part in each["system"]).replace("\n", "") for each in (ours, theirs)
        )
    assert ours == theirs


@pytest.mark.parametrize("agent", AGENTS)
def test_an_interrupted_round_keeps_what_it_had_spent(repo, vendor, agent):
    vendor.command = "sleep 600"
    running = repo.start(arguments(repo, vendor, f"{agent}-key", options="--out tmp/run"))
    trace = repo.path / "tmp/run/traces/default/edit#1.jsonl"
    wait_until(lambda: trace.exists() and b'"armrunner.call"' in trace.read_bytes(), 200)

    running.send_signal(signal.SIGINT)

    repo.finish(running, 130)
    (line,) = read_lines(repo.path / "tmp/run/results.jsonl")
    assert (line["status"], line["gateway"], line["tokens"]) == ("error", True, tokens_of(len(vendor.model_calls)))


@pytest.mark.parametrize(
    ("name", "passes"),
    [
        ("claude-login", True),
        ("codex-login", True),
        ("pi-chatgpt", True),
        ("pi-legacy-claude", True),
        ("gemini-login", False),
        ("copilot-login", False),
    ],
)
def test_a_login_passes_the_gateway_with_its_own_token_or_goes_direct_and_says_so(repo, vendor, name, passes):
    outcome = repo.run(arguments(repo, vendor, name, "pass_keys = false"))

    assert (outcome.only["status"], outcome.only["gateway"]) == ("pass", passes)
    assert ("did not pass the gateway" in outcome.out) != passes


@pytest.mark.parametrize(
    ("name", "arm", "options", "message"),
    [
        ("gemini-login", "", "--gateway on", "cannot run with --gateway on, as gemini cannot be redirected"),
        ("claude-bedrock", "pass_keys = false", "", "Set `pass_keys = true`"),
        ("codex-login", "network = false", "", "cannot run with `network = false`"),
    ],
)
def test_what_needs_the_gateway_is_refused_where_it_cannot_be_used(repo, vendor, name, arm, options, message):
    assert message in repo.refusal(arguments(repo, vendor, name, arm, options))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_broken_or_empty_response_is_the_providers_error(repo, vendor, agent):
    repo.task("cut", prompt="CUT-SHORT")
    repo.task("empty", prompt="LEFT-EMPTY")
    vendor.spoil = lambda request, content: content[: len(content) // 2] if "CUT-SHORT" in request.user else b""
    command = arguments(repo, vendor, f"{agent}-key").replace("--tasks edit", "--tasks cut,empty")

    outcome = repo.run(command, expect=3)

    assert outcome.failures() == {"cut": "provider", "empty": "provider"}


DELEGATE = """
    import { spawnSync } from "node:child_process";
    export default function (pi) {
      pi.registerTool({
        name: "delegate", label: "Delegate", description: "Hand a job to a child agent.",
        parameters: { type: "object", properties: { job: { type: "string" } }, required: ["job"] },
        async execute(id, { job }) {
          const flags = ["-p", "--no-session", "--no-extensions", "--model", "anthropic/claude-haiku-4-5"];
          return { content: [{ type: "text", text: spawnSync("pi", flags, { input: job }).stdout.toString() }] };
        },
      });
    }
"""


def test_a_child_agents_spend_counts_and_the_trial_budget_stops_it(repo, vendor):
    """Each call costs $0.10. Alone the agent makes four; with a child, two of its own and the child's four."""
    price = '[prices."anthropic/claude-haiku-4-5"]\ninput = 0\noutput = 2000\n'
    command = arguments(repo, vendor, "pi-key", f'extensions = ["delegate.js"]\n{price}')
    repo.write({"delegate.js": DELEGATE})

    def model(request):
        if any(tool.name == "delegate" for tool in request.tools):
            return "done" if request.results else ToolCall("call_1", "delegate", {"job": "Edit the file."})
        return shell_call(request, EDIT) if len(request.results) < 3 else "done"

    vendor.model = model

    outcome = repo.run(f"{command} --arms working --metric cost")
    spent, vendor.exchanges = {result["arm"]: result for result in outcome.results}, []
    shown = repo.run("show edit").out
    assert re.search(r"1. delegate.*┆ Child agent 1.*4,200 tokens.*┆ +Edit the file.*┆ 3. bash", shown, re.DOTALL)
    stopped = repo.run(f"{command} --trial-budget 0.35".replace("--arms default", "--arms working")).only

    assert [spent[arm]["cost"] for arm in ("default", "working")] == pytest.approx([0.4, 0.6])
    assert (spent["working"]["status"], spent["working"]["child_calls"]) == ("pass", 4)
    assert "`working` costs 1.50x as much as `default`" in outcome.out
    assert (stopped["failure"], stopped["cost"], len(vendor.model_calls)) == ("over-limit", pytest.approx(0.4), 4)
    limited = repo.run(f"{command} --trial-budget 0.5".replace("--arms default", "--arms working")).only
    assert limited["failure"] == "over-limit"
