"""Hiding the token that actions/checkout leaves in git's configuration."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_HEADER = re.compile(rb"^\s*extraheader\s*=\s*\"?AUTHORIZATION:.*\n?", re.IGNORECASE | re.MULTILINE)


@contextmanager
def checkout_token_hidden(directory: Path) -> Iterator[None]:
    """Take the token off the disk, and put it back afterwards for the workflow's later steps."""
    contents = {path: path.read_bytes() for path in _configurations(directory) if path.is_file()}
    originals = {path: content for path, content in contents.items() if _HEADER.search(content)}
    try:
        for path, content in originals.items():
            path.write_bytes(_HEADER.sub(b"", content))
        yield
    finally:
        for path, content in originals.items():
            path.write_bytes(content)


def _configurations(directory: Path) -> Iterator[Path]:
    """Up to v5, checkout writes into each repository and submodule. Later versions include a file of their own."""
    yield from Path(os.environ["RUNNER_TEMP"]).glob("git-credentials-*.config")
    workspace = Path(os.environ["GITHUB_WORKSPACE"])
    around = (folder for folder in (directory, *directory.parents) if folder.is_relative_to(workspace))
    for folder in {*around, *workspace.iterdir()}:
        yield folder / ".git/config"
        yield from folder.glob(".git/modules/**/config")
