"""Pi's credential: what `/login` stored, then the key in the user's models.json, then a variable."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from armrunner.agents.adapters.pi.addresses import address_of
from armrunner.agents.credentials.auth_files import entries_for, stored_keys, stored_login, unstored_credential
from armrunner.agents.credentials.credential import Credential, Renewal, display_path
from armrunner.agents.credentials.sources import endpoint_credential, exported_env, output_of, read_json
from armrunner.agents.endpoints import KEY_VARIABLE
from armrunner.agents.files import text_of, users_folder
from armrunner.arms.arm import Arm
from armrunner.events import Record
from armrunner.events.fields import mapping, text
from armrunner.providers.names import split_model

OFFLINE = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
_COPY = "pi/auth.json"
USERS_MODELS = "pi/models.json"
_STORE = "models-store.json"
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_LOG_IN = "Run `pi` and /login"
_RENEW = Path(__file__).with_name("renew.mjs")


def users_agent_folder() -> Path:
    return users_folder("PI_CODING_AGENT_DIR", ".pi/agent")


def find(arm: Arm) -> Credential:
    folder, provider = users_agent_folder(), split_model(arm.model)[0]
    declared = endpoint_credential(arm)
    if declared and (arm.provider.base_url or os.environ.get("OLLAMA_HOST")):
        return declared
    models = read_json(folder / "models.json")
    models["providers"] = entries_for(arm, mapping(models.get("providers")), provider)
    own = mapping(models["providers"].get(provider))
    if declared and not own:
        return declared
    catalogues = {USERS_MODELS: json.dumps(models)} if models["providers"] else {}
    catalogues |= {f"pi/{_STORE}": text_of(folder / _STORE)} if (folder / _STORE).is_file() else {}
    found = _find(arm, folder / "auth.json", own, catalogues)
    found = replace(found, address=address_of(arm, own, found))
    # Keys in those files may be the names of variables.
    named = re.findall(r'["$]\{?([A-Z][A-Z0-9_]{3,})\b', catalogues.get(USERS_MODELS, "") + found.files[_COPY])
    env = {name: os.environ[name] for name in named if name in os.environ and name not in ("HOME", "PATH")}
    return replace(found, env=env | found.env, files=catalogues | found.files)


def _find(arm: Arm, path: Path, own: Record, catalogues: dict[str, str]) -> Credential:
    provider, entries = split_model(arm.model)[0], read_json(path)
    # A provider's extension may go by a longer name than the login that it uses, as anthropic-cc does.
    names = [provider, *(name for name in entries if arm.provider.extension and provider.startswith(name))]
    name = next((name for name in names if name in entries), provider)
    entries = entries_for(arm, entries, name)
    entry, keys = mapping(entries.get(name)), stored_keys(entries)
    if entry.get("type") == "oauth":
        return stored_login(
            path, entries, name, _COPY, _renewal(arm, name, path, catalogues), f"{_LOG_IN}, or use a key."
        )
    key = text(entry.get("key") if name in keys else own.get("apiKey"))
    where = display_path(path if name in keys else path.with_name("models.json"))
    if key.startswith("!"):  # a command, which may need the user's home or keychain
        value = output_of(["sh", "-c", key[1:]], f"The command for {provider}'s key in {where}")
        relayed = {name: entry | {"type": "api_key", "key": f'!printf %s "${KEY_VARIABLE}"'}}
        files = {_COPY: json.dumps(keys | relayed)}
        return Credential(f"the key from the command in {where}", {KEY_VARIABLE: value}, files, keys=(value,))
    if key:
        found = Credential(f"the key in {where}", keys=tuple(map(_resolved, (key, text(own.get("apiKey"))))))
    elif arm.provider.extension:
        found = Credential("whatever its provider extension finds")
    else:
        found = unstored_credential(provider, exported_env(arm) | mapping(entry.get("env")), _LOG_IN)
    return replace(found, files=found.files | {_COPY: json.dumps(keys)})


def _resolved(key: str) -> str:
    """A stored key, which may be the name of a variable, with or without a `$`."""
    named = _VARIABLE.search(key)
    return os.environ.get(named[1] if named else key, key)


def _renewal(arm: Arm, name: str, path: Path, catalogues: dict[str, str]) -> Renewal:
    extensions = [part for extension in (*arm.provider.extension, str(_RENEW)) for part in ("-e", extension)]
    return Renewal(
        command=["pi", "-p", "--no-session", "--no-extensions", "--no-skills", "--model", arm.model, *extensions],
        env=OFFLINE | {"PI_CODING_AGENT_DIR": "{state}/pi", "ARMRUNNER_PI_PROVIDER": name},
        files=catalogues,
        links={_COPY: str(path)},
    )
