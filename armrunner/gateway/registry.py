"""The wire protocols, and which of them a request speaks."""

import importlib
import pkgutil

from armrunner.gateway import wires
from armrunner.gateway.messages import Wire

WIRES: list[Wire] = [
    importlib.import_module(f"{wires.__name__}.{module.name}") for module in pkgutil.iter_modules(wires.__path__)
]


def wire_for(method: str, path: str) -> Wire | None:
    """Return the protocol of a model call, or None for any other request."""
    return next((wire for wire in WIRES if method == "POST" and wire.serves(path)), None)
