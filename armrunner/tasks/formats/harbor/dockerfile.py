"""Building a Dockerfile in memory, as far as it only copies files."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from armrunner.files.tree import Entry, Tree, folders_of

_WITHOUT_EFFECT = ("CMD", "EXPOSE", "LABEL", "MAINTAINER", "SHELL", "STOPSIGNAL", "USER", "ARG")
_ARCHIVE = re.compile(r"\.(tar|tgz|tbz2?|txz|tar\.\w+)$|://|^git@")


class UnsupportedError(Exception):
    """Says what in a task cannot be run without a container engine."""


@dataclass
class Image:
    workdir: str = "/"
    env: dict[str, str] = field(default_factory=dict)
    files: Tree = field(default_factory=dict)
    """The image's files, by absolute path."""


def build(dockerfile: str, context: Tree) -> Image:
    image, stages = Image(), 0
    instructions = list(_instructions(dockerfile))
    if any(name == "RUN" for name, _ in instructions):
        raise UnsupportedError("its Dockerfile has a RUN step")
    for name, rest in instructions:
        if name in _WITHOUT_EFFECT:
            continue
        if name == "FROM":
            stages += 1
        elif "$" in rest or rest.startswith("<<"):
            raise UnsupportedError(f"its Dockerfile's {name} uses a variable or a here-document")
        elif name == "WORKDIR":
            image.workdir = absolute(image.workdir, " ".join(_words(rest)))
        elif name == "ENV":
            image.env |= _variables(_words(rest))
        elif name in ("COPY", "ADD"):
            _copy(name, rest, context, image)
        else:
            raise UnsupportedError(f"its Dockerfile uses {name}")
    if stages != 1:
        raise UnsupportedError(f"its Dockerfile has {stages} FROM lines")
    return image


def absolute(folder: str, path: str) -> str:
    return "/" + posixpath.normpath(posixpath.join(folder, path)).lstrip("/")


def _instructions(dockerfile: str) -> Iterator[tuple[str, str]]:
    lines = [line for line in dockerfile.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    for line in re.sub(r"\\[ \t]*\n", "", "\n".join(lines)).split("\n"):
        if words := line.split(maxsplit=1):
            yield words[0].upper(), "".join(words[1:]).strip()


def _words(text: str) -> list[str]:
    try:
        return [str(word) for word in json.loads(text)] if re.match(r'\[\s*"', text) else shlex.split(text)
    except ValueError as error:
        raise UnsupportedError(f"its Dockerfile has a line that cannot be read ({text})") from error


def _variables(words: list[str]) -> dict[str, str]:
    if words and "=" not in words[0]:
        return {words[0]: " ".join(words[1:])}
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def _copy(name: str, rest: str, context: Tree, image: Image) -> None:
    executable = None
    while flag := re.match(r"(--[\w-]+)=?(\S*)\s*", rest):
        rest = rest[flag.end() :]
        if flag[1] == "--chmod" and re.fullmatch("[0-7]{3,4}", flag[2]):
            executable = bool(int(flag[2], 8) & 0o100)
        elif flag[1] not in ("--chown", "--link"):
            raise UnsupportedError(f"its Dockerfile uses {name} {flag[0].strip()}")
    if len(words := _words(rest)) < 2:
        raise UnsupportedError(f"its Dockerfile has a {name} without a source and a destination")
    *patterns, destination = words
    if name == "ADD" and any(map(_ARCHIVE.search, patterns)):
        raise UnsupportedError("its Dockerfile's ADD downloads or unpacks")
    target = absolute(image.workdir, destination)
    sources = [source for pattern in patterns for source in _sources(pattern, context)]
    folders = {image.workdir, *folders_of([*image.files, f"{image.workdir}/_"])}
    into = destination.endswith("/") or len(sources) > 1 or target in folders
    for source in sources:
        for path, entry in _copied(source, context, target, into=into).items():
            recast = executable is not None and entry.is_file
            image.files[path] = Entry(entry.data, "executable" if executable else "file") if recast else entry


def _sources(pattern: str, context: Tree) -> list[str]:
    parts = absolute("/", pattern).split("/")[1:]
    if parts == [""]:
        return [""]
    candidates = (path for path in sorted({*context, *folders_of(context)}) if path.count("/") == len(parts) - 1)
    if not (found := [path for path in candidates if all(map(fnmatchcase, path.split("/"), parts))]):
        raise UnsupportedError(f"its Dockerfile copies {pattern}, which environment/ lacks")
    return found


def _copied(source: str, context: Tree, target: str, *, into: bool) -> Tree:
    """Return what copying `source` adds to the image. Of a folder, only the content is copied."""
    if not (entry := context.get(source)):
        prefix = f"{source}/" if source else ""
        inside = {path.removeprefix(prefix): each for path, each in context.items() if path.startswith(prefix)}
        return {absolute(target, path): each for path, each in inside.items()}
    if entry.kind == "symlink":
        raise UnsupportedError(f"its Dockerfile copies the symlink {source} by name")
    return {absolute(target, posixpath.basename(source)) if into and entry.is_file else target: entry}
