"""What a detector answers."""

from dataclasses import dataclass

from armrunner.settings.schema import ArmConfig


@dataclass(frozen=True)
class Finding:
    """Something in the repository that an arm could load."""

    what: str
    configs: list[ArmConfig]
    """How it might load, the likeliest first."""
    needs: str | None = None
    """The only agent that can load it."""
    prefers: str | None = None
    """The agent that it was written for."""
    is_for_developers: bool = False
    """It serves those who work on the repository, and is chosen only if nothing else is found."""
