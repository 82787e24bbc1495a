"""Keeps the standard streams out of the reach of tools and their child processes."""

import os
import sys
from typing import TextIO


def claim_stdout() -> TextIO:
    """Return the real stdout, and send whatever else is printed from now on to stderr."""
    private = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return private


def claim_stdin() -> TextIO:
    """Return the real stdin, and leave it empty for every other reader."""
    private = os.fdopen(os.dup(0), encoding="utf-8", errors="replace", newline="\n")
    empty = os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, 0)
    os.close(empty)
    return private
