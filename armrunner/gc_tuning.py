"""Python's garbage collector, tuned for our own processes. Never for a program that imports us."""

import gc

_OBJECTS_AT_START = 200_000
"""More than the imports make, the MCP SDK's included."""
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def collect_garbage_rarely() -> None:
    """Imports and results are not garbage, and searching them every 700 objects is a third of a start."""

    def settle(phase: str, _details: dict[str, int]) -> None:
        if phase == "stop":
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            gc.callbacks.remove(settle)

    gc.set_threshold(_OBJECTS_AT_START)
    gc.callbacks.append(settle)


def freeze_existing_objects() -> None:
    """No later search goes through these objects, not even the one on the way out."""
    gc.freeze()
