"""Credentials that are written into an arm's configuration. A run records their names, never their values."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.providers.secrets import MASK, secrets_in
from armrunner.settings.schema import ArmConfig

_Change = Callable[[str | None, dict[str, str]], dict[str, str]]


def without_credentials(config: ArmConfig) -> ArmConfig:
    """Return the configuration with each credential in an `env` table masked."""

    def masked(server: str | None, env: dict[str, str]) -> dict[str, str]:
        return {name: MASK if secrets_in({name: value}) else value for name, value in env.items()}

    return _changed(config, masked)


def with_credentials(config: ArmConfig, declared: Callable[[], ArmConfig]) -> ArmConfig:
    """Restore the masked values from the arm's configuration as it is today."""

    def restored(server: str | None, env: dict[str, str]) -> dict[str, str]:
        if MASK not in env.values():
            return env
        today = declared()
        values = today.env if server is None else today.mcp[server].env if server in today.mcp else {}
        if lost := [name for name, value in env.items() if value == MASK and name not in values]:
            raise UsageError(f"The run does not keep the value of {lost[0]}. Set it in the arm's `env` again.")
        return {name: values[name] if value == MASK else value for name, value in env.items()}

    return _changed(config, restored)


def with_credentials_from_environment(config: ArmConfig) -> ArmConfig:
    """Restore the masked values from variables of the same names, as a cluster's worker does."""

    def restored(server: str | None, env: dict[str, str]) -> dict[str, str]:
        if unset := [name for name, value in env.items() if value == MASK and not os.environ.get(name)]:
            raise UsageError(
                f"{unset[0]} is not set there, and no credential in an arm's `env` is sent to a cluster. "
                "Export it before starting Ray on each worker."
            )
        return {name: os.environ[name] if value == MASK else value for name, value in env.items()}

    return _changed(config, restored)


def _changed(config: ArmConfig, change: _Change) -> ArmConfig:
    servers = {name: replace(server, env=change(name, server.env)) for name, server in config.mcp.items()}
    return replace(config, env=change(None, config.env), mcp=servers)
