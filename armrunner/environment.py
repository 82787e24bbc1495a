"""The environment that agents and checks run in. It is rebuilt, not inherited."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

MASK = "[masked]"
_SYSTEM = re.compile(
    r"LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)
_PROXY = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSW(OR)?D|CREDENTIAL|AUTH|COOKIE|PASSPHRASE|(^|_)PAT)S?($|_)", re.IGNORECASE
)
_SHORTEST_SECRET = 8

# Version managers' shims look under HOME unless told otherwise, and HOME is fresh.
_TOOLCHAIN_HOMES = {
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "PYENV_ROOT": ".pyenv",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}
_PROVIDERS = (
    "AI_GATEWAY|ANTHROPIC|AZURE_OPENAI|BASETEN|CEREBRAS|DEEPSEEK|FIREWORKS|GEMINI|GOOGLE|GROQ|KIMI|MINIMAX|MISTRAL"
    "|MOONSHOT|NVIDIA|OLLAMA|OPENAI|OPENCODE|OPENROUTER|TOGETHER|XAI|ZAI"
)
_KEY_SUFFIXES = "API_KEY|AUTH_TOKEN|OAUTH_TOKEN|BASE_URL|API_VERSION|RESOURCE_NAME|DEPLOYMENT_NAME_MAP"
_GOOGLE_CLOUD = r"GOOGLE_(?!APPLICATION_CREDENTIALS)\w+|GCLOUD_PROJECT|GCP_PROJECT|VERTEX_LOCATION"
# These open more than a model, or describe an account, so they pass only to the provider that needs them.
_OWN_VARIABLES = {
    "amazon-bedrock": r"AWS_(?!CONFIG_FILE|SHARED_CREDENTIALS_FILE)\w+",  # a trial gets its own of those
    "anthropic": r"ANTHROPIC_(CUSTOM_HEADERS|IDENTITY_TOKEN(_FILE)?|\w+_ID)",
    "cloudflare-ai-gateway": r"CLOUDFLARE_\w+",
    "cloudflare-workers-ai": r"CLOUDFLARE_\w+",
    "github-copilot": r"COPILOT_GITHUB_TOKEN|GH_TOKEN|GITHUB_TOKEN",
    "google-vertex": _GOOGLE_CLOUD,
    "google-vertex-anthropic": _GOOGLE_CLOUD,
    "huggingface": r"HF_TOKEN",
    "openai": r"OPENAI_(PROJECT(_ID)?|ORGANIZATION|ORG_ID|CUSTOM_HEADERS)",
}


def base_environment(home: Path, temp: Path) -> dict[str, str]:
    return {
        **_matching(_SYSTEM),
        **_toolchain_homes(os.environ.get("HOME")),
        **{name: folder for name in _TOOLCHAIN_HOMES if (folder := os.environ.get(name))},
        "PATH": _absolute(os.environ.get("PATH", os.defpath)),
        "HOME": str(home),
        "TMPDIR": str(temp),
        "TERM": "dumb",
    }


def make_home(home: Path) -> None:
    """With an identity, without which git refuses to commit."""
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\n\tname = User\n\temail = user@localhost\n")


@cache
def _toolchain_homes(home: str | None) -> dict[str, str]:
    folders = {name: Path(home or Path.home(), place) for name, place in _TOOLCHAIN_HOMES.items()}
    return {name: str(folder) for name, folder in folders.items() if os.path.isdir(folder)}  # noqa: PTH112


@cache
def _absolute(search_path: str) -> str:
    """A relative entry would mean the workspace, where the agent can put anything."""
    return os.pathsep.join(str(Path(entry).absolute()) for entry in search_path.split(os.pathsep) if entry)


def provider_environment(provider: str) -> dict[str, str]:
    """Keys and proxies: what reaching a real model takes."""
    env = _matching(re.compile(rf"({_PROVIDERS}|{variable_prefix(provider)})_({_KEY_SUFFIXES})"))
    if provider in _OWN_VARIABLES:
        env |= _matching(re.compile(_OWN_VARIABLES[provider]))
    return env | proxy_environment()


def proxy_environment() -> dict[str, str]:
    if not (env := _matching(_PROXY)):
        return {}
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1,localhost"]))
    return env | {"no_proxy": direct, "NO_PROXY": direct}


def variable_prefix(provider: str) -> str:
    return re.sub(r"\W", "_", provider).upper()


def is_provider_key(name: str) -> bool:
    return bool(re.fullmatch(rf"({_PROVIDERS})_({_KEY_SUFFIXES})", name))


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """The values that look like credentials, by their variable's name or as the password in a URL."""
    named = [value for name, value in env.items() if _SECRET_NAME.search(name) and not value.startswith("/")]
    passwords = [match[1] for value in env.values() if (match := re.search(r"://[^/:@]*:([^/@]+)@", value))]
    sent = (value for name, value in env.items() if name.endswith("_HEADERS"))
    headers = filter(looks_like_a_token, re.split(r"[\s:,]+", " ".join(sent)))
    return [value for value in (*named, *passwords, *headers) if len(value) >= _SHORTEST_SECRET and not value.isdigit()]


def looks_like_a_token(value: str) -> bool:
    return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.-][\w+=./-]{15,}", value))


def secrets_in_file(content: str) -> list[str]:
    """The same for a credential's file, as JSON or INI, which an agent can print as easily."""
    pairs = re.findall(r"""([\w-]+)"?\s*[:=]\s*(?:"((?:[^"\\\n]|\\.)*)"|([^"\s{\[,]+))""", content)
    named = (
        quoted or bare for name, quoted, bare in pairs if _SECRET_NAME.search(name) or name in ("access", "refresh")
    )
    return [value for value in named if len(value) >= _SHORTEST_SECRET and not value.isdigit() and value[0] != "/"]


def _matching(pattern: re.Pattern[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ if pattern.fullmatch(name)}
