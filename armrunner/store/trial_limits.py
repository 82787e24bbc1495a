"""The limits that a trial runs under. A resume may change them, but never within a block."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from armrunner.settings.flags import flag_name
from armrunner.settings.schema import Settings
from armrunner.store.result import BlockKey


class TrialLimits(Struct, frozen=True):
    timeout: float
    max_turns: int | None
    trial_budget: float | None
    max_output_mb: float
    max_workspace_mb: float

    @classmethod
    def of(cls, settings: Settings) -> "TrialLimits":
        return cls(*(getattr(settings, key) for key in cls.__struct_fields__))

    def applied_to(self, settings: Settings) -> Settings:
        return replace(settings, **asdict(self))

    def differing_from(self, other: "TrialLimits") -> list[str]:
        """The names of the limits whose values differ."""
        return [key for key in self.__struct_fields__ if getattr(self, key) != getattr(other, key)]

    def as_flags(self, keys: list[str]) -> str:
        values = {flag_name(key): getattr(self, key) for key in keys}
        return " and ".join(f"no {flag}" if value is None else f"{flag} {value:g}" for flag, value in values.items())


class KeptLimits(Struct, frozen=True):
    """Blocks that began under other limits than the run has now."""

    limits: TrialLimits
    blocks: list[BlockKey]
