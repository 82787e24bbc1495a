"""The files that a trial changed, as the run folder keeps them."""

import json
import os
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

import msgspec

from armrunner.files.disk import read_tree, write_tree
from armrunner.files.operations import remove
from armrunner.files.tree import Changes, Entry
from armrunner.tasks.workspace import EndState

_LONGEST_KEPT_PATH = 512


def save_end_state(folder: Path, left: EndState) -> None:
    """Save what a trial left: its changed files, their modes, and the list of what could not be saved."""
    _save_changes(folder, left.changes)
    if left.replaced:
        _replaced(folder).write_bytes(msgspec.json.encode(left.replaced))
    if left.modes or left.unkept:
        _extras(folder).write_text(json.dumps({"modes": left.modes, "unkept": left.unkept}, indent=1))


def remove_end_state(folder: Path) -> None:
    for path in (folder, _extras(folder), _listing(folder), _replaced(folder)):
        remove(path)


def read_end_state(folder: Path) -> EndState:
    """Read back what a trial left."""
    extras = json.loads(_extras(folder).read_text()) if _extras(folder).exists() else {}
    replaced = msgspec.json.decode(_replaced(folder).read_bytes(), type=Changes) if _replaced(folder).exists() else {}
    return EndState(read_changes(folder), extras.get("modes", {}), extras.get("unkept", []), replaced)


def _save_changes(folder: Path, changes: Changes) -> None:
    """Files go into the folder. Deletions, links and the like are listed beside it, where they can do no harm."""
    files, others = {}, {}
    for path, entry in changes.items():
        if entry is None:
            others[path] = ["deleted", ""]
        elif entry.is_file and len(path) <= _LONGEST_KEPT_PATH and ".git" not in path.split("/"):
            files[path] = entry
        else:
            others[path] = [entry.kind, os.fsdecode(entry.data)]
    write_tree(folder, files)
    if others:
        _listing(folder).write_text(json.dumps(others, indent=1))


def read_changes(folder: Path) -> Changes:
    others = json.loads(_listing(folder).read_text()) if _listing(folder).exists() else {}
    return read_tree(folder) | {
        path: None if kind == "deleted" else Entry(os.fsencode(data), kind) for path, (kind, data) in others.items()
    }


def copy_end_states(source: Path, destination: Path) -> None:
    """Copy a trial's saved files, and those of its earlier turns and of its first graded round if it has them."""
    turns = [(turn_folder(source, turn), turn_folder(destination, turn)) for turn in _saved_turns(source)]
    for original, copy in (
        (source, destination),
        (first_round_folder(source), first_round_folder(destination)),
        *turns,
    ):
        if original.is_dir():
            save_end_state(copy, read_end_state(original))


def first_round_folder(folder: Path) -> Path:
    """The folder for the first round's files, in a trial that had a recovery round."""
    return folder.with_name(f"{folder.name}.first")


def turn_folder(folder: Path, turn: int) -> Path:
    """The folder for the files at the end of a turn before the last."""
    return folder.with_name(f"{folder.name}.turn{turn}")


def read_changes_by_turn(folder: Path) -> dict[int, Changes]:
    return {turn: read_changes(turn_folder(folder, turn)) for turn in _saved_turns(folder)}


def _saved_turns(folder: Path) -> Iterator[int]:
    return takewhile(lambda turn: turn_folder(folder, turn).is_dir(), count(1))


def _extras(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.extras.json")


def _replaced(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.project.json")


def _listing(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.json")
