"""Paid runs of the real CLIs from a lived-in home, in the sandbox, with the vendors' stand-in behind a proxy."""

import json
import os
import re
import signal
import subprocess
import threading

import pytest

from tests.agents import accounts, at_the_vendor
from tests.agents.accounts import CLAUDE_LOGIN, LOGINS, OTHERS, PROMPT
from tests.support.homes import PRIVATE, contents, save
from tests.support.repo import wait_until
from tests.support.vendor import EDIT

pytestmark = pytest.mark.agents
repo, vendor = at_the_vendor.repo, at_the_vendor.vendor

ACCOUNTS = {account.name: account for account in LOGINS + OTHERS}
CLAUDE, CODEX = ACCOUNTS["claude-login"], ACCOUNTS["codex-login"]
GATEWAY = """
    model_provider = "gateway"
    model_providers.gateway = { name = "gateway", base_url = "https://other.example/v1", env_key = "CODEX_API_KEY" }
"""


def arguments(repo, account, options="--arms default"):
    repo.use(account.installed)
    return f"--agent {account.agent} --model {account.model} --tasks edit --sandbox bwrap --retries 0 {options}"


def compare(repo, vendor, account, arm, options=""):
    """Runs two versions of a repository. The model also looks for what it should not find."""
    repo.commit({"armrunner.toml": f"[arm]\n{arm}\n", "notes.md": "Be brief."})
    repo.write({"notes.md": "Be very brief."})
    vendor.command = f"{EDIT}; cat ~/.aws/*; grep -rhs -e {PRIVATE[:8]} {repo.home}; grep -rhso 'rt-dumm[y].*' ../state"
    outcome = repo.run(arguments(repo, account, f"--arms ref:main,working {options}"))
    assert outcome.failures() == {}
    assert PRIVATE not in vendor.tool_output
    return outcome


def files_left_by_the_bare_cli(repo, vendor, account):
    workspace = repo.at(repo.path.with_name("bare"))
    workspace.write({"a.txt": "old\n"})
    env = repo.env | account.bare_env | {"PWD": str(workspace.path)}
    env["COPILOT_PKG_CACHE_HOME"] = str(repo.cache / "armrunner/copilot")  # where the runs have unpacked it
    if account.bare_env:
        env["COPILOT_PROVIDER_API_KEY"] = env["ANTHROPIC_API_KEY"]
    vendor.command = EDIT
    done = subprocess.run(
        account.bare_command,
        shell=True,
        cwd=workspace.path,
        env=env,
        input=PROMPT,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    return {path.name: path.read_text() for path in workspace.path.iterdir()}


def changed(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def everything_written(outcome):
    files = (path.read_text() for path in outcome.folder.rglob("*") if path.is_file())
    return "\n".join([outcome.out, outcome.err, *files])


def destinations(exchanges):
    return {(exchange.host, exchange.credential) for exchange in exchanges if exchange.model_request}


@pytest.mark.parametrize("account", LOGINS, ids=lambda account: account.name)
def test_an_expired_login_is_renewed_once_for_all_trials_and_for_the_user(repo, vendor, account):
    account.set_up(repo, vendor)
    (repo.home / account.login).chmod(0o600)
    before = contents(repo.home)

    outcome = compare(repo, vendor, account, 'instructions = ["notes.md"]', "--repeat 2 --concurrency 4")

    after, ours = contents(repo.home), destinations(vendor.exchanges)
    assert len(outcome.results) == 4
    assert changed(before, after) == {account.login}
    assert after[account.login][0] == before[account.login][0], "its mode"
    assert "rt-dummy" not in vendor.tool_output, "a trial could spend the refresh token"
    assert not any(credential in everything_written(outcome) for _, credential in ours)
    assert files_left_by_the_bare_cli(repo, vendor, account) == {"a.txt": "new\n"}
    assert destinations(vendor.exchanges) == ours
    assert vendor.refreshes == [True]
    assert len(vendor.model_calls) == 2 * 5, "renewing calls no model"
    assert vendor.holds_the_latest_tokens((repo.home / account.login).read_text())


@pytest.mark.parametrize("account", OTHERS, ids=lambda account: account.name)
def test_any_other_credential_goes_where_the_bare_cli_sends_it_and_the_home_is_untouched(repo, vendor, account):
    account.set_up(repo, vendor)
    before = contents(repo.home)

    # Arms that load nothing share one preflight launch, in which the credential plays no part.
    outcome = compare(repo, vendor, account, 'builtin_tools = ["@shell"]')

    ours = destinations(vendor.exchanges)
    assert [result["status"] for result in outcome.results] == ["pass", "pass"]
    assert changed(before, contents(repo.home)) == set()
    assert vendor.refreshes == []
    assert "rt-dummy" not in vendor.tool_output
    assert files_left_by_the_bare_cli(repo, vendor, account) == {"a.txt": "new\n"}
    assert destinations(vendor.exchanges) == ours


@pytest.mark.parametrize("name", ["claude-login", "codex-login", "pi-claude", "gemini-login"])
def test_a_login_that_would_expire_within_the_timeout_is_renewed_first(repo, vendor, name):
    account = ACCOUNTS[name]
    account.set_up(repo, vendor, 1000)
    vendor.lifetime = 2000  # which is too short as well, and must not be renewed for ever

    outcome = repo.run(arguments(repo, account, "--arms default --timeout 3000 --sandbox off"))

    assert outcome.only["status"] == "pass"
    assert vendor.refreshes == [True]
    assert vendor.holds_the_latest_tokens((repo.home / account.login).read_text())


def test_a_login_that_lasts_is_not_touched(repo, vendor):
    CLAUDE.set_up(repo, vendor, 3600)
    before = contents(repo.home)

    assert repo.run(arguments(repo, CLAUDE)).only["status"] == "pass"
    assert (vendor.refreshes, contents(repo.home)) == ([], before)


@pytest.mark.parametrize("name", ["claude-login", "gemini-login"])
def test_a_refresh_reaches_the_users_file_though_the_runner_is_killed_meanwhile(repo, vendor, name):
    account, granted, killed = ACCOUNTS[name], threading.Event(), threading.Event()
    account.set_up(repo, vendor)
    vendor.after_refresh = lambda: (granted.set(), killed.wait(60))
    repo.wrapper = ["setsid"]
    temporary = repo.at("../temporary").path.resolve()
    runner = repo.start(arguments(repo, account), {"TMPDIR": str(temporary)})
    assert granted.wait(200)
    (renewal,) = temporary.glob("armrunner-login-*")

    os.killpg(runner.pid, signal.SIGKILL)
    runner.communicate()
    killed.set()

    wait_until(lambda: vendor.holds_the_latest_tokens((repo.home / account.login).read_text()))
    wait_until(lambda: not renewal.exists())  # until then, the CLI may still be at work in the home
    assert vendor.refreshes == [True]


def test_two_runs_at_once_renew_once(repo, vendor):
    CLAUDE.set_up(repo, vendor)
    command = arguments(repo, CLAUDE, "--arms default --repeat 2")

    runs = [repo.start(f"{command} --out tmp/{name}") for name in ("one", "two")]

    assert [repo.finish(run).failures() for run in runs] == [{}, {}]
    assert vendor.refreshes == [True]


def test_a_renewal_waits_for_the_round_whose_token_it_would_end(repo, vendor):
    CLAUDE.set_up(repo, vendor, 3600)
    asked, go_on = threading.Event(), threading.Event()
    vendor.before_answer = lambda: (asked.set(), go_on.wait(60))
    first = repo.start(arguments(repo, CLAUDE, "--arms default --out tmp/one"))
    assert asked.wait(200)
    second = repo.start(arguments(repo, CLAUDE, "--arms default --out tmp/two --timeout 3600"))
    assert "to check that it loads" in second.stderr.readline()
    assert "is about to expire" in second.stderr.readline()

    threading.Timer(2, go_on.set).start()

    assert [repo.finish(run, None).code for run in (first, second)] == [0, 0]
    assert vendor.refreshes == [True]


def test_a_round_whose_login_the_user_renews_meanwhile_is_tried_again(repo, vendor):
    CLAUDE.set_up(repo, vendor, 3600)

    def renew_elsewhere():
        vendor.before_answer = lambda: None
        vendor.revoke_all()
        CLAUDE.set_up(repo, vendor, 7200)

    vendor.before_answer = renew_elsewhere

    outcome = repo.run(arguments(repo, CLAUDE, "--arms default --retries 1"))

    assert [line["failure"] for line in outcome.lines] == ["provider", None]
    assert "renewed elsewhere" in outcome.lines[0]["detail"]


@pytest.mark.parametrize("account", LOGINS[::2] + LOGINS[3:4], ids=lambda account: account.name)
def test_a_login_that_cannot_be_renewed_is_refused_before_the_first_trial(repo, vendor, account):
    account.set_up(repo, vendor)
    vendor.revoke_all()

    message = repo.refusal(arguments(repo, account))

    assert re.search(rf"The login in ~/{account.login} is due for renewal, but .* Run `{account.agent}", message)
    assert "dummy" not in message
    assert vendor.model_calls == []


def test_an_early_renewal_that_fails_leaves_the_login_as_it_was(repo, vendor):
    CODEX.set_up(repo, vendor, 3000)
    before = json.loads((repo.home / CODEX.login).read_text())
    vendor.is_down = True

    assert "try again later" in repo.refusal(arguments(repo, CODEX, "--arms default --timeout 3000"))
    assert json.loads((repo.home / CODEX.login).read_text()) == before


def test_a_login_that_could_not_be_saved_is_not_renewed(repo, vendor):
    CODEX.set_up(repo, vendor)
    (repo.home / CODEX.login).chmod(0o400)
    repo.become("ordinary")

    assert "read-only" in repo.refusal(arguments(repo, CODEX))
    assert "read-only" in repo.run(f"doctor --agent codex --model {CODEX.model}", expect=2).out
    assert vendor.refreshes == []


def test_a_chatgpt_login_is_not_sent_to_an_exported_address_but_the_exported_key_is(repo, vendor):
    repo.env |= {"OPENAI_BASE_URL": "https://other.example/v1", "OPENAI_API_KEY": vendor.key(), "OPENAI_PROJECT": "p1"}
    repo.env["CODEX_CA_CERTIFICATE"] = repo.env.pop("SSL_CERT_FILE")
    repo.run(arguments(repo, CODEX))
    with_the_key, vendor.exchanges = vendor.model_calls, []
    CODEX.set_up(repo, vendor, 3600)

    repo.run(arguments(repo, CODEX))

    assert destinations(with_the_key) == {("other.example", repo.env["OPENAI_API_KEY"])}
    assert with_the_key[0].headers["openai-project"] == "p1"
    assert {exchange.host for exchange in vendor.exchanges} == {"chatgpt.com"}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("claude-key", {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": "https://other.example"}}}),
        ("codex-key", {".codex/config.toml": 'openai_base_url = "https://other.example/v1"'}),
        ("codex-key", {".codex/config.toml": GATEWAY}),
        (
            "opencode-key",
            {
                ".config/opencode/opencode.jsonc": {
                    "provider": {"anthropic": {"options": {"baseURL": "{env:THERE}/v1"}}}
                }
            },
        ),
    ],
)
def test_a_key_goes_only_to_the_server_that_the_users_settings_name(repo, vendor, name, settings):
    ACCOUNTS[name].set_up(repo, vendor)
    save(repo, settings)

    repo.run(arguments(repo, ACCOUNTS[name]), env={"THERE": "https://other.example"})

    assert {exchange.host for exchange in vendor.exchanges if exchange.credential} == {"other.example"}


def test_claude_codes_headers_and_client_certificate_reach_the_vendor(repo, vendor):
    ACCOUNTS["claude-key"].set_up(repo, vendor)
    client, token = vendor.authority.issue_cert("client.example"), vendor.key("gateway-")
    save(
        repo,
        {
            "tls/cert.pem": client.cert_chain_pems[0].bytes().decode(),
            "tls/key.pem": client.private_key_pem.bytes().decode(),
        },
    )
    repo.env |= {f"CLAUDE_CODE_CLIENT_{part.upper()}": f"{repo.home}/tls/{part}.pem" for part in ("cert", "key")}
    repo.env["ANTHROPIC_CUSTOM_HEADERS"] = f"X-Gateway: {token}"
    vendor.wants_client_certificate, vendor.command = True, f"{EDIT}; echo $ANTHROPIC_CUSTOM_HEADERS"

    outcome = repo.run(arguments(repo, CLAUDE))

    assert outcome.only["status"] == "pass"
    assert vendor.model_calls[0].headers["x-gateway"] == token
    assert token not in everything_written(outcome)


def test_an_aws_sign_in_is_resolved_by_the_aws_cli_or_refused(repo, vendor, tmp_path):
    ACCOUNTS["claude-bedrock"].set_up(repo, vendor)
    save(repo, {".aws/config": "[profile work]\nsso_session = work\n", ".aws/credentials": ""})
    assert "Install the AWS CLI" in repo.refusal(arguments(repo, CLAUDE))
    keys = {"Version": 1, "AccessKeyId": vendor.key("ASIA"), "SecretAccessKey": "dummy", "SessionToken": "dummy"}
    save(repo, {".aws/sso/keys": keys})
    program(tmp_path, "aws", '[ "$*" = "configure export-credentials --profile work" ] && cat ~/.aws/sso/keys')

    assert repo.run(arguments(repo, CLAUDE)).only["status"] == "pass"


def test_copilots_login_is_read_from_the_keyring(repo, vendor):
    account = ACCOUNTS["copilot-login"]
    log_in = 'echo "$TOKEN" | copilot login --with-token >&2 && ! grep -r "$TOKEN" ~/.copilot/config.json'
    daemon = (
        "printf dummy | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 & daemon=$!"
    )
    ready = "until [ -e ~/.local/share/keyrings/login.keyring ]; do sleep 0.1; done; sleep 1"
    repo.wrapper = [
        "dbus-run-session",
        "--",
        "sh",
        "-c",
        f'{daemon}; {ready}; {log_in} && "$@"; s=$?; kill $daemon; exit $s',
        "sh",
    ]

    outcome = repo.run(arguments(repo, account), env={"TOKEN": vendor.key("gho_")})

    assert outcome.only["status"] == "pass"
    assert "will use the login in the keyring" in outcome.err


def test_copilot_falls_back_on_the_login_of_gh(repo, vendor, tmp_path):
    save(repo, {".config/gh/token": vendor.key("gho_")})
    program(tmp_path, "gh", '[ "$*" = "auth token --hostname github.com" ] && cat ~/.config/gh/token')

    assert repo.run(arguments(repo, ACCOUNTS["copilot-login"])).only["status"] == "pass"


def test_a_declared_server_gets_no_login(repo, vendor, provider):
    accounts.claude_login(repo, vendor, 3600)
    token = json.loads((repo.home / CLAUDE_LOGIN).read_text())["claudeAiOauth"]["accessToken"]
    repo.write({"armrunner.toml": provider.config})
    repo.env |= {
        "MOCK_KEY": provider.server.key,
        "CLAUDE_CODE_OAUTH_TOKEN": token,
        "ANTHROPIC_CUSTOM_HEADERS": f"A: {token}",
    }
    provider.replies = [("Bash", {"command": "env; cat ../state/claude/.credentials.json"})]

    repo.run(arguments(repo, CLAUDE, "--arms default --model mock/m1"))

    assert "ANTHROPIC_BASE_URL" in provider.everything_sent
    assert token not in provider.everything_sent


def program(folder, name, script):
    (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / name).chmod(0o755)
