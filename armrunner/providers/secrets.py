"""Telling which values are credentials, so that they can be masked."""

import re
from collections.abc import Mapping

MASK = "[masked]"
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSW(OR)?D|CREDENTIAL|AUTH|COOKIE|PASSPHRASE|(^|_)PAT)S?($|_)", re.IGNORECASE
)
_SHORTEST_SECRET = 8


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
    """Return the values that look like credentials in the text of a JSON or INI file."""
    pairs = re.findall(r"""([\w-]+)"?\s*[:=]\s*(?:"((?:[^"\\\n]|\\.)*)"|([^"\s{\[,]+))""", content)
    named = (
        quoted or bare for name, quoted, bare in pairs if _SECRET_NAME.search(name) or name in ("access", "refresh")
    )
    return [value for value in named if len(value) >= _SHORTEST_SECRET and not value.isdigit() and value[0] != "/"]
