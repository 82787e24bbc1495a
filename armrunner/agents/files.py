"""Reading an agent's own files, which may be missing or broken, and writing those of a trial."""

import json
import os
from contextlib import suppress
from pathlib import Path

from armrunner.events import Record
from armrunner.events.fields import mapping


def users_folder(variable: str, default: str) -> Path:
    """The folder that a variable names, else its usual place under the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def text_of(path: Path) -> str:
    """Return the file's text, which is empty if there is no file to read."""
    return _bytes_of(path).decode(errors="replace")


def parse_object(data: str | bytes) -> Record:
    """Parse a JSON object. Anything else reads as empty, as a killed agent may leave half a line."""
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(data, parse_constant=lambda name: None))
    return {}


def read_object(path: Path) -> Record:
    return parse_object(_bytes_of(path))


def read_objects(path: Path) -> list[Record]:
    """Read a file that has a JSON object on each line."""
    return [parse_object(line) for line in lines_of(path)]


def lines_of(path: Path, size: int | None = None) -> list[str]:
    """Return a file's lines. For one that is being written, give a size: only the whole lines within it count."""
    data = _bytes_of(path) if size is None else _bytes_of(path)[:size].rpartition(b"\n")[0]
    return [line.decode(errors="replace") for line in data.splitlines()]


def sizes_of(folder: Path, pattern: str) -> dict[Path, int]:
    with suppress(OSError):
        return {path: path.stat().st_size for path in sorted(folder.glob(pattern))}
    return {}


def write_text(path: Path, content: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return path


def write_json(path: Path, value: object) -> Path:
    return write_text(path, json.dumps(value))


def write_anew(path: Path, content: str) -> None:
    """Write where a running agent can write too, and so could leave a link or a pipe in the file's place."""
    path.unlink(missing_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(content)


def link_in(original: Path, link: Path) -> None:
    """Make a link to `original`, unless that is missing or the link's path is taken."""
    if original.exists() and not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(original.resolve())


def _bytes_of(path: Path) -> bytes:
    """Return a regular file's bytes, and nothing for anything else: an agent could leave a pipe in its place."""
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return b""
