import json
import urllib.error
import urllib.request

import pytest

from tests.support.provider import KEY
from tests.support.shell_agent import CONFIG

SECRETS = {
    "OPENAI_API_KEY": 'sk-"quoted"-0123456789',
    "HANDED": "a1b2c3d4e5f6a7b8c9d0",
    "DEPLOY_TOKEN": "written-in-the-config",
}


def everything_written(outcome):
    return outcome.out + outcome.err + "".join(p.read_text() for p in outcome.folder.rglob("*") if p.is_file())


def test_credentials_are_masked_in_everything_written_and_still_reach_a_resumed_agent(repo):
    config = f'[arm]\npass_env = ["HANDED"]\nenv = {{ DEPLOY_TOKEN = "{SECRETS["DEPLOY_TOKEN"]}" }}'
    script = """
        env; env >&2; env > leak.txt; touch "$HANDED"
        printf '%090d%s' 0 "$HANDED" > a.txt; echo "length ${#DEPLOY_TOKEN}"; echo "bad key $OPENAI_API_KEY" >&2; exit 1
    """
    repo.write({"armrunner.toml": CONFIG + config})
    repo.task("t", prompt=script, after="0" * 80)
    env = {name: SECRETS[name] for name in ("OPENAI_API_KEY", "HANDED")} | {
        "HTTPS_PROXY": "http://me:proxy-password@127.0.0.1:9"
    }

    repo.run(env=env)
    outcome = repo.run("--resume --repeat 2", env=env)

    written = everything_written(outcome)
    for secret in ("0123456789", "a1b2c3d4", "written-in-the", "proxy-password"):
        assert secret not in written
    assert outcome.record["arms"][0]["config"]["env"] == {"DEPLOY_TOKEN": "[masked]"}
    assert outcome.results[1]["detail"].endswith("bad key [masked]")
    assert {"type": "stdout", "text": "length 21"} in outcome.trace(outcome.results[1])


@pytest.mark.agents
def test_a_login_is_usable_in_the_sandbox_and_masked_when_the_agent_prints_it(repo, provider):
    repo.use("pi")
    own = {"baseUrl": provider.url, "api": "openai-completions", "apiKey": "unused", "models": [{"id": "m1"}]}
    files = {"models.json": {"providers": {"own": own}}, "auth.json": {"own": {"type": "api_key", "key": KEY}}}
    repo.at(repo.home / ".pi/agent").write({name: json.dumps(content) for name, content in files.items()})
    provider.replies = [
        ("bash", {"command": "cat $PI_CODING_AGENT_DIR/auth.json; echo >> $PI_CODING_AGENT_DIR/auth.json"})
    ]

    outcome = repo.run("--arms default --model own/m1 --tasks noop --sandbox bwrap")

    assert KEY in provider.everything_sent
    assert KEY not in everything_written(outcome)
    assert (repo.home / ".pi/agent/auth.json").read_text() == json.dumps(files["auth.json"]), "it has only a copy"


def test_the_scripted_server_answers_only_its_own_key(provider):
    request = urllib.request.Request(f"{provider.url}/chat/completions", b"{}", {"Authorization": "Bearer another"})

    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert provider.requests == []


def test_an_ordinary_word_under_a_secret_sounding_name_spoils_no_kept_file(repo, trial):
    config = '[arm]\nenv = { SORT_KEY = "created_at", TOKENIZER = "some-tokenizer" }'

    outcome = trial(
        "echo $TOKENIZER; echo by $SORT_KEY > a.txt", config=config, after="by created_at \n", toml='compare = "text"'
    )

    assert outcome.only["pass"]
    assert {"type": "stdout", "text": "some-tokenizer"} in outcome.trace(outcome.only)
    assert "changed 0 of 1" in repo.run("regrade").err
