"""Where the benchmark's programs and the installed systems are."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).resolve().with_name("programs")
AGENTS = (CHECKOUT / ".agents").resolve()
TOOLS = AGENTS / "conda" / "bin"
"""Node and Bubblewrap."""
PI = AGENTS / "pi"
INSPECT = AGENTS / "peers" / "inspect"
PROMPTFOO = AGENTS / "peers" / "promptfoo"
LITELLM = AGENTS / "peers" / "litellm"
ARMRUNNER = CHECKOUT / "tmp" / "benchmark-venv"
"""Not under .agents, which checkouts may share."""
