"""Codex's credential: CODEX_API_KEY, then what `codex login` stored, then OPENAI_API_KEY."""

import base64
import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from armrunner.agents.credentials.credential import Credential, CredentialError, Login, Renewal, display_path
from armrunner.agents.credentials.sources import endpoint_credential, exported_env, first_set, read_json, read_toml
from armrunner.agents.endpoints import PUBLIC_URLS
from armrunner.agents.files import parse_object, users_folder
from armrunner.arms.arm import Arm
from armrunner.events import Record
from armrunner.events.fields import amount, mapping, text

_COPY = "codex/auth.json"
_CHATGPT = "https://chatgpt.com/backend-api/codex"
_ADVICE = "Run `codex login`, or export CODEX_API_KEY."
_EXPIRED_TOKEN = f"e30.{base64.urlsafe_b64encode(json.dumps({'exp': 100}).encode()).decode()}.e30"


def find(arm: Arm) -> Credential:
    env = exported_env(arm)
    transport = {name: env[name] for name in ("CODEX_CA_CERTIFICATE",) if name in env}
    found = endpoint_credential(arm) or _with_address(_for_openai(env, transport, arm))
    return replace(found, env=transport | found.env)


def _with_address(found: Credential) -> Credential:
    if found.keys is None:
        return found
    usual = _CHATGPT if found.login else PUBLIC_URLS["openai"]
    address = text(found.settings.get("openai_base_url")).rstrip("/") or usual
    return replace(found, address=address, needs_network=found.login is not None)


def _for_openai(env: dict[str, str], transport: dict[str, str], arm: Arm) -> Credential:
    folder = users_folder("CODEX_HOME", ".codex")
    config = read_toml(folder / "config.toml")
    addresses: Record = {key: config[key] for key in ("openai_base_url", "chatgpt_base_url") if key in config}
    gateway = mapping(mapping(config.get("model_providers")).get(text(config.get("model_provider"))))
    to_gateway: Record = {"openai_base_url": gateway["base_url"]} if "base_url" in gateway else {}
    if (name := gateway.get("env_key")) in ("CODEX_API_KEY", "OPENAI_API_KEY") and name in env:
        return Credential(name, {"CODEX_API_KEY": env[name]}, settings=to_gateway, keys=(env[name],))
    addresses |= to_gateway if gateway.get("requires_openai_auth") else {}
    if name := first_set(env, "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"):
        keys = (env[name],) if name == "CODEX_API_KEY" else None
        return Credential(name, {name: env[name]}, settings=addresses, keys=keys)
    in_keyring = config.get("cli_auth_credentials_store") in ("keyring", "auto")
    stored = {} if config.get("cli_auth_credentials_store") == "keyring" else read_json(folder / "auth.json")
    if stored:
        return replace(_stored(folder / "auth.json", stored, transport, arm), settings=addresses)
    if in_keyring:
        raise CredentialError(
            "Codex keeps its login in the keyring, where a run cannot renew it safely. Export CODEX_API_KEY, "
            f'or set cli_auth_credentials_store = "file" in {display_path(folder / "config.toml")} '
            "and run `codex login`."
        )
    if "OPENAI_API_KEY" not in env:
        raise CredentialError(f"Codex has no login in {display_path(folder / 'auth.json')}. {_ADVICE}")
    # Codex itself reads neither variable. That address belongs with that key, and with no other credential.
    own: Record = {"openai_base_url": env["OPENAI_BASE_URL"]} if "OPENAI_BASE_URL" in env else addresses
    return Credential(
        "OPENAI_API_KEY", {"CODEX_API_KEY": env["OPENAI_API_KEY"]}, settings=own, keys=(env["OPENAI_API_KEY"],)
    )


def _stored(path: Path, stored: Record, transport: dict[str, str], arm: Arm) -> Credential:
    tokens, mode = mapping(stored.get("tokens")), stored.get("auth_mode")
    if not tokens or mode == "apikey" or (not mode and stored.get("OPENAI_API_KEY")):
        files, key = {_COPY: json.dumps(stored | {"tokens": None})}, text(stored.get("OPENAI_API_KEY"))
        return Credential(f"the key in {display_path(path)}", files=files, keys=(key,) if key else None)
    renewal = Renewal(
        command=["codex", "debug", "models"],
        env=transport | {"CODEX_HOME": "{state}/codex"},
        files={"codex/config.toml": "[analytics]\nenabled = false\n"},
        links={_COPY: str(path), "codex/auth.lock": str(path.with_name("auth.lock"))},
    )
    login = Login(
        file=str(path),
        expires=_expiry(text(tokens.get("access_token"))),
        expiry_keys=["tokens", "access_token"],
        when_expired=_EXPIRED_TOKEN,
        renewal=renewal,
        advice=_ADVICE,
    )
    copy = stored | {"tokens": tokens | {"refresh_token": ""}, "last_refresh": datetime.now(UTC).isoformat()}
    copy |= {} if arm.passes_keys else {"OPENAI_API_KEY": None}
    return Credential(f"the login in {display_path(path)}", files={_COPY: json.dumps(copy)}, login=login, keys=())


def _expiry(token: str) -> float:
    """Return when an access token, which is a JWT, expires, or 0 if it does not say."""
    with suppress(IndexError, ValueError):
        return amount(parse_object(base64.urlsafe_b64decode(token.split(".")[1] + "==")).get("exp")) or 0
    return 0
