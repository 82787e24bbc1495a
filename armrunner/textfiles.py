"""Reading the text files that people write, however they were saved."""

import json
from pathlib import Path

from armrunner.errors import UsageError


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def decode_text(data: bytes, path: Path) -> str:
    """The text without a byte order mark, its lines ending in LF."""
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
