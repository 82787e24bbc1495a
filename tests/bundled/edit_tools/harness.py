"""The tools as plain functions, and throwaway workspaces to run them in."""

import contextlib
import importlib
import sys
import tempfile
from pathlib import Path

from tests.support.repo import CHECKOUT

FOLDER = CHECKOUT / "arms" / "edit-tools"
NAMES = ("write_file", "edit_text", "apply_patch", "edit_batch")


sys.path.insert(0, str(FOLDER))
TOOLS = {name: getattr(importlib.import_module(name), name) for name in NAMES}
RefusalError = importlib.import_module("_refusal").RefusalError
sys.path.remove(str(FOLDER))

write_file, edit_text, apply_patch, edit_batch = TOOLS.values()


@contextlib.contextmanager
def workspace(files):
    """Enters a folder that holds the files. Its parent is throwaway too."""
    with tempfile.TemporaryDirectory() as parent:
        root = Path(parent, "workspace")
        root.mkdir()
        for name, data in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        with contextlib.chdir(root):
            yield root


def contents():
    """Every file in the current folder, and None for each empty folder."""
    return {
        str(path): path.read_bytes() if path.is_file() else None
        for path in Path().rglob("*")
        if not path.is_dir() or not any(path.iterdir())
    }


def patch_of(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
