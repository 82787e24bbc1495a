"""Which of the workflow's variables are providers' keys."""

import os
import re

from armrunner.providers.keys import holds_a_key
from armrunner.settings.schema import Config

_OTHER_KEYS = re.compile(
    r"AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK|WEB_IDENTITY_TOKEN_FILE)"
    r"|(CODEX|GOOGLE_CLOUD)_ACCESS_TOKEN|GOOGLE_APPLICATION_CREDENTIALS|COPILOT_GITHUB_TOKEN|HF_TOKEN"
    r"|ANTHROPIC_IDENTITY_TOKEN(_FILE)?|(ANTHROPIC|OPENAI)_CUSTOM_HEADERS|CLOUDFLARE_API_TOKEN"
)
_FOR_NPM = "NODE_AUTH_TOKEN"
"""It is named like a key, and `setup` needs it for private packages."""


def key_variables(config: Config) -> list[str]:
    declared = {provider.api_key_env for provider in config.providers.values()}
    return [
        name
        for name in os.environ
        if name in declared or _OTHER_KEYS.fullmatch(name) or (holds_a_key(name) and name != _FOR_NPM)
    ]
