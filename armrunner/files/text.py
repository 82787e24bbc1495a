"""Reading the text files that people write, however they were saved."""

import json
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files.limits import MIB


def read_text(path: Path, most_bytes: int | None = None) -> str:
    try:
        with path.open("rb") as file:
            return decode_text(read_at_most(file, most_bytes, path) if most_bytes else file.read(), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def opening_of(path: Path) -> str:
    """Return the start of a file as text, to tell its format by. It is empty if the file cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        data = file.read(MIB)
        return data.decode(json.detect_encoding(data), errors="replace")
    return ""


def read_at_most(file: BufferedIOBase, most_bytes: int, path: Path) -> bytes:
    if len(data := file.read(most_bytes + 1)) > most_bytes:
        raise UsageError(f"{path} is larger than the limit of {most_bytes // MIB} MiB. Shorten or split it.")
    return data


def decode_text(data: bytes, path: Path) -> str:
    """Return the text without a byte order mark, and with its lines ending in LF."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{path}, line {line}: byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}. "
            "Save the file as UTF-8."
        ) from error
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")
