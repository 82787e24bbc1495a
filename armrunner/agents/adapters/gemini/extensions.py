"""Gemini extensions: folders with a gemini-extension.json."""

from pathlib import Path

from armrunner.agents.files import read_object, write_json
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events.fields import items, mapping, text
from armrunner.files.manifests import GEMINI_MANIFEST


def check(arm: Arm, folder: Path) -> None:
    manifest = read_object(folder / GEMINI_MANIFEST)
    if not manifest.get("name") or not manifest.get("version"):
        raise UsageError(
            f"The arm '{arm.name}' has the extension '{folder.name}', but Gemini CLI loads only Python files, and "
            f"folders whose {GEMINI_MANIFEST} is JSON with a name and a version. Correct `extensions`, or that file."
        )
    declared = manifest.get("contextFileName")
    for name in map(text, items(declared) or [declared]):
        if name and not (folder / name).exists():  # the CLI passes over it without a word
            raise UsageError(
                f"The arm '{arm.name}' has no {name}, which its {GEMINI_MANIFEST} names. Add it, or build it."
            )


def link(folder: Path, installed: Path) -> None:
    """Write what `gemini extensions link` would, without its questions."""
    write_json(installed / ".gemini-extension-install.json", {"type": "link", "source": str(folder)})


def server_names(folder: Path) -> list[str]:
    return list(mapping(read_object(folder / GEMINI_MANIFEST).get("mcpServers")))
