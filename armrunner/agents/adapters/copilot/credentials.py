"""Copilot's credential: a provider's key, or GitHub's token from a variable, the keyring, its own file or `gh`.

GitHub's tokens are not refreshed, so each is handed over as a variable.
"""

import os
import shutil
from contextlib import suppress

from armrunner.agents.credentials.credential import Credential, CredentialError, display_path
from armrunner.agents.credentials.sources import (
    endpoint_credential,
    exported_env,
    first_set,
    from_keyring,
    output_of,
    read_json,
)
from armrunner.agents.endpoints import public_credential
from armrunner.agents.files import users_folder
from armrunner.arms.arm import Arm
from armrunner.events.fields import mapping, text
from armrunner.providers.names import split_model

GITHUB = "github-copilot"
_TOKEN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_HOST_VARIABLES = ("COPILOT_GH_HOST", "GH_HOST")


def find(arm: Arm) -> Credential:
    if declared := endpoint_credential(arm):
        return declared
    provider, env = split_model(arm.model)[0], exported_env(arm)
    if provider != GITHUB:
        if not os.environ.get(name := f"{provider.upper()}_API_KEY"):
            raise CredentialError(f"{name} is not set. Export it, or write {GITHUB}/<id> to use your Copilot plan.")
        return public_credential(provider)
    hosts = {name: env[name] for name in _HOST_VARIABLES if name in env}
    if variable := first_set(env, *_TOKEN_VARIABLES):
        return Credential(variable, hosts, keys=())
    if found := _own_login() or _from_gh(next(iter(hosts.values()), "github.com")):
        return found
    raise CredentialError("Copilot has no login within reach. Run `copilot login`, or export COPILOT_GITHUB_TOKEN.")


def _own_login() -> Credential | None:
    path = users_folder("COPILOT_HOME", ".copilot") / "config.json"
    config = read_json(path)
    if not (account := mapping(config.get("lastLoggedInUser"))):
        return None
    host = text(account.get("host"))
    name = f"{host}:{text(account.get('login'))}"
    entry = (mapping(config.get("copilotTokens")) | mapping(config.get("authTokens"))).get(name)
    if token := text(entry) or text(mapping(entry).get("token")):
        return _token(f"the login in {display_path(path)}", token, host)
    in_keyring = from_keyring("copilot-cli", name)
    return _token("the login in the keyring", in_keyring, host) if in_keyring else None


def _from_gh(host: str) -> Credential | None:
    if shutil.which("gh"):
        with suppress(CredentialError):
            return _token("the login of gh", output_of(["gh", "auth", "token", "--hostname", host], "gh"), host)
    return None


def _token(source: str, token: str, host: str) -> Credential:
    env = {"COPILOT_GITHUB_TOKEN": token, "COPILOT_GH_HOST": host.removeprefix("https://")}
    return Credential(source, env, keys=())
