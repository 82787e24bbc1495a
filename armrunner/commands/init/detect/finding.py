"""What a detector answers."""

from dataclasses import dataclass

from armrunner.settings.schema import ArmConfig

KINDS = ("extension", "plugin", "mcp", "skills", "tools", "project")


@dataclass(frozen=True)
class Finding:
    """Something in the repository that an arm could load."""

    kind: str
    """One of `KINDS`."""
    what: str
    configs: list[ArmConfig]
    """How it might load, the likeliest first."""
    needs: str | None = None
    """The agent that it is made for, and that a run uses unless told otherwise."""
    also: tuple[str, ...] = ()
    """The other agents that can load it, where it `needs` one."""
    prefers: str | None = None
    """The agent that it was written for."""
    is_for_developers: bool = False
    """It serves those who work on the repository, and is chosen only if nothing else is found."""

    @property
    def named(self) -> ArmConfig:
        """The likeliest way to load it that names its files."""
        return next(config for config in self.configs if not config.project)

    @property
    def places(self) -> list[str]:
        """The paths that are its own. The whole repository is no one's."""
        return [path for path in self.named.paths if path != "."]

    def loads_in(self, agent: str) -> bool:
        return self.needs in (None, agent) or agent in self.also
