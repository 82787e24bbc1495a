"""Telling by their paths which files of a repository hold evals, and thus answers."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

_EVAL_FILE = re.compile(
    r"(.*[-_.])?evals?([-_.].*)?\.json|trigger[-_]?(set|queries|tests?)\.json|eval(s|uations?)?([-_.].*)?\.xml",
    re.IGNORECASE,
)
_OWNERS = ("SKILL.md", ".claude-plugin/plugin.json")
"""An evals/ folder beside one of these is that skill's or that plugin's."""


def may_hold_evals(path: Path | PurePosixPath) -> bool:
    """Whether a file's name and place suggest evals. Its content decides."""
    is_in_evals = path.parent.name.lower() == "evals" and path.suffix.lower() in (".json", ".xml")
    return is_in_evals or bool(_EVAL_FILE.fullmatch(path.name))


def eval_paths(files: Collection[str]) -> Iterator[str]:
    """The files and folders, among a repository's files, that hold evals and thus their answers."""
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
