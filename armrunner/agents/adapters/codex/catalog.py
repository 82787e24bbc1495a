"""Codex's catalogue of models, which decides a model's prompt and tools."""

import json
from functools import cache

from armrunner.agents.installation import CliError, run_cli_cached
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.events.fields import count, mapping, records, text
from armrunner.providers.names import SCRIPTED, split_model


def entry_for(arm: Arm) -> Record | None:
    """Return the entry with the longest slug that the id starts with, as Codex does. `scripted` gets the default."""
    model_id, program = split_model(arm.model)[1], arm.program or "codex"
    if model_id == SCRIPTED:
        return min(_bundled(program), key=lambda entry: count(entry.get("priority")) or 0) | {"slug": SCRIPTED}
    matches = [entry for entry in _bundled(program) if model_id.split("/", 1)[-1].startswith(text(entry.get("slug")))]
    return max(matches, key=lambda entry: len(text(entry.get("slug"))), default=None)


def least_effort(entry: Record | None) -> str:
    """Return the model's lowest reasoning level. No model in the catalogue can do without reasoning."""
    levels = records(mapping(entry).get("supported_reasoning_levels"))
    return text(levels[0].get("effort")) if levels else "none"


@cache
def _bundled(program: str) -> list[Record]:
    command = [program, "debug", "models", "--bundled"]
    try:
        models = records(mapping(json.loads(run_cli_cached(command))).get("models"))
    except (CliError, ValueError):
        models = []
    if not models:
        raise UsageError(f"`{' '.join(command)}` listed no models. Upgrade Codex.")
    return models
