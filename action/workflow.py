"""Talking to GitHub's runner: a step's inputs, its outputs and its annotations."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

GIVEN = "ARMRUNNER_ACTION_"
"""The prefix of the variables that action.yml gives a step."""


def given(name: str) -> str:
    return os.environ[GIVEN + name.upper()].strip()


def set_outputs(**outputs: str | Path | int) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        for name, value in outputs.items():
            text, end = str(value).lower() if isinstance(value, bool) else value, secrets.token_hex(16)
            file.write(f"{name.replace('_', '-')}<<{end}\n{text}\n{end}\n")


def annotate(level: Literal["notice", "warning", "error"], message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=armrunner::{escaped}", flush=True)


@contextmanager
def log_as_text() -> Iterator[None]:
    """Keep the runner from obeying a line of the log that looks like its commands, as an agent's text may."""
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{resume}::", flush=True)
