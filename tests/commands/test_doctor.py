import json

import pytest

from tests.support.homes import contents, lived_in, save

SECRET = "sk-dummy-secret-0123456789"


@pytest.fixture
def repo(tmp_path):
    with lived_in(tmp_path) as repo:
        repo.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
        yield repo


def install(repo, name, version):
    program = repo.path.with_name("bin") / name
    program.write_text(f'#!/bin/sh\n[ "$*" = --version ] && echo {version}\n')
    program.chmod(0o755)


def findings(outcome, subject):
    rows = (line.split(maxsplit=2) for line in outcome.out.splitlines())
    return [(level, text) for level, about, text in rows if about == subject]


def test_with_nothing_configured_it_looks_at_every_installed_agent_and_changes_nothing(repo):
    install(repo, "claude", "2.1.358")
    install(repo, "pi", "9.0.0")
    install(repo, "codex", "0.177.3")
    login = {"accessToken": SECRET, "refreshToken": SECRET, "expiresAt": 1000, "scopes": ["user:inference"]}
    save(repo, {".claude/.credentials.json": {"claudeAiOauth": login}})
    before = contents(repo.home)

    outcome = repo.run("doctor", env={"OPENROUTER_API_KEY": SECRET})

    assert findings(outcome, "claude")[0] == ("ok", "2.1.358, as tested")
    assert "the login in ~/.claude/.credentials.json, which has expired" in findings(outcome, "claude")[1][1]
    assert [level for level, _ in findings(outcome, "pi")] == ["warn", "ok"]
    assert "tested with 1.10.0 and 0.73.1" in outcome.out
    assert findings(outcome, "pi")[1][1] == "openrouter/... will use OPENROUTER_API_KEY."
    assert findings(outcome, "codex")[1][0] == "warn"
    assert findings(outcome, "gemini") == []
    assert findings(outcome, "git")[0][0] == "ok"
    assert len(findings(outcome, "sandbox")) == 1
    assert SECRET not in outcome.out + outcome.err
    assert contents(repo.home) == before


def test_the_configured_agent_and_model_are_checked_and_what_would_be_refused_exits_2(repo):
    repo.write({"armrunner.toml": 'agent = "claude"\nmodel = "anthropic/claude-haiku-4-5"'})
    assert "npm install" in findings(repo.run("doctor", expect=2), "claude")[0][1]
    install(repo, "claude", "2.1.358")

    level, text = findings(repo.run("doctor", expect=2), "claude")[1]
    assert (level, "claude auth login" in text) == ("fix", True)
    assert "will use ANTHROPIC_API_KEY" in repo.run("doctor", env={"ANTHROPIC_API_KEY": SECRET}).out
    assert "needs no credential" in repo.run("doctor --model scripted").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_login_is_read_however_it_was_saved_and_a_broken_one_is_named_without_its_content(repo, encoding):
    install(repo, "pi", "1.10.0")
    file, content = repo.home / ".pi/agent/auth.json", json.dumps({"anthropic": {"type": "api_key", "key": SECRET}})
    file.write_text(content, encoding=encoding)
    assert "the key in ~/.pi/agent/auth.json" in repo.run("doctor --model anthropic/m").out
    file.write_text(content[:-1], encoding=encoding)

    outcome = repo.run("doctor --model anthropic/m", expect=2)

    assert "~/.pi/agent/auth.json is not valid JSON" in outcome.out
    assert SECRET not in outcome.out


def test_a_codex_login_in_the_keyring_is_refused_with_the_way_that_works(repo):
    install(repo, "codex", "0.177.3")
    save(repo, {".codex/config.toml": 'cli_auth_credentials_store = "keyring"'})

    outcome = repo.run("doctor --agent codex --model openai/gpt-5.5", expect=2, env={"OPENAI_API_KEY": SECRET})

    assert 'cli_auth_credentials_store = "file"' in outcome.out


@pytest.mark.agents
def test_a_run_refuses_a_missing_credential_before_it_has_a_folder_and_a_dry_run_warns(repo):
    repo.use("pi")
    command = "--arms default --model anthropic/claude-haiku-4-5 --tasks noop"

    assert "export ANTHROPIC_API_KEY" in repo.refusal(command)
    assert "Warning: There is no key or login for anthropic" in repo.run(f"{command} --dry-run").out


def test_an_arm_with_a_program_of_its_own_has_its_credential_checked(repo):
    install(repo, "next-claude", "2.1.358")
    repo.write({"arms/next.toml": 'source = "none"\nagent = "claude"\nprogram = "next-claude"'})

    outcome = repo.run("doctor --arms next --model anthropic/sonnet", expect=2)

    assert [level for level, _ in findings(outcome, "claude")] == ["ok", "fix"]
