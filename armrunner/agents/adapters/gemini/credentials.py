"""Gemini CLI's credential: of the kind that the user has selected, else of the kind that they have."""

import io
import json
import re
from dataclasses import replace
from pathlib import Path

from armrunner.agents.credentials.clouds import google_credential
from armrunner.agents.credentials.credential import Credential, CredentialError, Login, Renewal, display_path
from armrunner.agents.credentials.sources import endpoint_credential, exported_env, read_json
from armrunner.agents.endpoints import PUBLIC_URLS
from armrunner.agents.files import text_of, users_folder
from armrunner.arms.arm import Arm
from armrunner.events.fields import amount, mapping, text
from armrunner.providers.names import split_model

VERTEX = "google-vertex"
KEY_TYPE = "gemini-api-key"
QUIET = {"privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False}}
HEADLESS = {"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"}
_API = PUBLIC_URLS["google"].removesuffix("/v1beta")
_LOGIN_TYPE = "oauth-personal"
_LOGIN = ".gemini/oauth_creds.json"
_KEY_STORE = ".gemini/gemini-credentials.json"
_VARIABLES = re.compile(
    r"GEMINI_(API_KEY(_AUTH_MECHANISM)?|CLI_CUSTOM_HEADERS)|CODE_ASSIST_ENDPOINT"
    r"|GOOGLE_(API_KEY|CLOUD_((QUOTA_)?PROJECT(_ID)?|LOCATION)|(GEMINI|VERTEX)_BASE_URL|GENAI_API_VERSION)"
)


def find(arm: Arm) -> Credential:
    if declared := endpoint_credential(arm):
        return declared
    home = users_folder("GEMINI_CLI_HOME", ".")
    env = _saved_variables(home) | exported_env(arm)
    kind = "vertex-ai" if split_model(arm.model)[0] == VERTEX else _selected(home, env)
    if kind == _LOGIN_TYPE:
        found = _login(home / _LOGIN, env)
    elif kind == KEY_TYPE:
        found = replace(_key(home / _KEY_STORE, env), address=env.get("GOOGLE_GEMINI_BASE_URL", _API).rstrip("/"))
    else:
        found = google_credential(env)
    passed = {name: value for name, value in env.items() if _VARIABLES.fullmatch(name)}
    # `useExternal` skips the CLI's search for a key, which would load .gemini/.env from any folder above.
    auth = {"selectedType": kind, "useExternal": kind == KEY_TYPE}
    return replace(found, env=passed | found.env, settings=auth)


def _saved_variables(home: Path) -> dict[str, str]:
    from dotenv import dotenv_values  # of no use to a scripted run

    saved = io.StringIO(text_of(home / ".gemini/.env") or text_of(home / ".env"))
    return {name: value for name, value in dotenv_values(stream=saved, interpolate=False).items() if value}


def _selected(home: Path, env: dict[str, str]) -> str:
    settings = read_json(home / ".gemini/settings.json")
    auth = mapping(mapping(settings.get("security")).get("auth"))
    if selected := text(auth.get("selectedType") or settings.get("selectedAuthType")):
        return selected
    for variable, kind in (("GOOGLE_GENAI_USE_GCA", _LOGIN_TYPE), ("GOOGLE_GENAI_USE_VERTEXAI", "vertex-ai")):
        if env.get(variable) == "true":
            return kind
    return _LOGIN_TYPE if (home / _LOGIN).exists() and "GEMINI_API_KEY" not in env else KEY_TYPE


def _key(store: Path, env: dict[str, str]) -> Credential:
    if "GEMINI_API_KEY" in env:
        return Credential("GEMINI_API_KEY", keys=(env["GEMINI_API_KEY"],))
    if store.is_file():  # encrypted for this user and machine, which the sandbox keeps
        return Credential(f"the key in {display_path(store)}", files={f"home/{_KEY_STORE}": text_of(store)})
    raise CredentialError(
        "Gemini CLI has no key, but for any in the keychain, which is not read. Export GEMINI_API_KEY."
    )


def _login(path: Path, env: dict[str, str]) -> Credential:
    given: dict[str, str] = {
        name: env[name] for name in ("GOOGLE_GENAI_USE_GCA", "GOOGLE_CLOUD_ACCESS_TOKEN") if name in env
    }
    if len(given) == 2:
        return Credential("GOOGLE_CLOUD_ACCESS_TOKEN", given, keys=())
    advice = "Run `gemini` and sign in, or choose an API key there with /auth and export GEMINI_API_KEY."
    if not (tokens := read_json(path)):
        raise CredentialError(f"Gemini CLI is set to use a Google login, and {display_path(path)} holds none. {advice}")
    settings = QUIET | {"security": {"auth": {"selectedType": _LOGIN_TYPE}}}
    renewal = Renewal(
        command=["gemini", "--list-extensions", "--skip-trust"],
        env=HEADLESS,
        files={"home/.gemini/settings.json": json.dumps(settings)},
        links={f"home/{_LOGIN}": str(path)},
    )
    expires = (amount(tokens.get("expiry_date")) or 0) / 1000
    login = Login(file=str(path), expires=expires, expiry_keys=["expiry_date"], renewal=renewal, advice=advice)
    copy = {name: value for name, value in tokens.items() if name != "refresh_token"}
    files = {f"home/{_LOGIN}": json.dumps(copy)}
    return Credential(f"the login in {display_path(path)}", files=files, login=login, keys=())
