"""What a detector answers."""

from dataclasses import dataclass

from armrunner.settings.schema import ArmConfig


@dataclass(frozen=True)
class Finding:
    what: str
    configs: list[ArmConfig]
    """How it might load, the likeliest first."""
    needs: str | None = None
    """The only agent that can load it."""
    prefers: str | None = None
    """The agent that it was written for."""
    is_for_developers: bool = False
    """Beside anything else, it serves those who work on the repository."""
