"""Telling by their paths which files of a repository hold evals, and thus answers."""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from armrunner.files.manifests import CLAUDE_MANIFEST

_EVAL_FILE = re.compile(
    r"(.*[-_.])?evals?([-_.].*)?\.json|trigger[-_]?(set|queries|tests?)\.json|eval(s|uations?)?([-_.].*)?\.xml",
    re.IGNORECASE,
)
_OWNERS = ("SKILL.md", CLAUDE_MANIFEST)
"""An evals/ folder beside one of these is that skill's or that plugin's."""


def may_hold_evals(path: Path | PurePosixPath) -> bool:
    """Whether a file's name and place suggest evals. Its content decides."""
    is_in_evals = path.parent.name.lower() == "evals" and path.suffix.lower() in (".json", ".xml")
    return is_in_evals or bool(_EVAL_FILE.fullmatch(path.name))


def declared_evals(plugin: Path) -> Path | None:
    """The folder within a plugin that its manifest names for its cases."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # most manifests name none
        folder = Path(
            os.path.normpath(plugin / json.loads((plugin / CLAUDE_MANIFEST).read_bytes())["experimental"]["evals"])
        )
        return folder if plugin in folder.parents else None
    return None


def eval_paths(files: Collection[str], checkout: Path) -> Iterator[str]:
    """The files and folders, among a repository's files, that hold evals and thus their answers."""
    for plugin in (each.removesuffix(CLAUDE_MANIFEST) for each in files if each.endswith(CLAUDE_MANIFEST)):
        if declared := declared_evals(checkout / plugin):
            yield declared.relative_to(checkout).as_posix()
    yield from _graded_cases(files)
    for path in (PurePosixPath(each) for each in files if "eval" in each.lower() or "trigger" in each.lower()):
        folder = next((each for each in path.parents if each.name.lower() == "evals"), None)
        if folder and any(str(folder.parent / owner) in files for owner in _OWNERS):
            yield str(folder)
        elif folder and path.name.lower() == "case.yaml":
            yield str(path.parent)
        elif folder and path.parent.name.lower() == "graders" and path.suffix == ".md":
            yield str(path.parent.parent)
        # A name alone could be that of a tool's own data, such as eval.json.
        elif may_hold_evals(path) and (folder or path.stem.lower() in ("evals", "evaluation", "eval_queries")):
            yield str(path)


def _graded_cases(files: Collection[str]) -> Iterator[str]:
    """The cases of `claude plugin eval` that their layout gives away, wherever they lie."""
    for case in {each.rpartition("/graders/")[0] for each in files if "/graders/" in each and each.endswith(".md")}:
        has_prompt = any(f"{case}/{name}" in files for name in ("prompt.md", "case.yaml"))
        if has_prompt and not any(f"{case}/{owner}" in files for owner in _OWNERS):
            yield case
