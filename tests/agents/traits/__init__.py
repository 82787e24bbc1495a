"""What the conformance suite must know of each agent: a module each, with a list of `Traits` called TRAITS."""

from dataclasses import dataclass, field

DECOY = "PLANTED-CONFIGURATION"


@dataclass(frozen=True)
class Traits:
    agent: str
    installed: str
    """Its folder in .agents/."""
    shell: str
    """Its shell tool, as a request names it."""
    kept: str
    """Another built-in tool."""
    model: str = "m1"
    user_files: dict[str, str] = field(default_factory=dict)
    """Configuration under HOME that would put DECOY into a request."""
    parent_files: dict[str, str] = field(default_factory=dict)
    """The same, for the folders above the workspace."""
    refuses: dict[str, str] = field(default_factory=dict)
    """What it cannot do, with words from the message that says so."""
