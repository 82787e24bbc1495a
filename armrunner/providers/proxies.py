"""The user's proxies, which a request to this machine must not go through."""

import re
from collections.abc import Mapping

from armrunner.processes.environment import exported_variables

_PROXY = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)
_LOOPBACK = ("127.0.0.1", "localhost")


def proxy_environment() -> dict[str, str]:
    return sparing_loopback(exported_variables(_PROXY))


def sparing_loopback(env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables with this machine among the hosts that need no proxy."""
    if not any(map(_PROXY.fullmatch, env)):
        return dict(env)
    hosts = (env.get("no_proxy") or env.get("NO_PROXY") or "").split(",")
    direct = "*" if hosts == ["*"] else ",".join(dict.fromkeys(filter(None, [*hosts, *_LOOPBACK])))
    return {**env, "no_proxy": direct, "NO_PROXY": direct}


def proxies_in(env: Mapping[str, str]) -> dict[str, str]:
    """Return the proxies by scheme, and under `no` the hosts that need none. A name in lower case wins."""
    named = sorted((name, value) for name, value in sparing_loopback(env).items() if value and _PROXY.fullmatch(name))
    by_scheme = {name.lower().removesuffix("_proxy"): value for name, value in named}
    return {
        scheme: value if scheme == "no" or "://" in value else f"http://{value}" for scheme, value in by_scheme.items()
    }
