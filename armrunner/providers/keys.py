"""The variables that reaching a provider takes: keys and accounts."""

import re

from armrunner.processes.environment import exported_variables
from armrunner.providers.proxies import proxy_environment

_PROVIDERS = (
    "AI_GATEWAY|ANTHROPIC|AZURE_OPENAI|BASETEN|CEREBRAS|DEEPSEEK|FIREWORKS|GEMINI|GOOGLE|GROQ|KIMI|MINIMAX|MISTRAL"
    "|MOONSHOT|NVIDIA|OLLAMA|OPENAI|OPENCODE|OPENROUTER|TOGETHER|XAI|ZAI"
)
_KEY_SUFFIXES = "API_KEY|AUTH_TOKEN|OAUTH_TOKEN|BASE_URL|API_VERSION|RESOURCE_NAME|DEPLOYMENT_NAME_MAP"
AWS_VARIABLES = r"AWS_(?!CONFIG_FILE|SHARED_CREDENTIALS_FILE)\w+"
"""A trial gets its own of those two files."""
_GOOGLE_CLOUD = r"GOOGLE_(?!APPLICATION_CREDENTIALS)\w+|GCLOUD_PROJECT|GCP_PROJECT|VERTEX_LOCATION"
# These open more than a model, or describe an account, so they pass only to the provider that needs them.
_OWN_VARIABLES = {
    "amazon-bedrock": AWS_VARIABLES,
    "anthropic": r"ANTHROPIC_(CUSTOM_HEADERS|IDENTITY_TOKEN(_FILE)?|\w+_ID)",
    "cloudflare-ai-gateway": r"CLOUDFLARE_\w+",
    "cloudflare-workers-ai": r"CLOUDFLARE_\w+",
    "github-copilot": r"COPILOT_GITHUB_TOKEN|GH_TOKEN|GITHUB_TOKEN",
    "google-vertex": _GOOGLE_CLOUD,
    "google-vertex-anthropic": _GOOGLE_CLOUD,
    "huggingface": r"HF_TOKEN",
    "openai": r"OPENAI_(PROJECT(_ID)?|ORGANIZATION|ORG_ID|CUSTOM_HEADERS)",
}


def provider_environment(provider: str) -> dict[str, str]:
    """Return the user's variables that a paid trial needs: providers' keys, this provider's account, and proxies."""
    env = exported_variables(re.compile(rf"({_PROVIDERS}|{variable_prefix(provider)})_({_KEY_SUFFIXES})"))
    if provider in _OWN_VARIABLES:
        env |= exported_variables(re.compile(_OWN_VARIABLES[provider]))
    return env | proxy_environment()


def variable_prefix(provider: str) -> str:
    return re.sub(r"\W", "_", provider).upper()


def is_provider_key(name: str) -> bool:
    return bool(re.fullmatch(rf"({_PROVIDERS})_({_KEY_SUFFIXES})", name))


def holds_a_key(name: str) -> bool:
    """Whether one of `provider_environment`'s variables is a key, and not an address or an account."""
    return name.endswith(("_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN"))


def exported_keys(provider: str) -> list[str]:
    """Return the names of the keys that a paid trial on this provider is given, unless `pass_keys` is false."""
    return [name for name, value in provider_environment(provider).items() if value and holds_a_key(name)]
