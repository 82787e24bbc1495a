"""The files in which two arms' snapshots differ, and when a model would meet each."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import Literal

from armrunner.arms.arm import Arm
from armrunner.arms.project_files import imports_of, project_files
from armrunner.arms.project_paths import matches_one, reads_of
from armrunner.arms.skills import skills_of
from armrunner.arms.snapshots import listing_file
from armrunner.basic.front_matter import field_of, split_front_matter

When = Literal["in each request", "on use", "if the arm's code uses it", "never"]
_PLUGIN_PARTS = ("commands", "agents", "hooks", "skills", "prompts", "output-styles")
_PI_PACKAGE_PARTS = ("skills", "prompts")
_LISTED_KEYS = ("name", "description", "when_to_use", "disable-model-invocation")
"""What decides how a skill stands in an agent's list of skills."""
_FOR_PEOPLE = ("README", "CHANGELOG", "CONTRIBUTING", "LICENSE", "SECURITY")
_TRANSLATED_README = re.compile(r"README[._-][\w-]+\.md")
_TEST = re.compile(r"(^|/)(tests?/|__tests__/|test_[^/]*\.py$)|[._](test|spec)\.\w+$")
"""A test quotes the names and descriptions that it checks."""
_SHORTEST_TELLING_LINE = 12
_LARGEST_TEXT = 1 << 20
_WORDS_OF_LINE = re.compile(r"""\s*(?:["']?description["']?\s*[:=]\s*)?["'`]*(.*)""")
"""A request has a description without its key, and a string without its quotes."""


def changed_files(baseline: Arm, arm: Arm, requests: tuple[str, str] = ("", "")) -> dict[str, When]:
    """By path from the repository's top. It is empty unless both arms are versions of the repository.

    `requests` has the text of each one's first request, which shows what a hook or a plugin's code puts there.
    """
    theirs, ours = _listing(baseline), _listing(arm)
    if theirs is None or ours is None:
        return {}
    views = [_View(each) for each in (arm, baseline)]
    paths = sorted(path for path in theirs.keys() | ours.keys() if theirs.get(path) != ours.get(path))
    when = {path: _when(PurePosixPath(path), views) for path in paths}
    # A file that nothing loads may repeat a line of one that is loaded.
    unsure = [path for path in paths if when[path] not in ("in each request", "never") and requests[0] != requests[1]]
    unsure = [path for path in unsure if when[path] == "on use" or not _TEST.search(path)]
    return when | {path: "in each request" for path in unsure if _shows_in(requests, baseline, arm, path)}


def _shows_in(requests: tuple[str, str], baseline: Arm, arm: Arm, path: str) -> bool:
    """Whether a line that only one version of the file has is in that version's request alone."""
    old, new = _lines(baseline, path), _lines(arm, path)
    sides = ((old - new, *requests), (new - old, *reversed(requests)))
    return any(line in own and line not in other for lines, own, other in sides for line in lines)


def _lines(arm: Arm, path: str) -> set[str]:
    assert arm.snapshot
    file = arm.snapshot.folder / path
    if not file.is_file() or file.stat().st_size > _LARGEST_TEXT:
        return set()
    found = (_WORDS_OF_LINE.match(line) for line in file.read_text("utf-8", errors="replace").splitlines())
    lines = (each[1].rstrip("\"'`,; \t") for each in found if each)
    return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}


class _View:
    """What one arm loads, by paths from its snapshot's top."""

    def __init__(self, arm: Arm) -> None:
        assert arm.snapshot
        top, config = arm.snapshot.folder, arm.config

        def inner(path: Path) -> PurePosixPath:
            return PurePosixPath(path.relative_to(top) if path.is_relative_to(top) else path)

        self.listed = {
            inner(skill.file): [field_of(skill.front_matter, key) for key in _LISTED_KEYS] for skill in skills_of(arm)
        }
        self.instructions = {inner(arm.locate(path)) for path in config.instructions}
        always, on_use = _project_paths(arm)
        self.instructions |= {inner(arm.locate(path)) for path in always}
        self.project = {inner(arm.locate(path)) for path in on_use}
        self.plugins = [inner(arm.locate(path)) for path in config.plugins]
        self.extensions = [inner(arm.locate(path)) for path in config.extensions]
        self.parts = _PI_PACKAGE_PARTS if arm.agent == "pi" else _PLUGIN_PARTS
        has_code_plugin = any(arm.locate(path).is_file() for path in config.plugins)
        self.runs_code = bool(config.mcp or config.extensions or config.setup or arm.command or has_code_plugin)

    def is_used(self, path: PurePosixPath) -> bool:
        parts = [bundle / part for bundle in (*self.plugins, *self.extensions) for part in self.parts]
        folders = [*parts, *(file.parent for file in self.listed)]
        return (
            path in (*self.extensions, *self.plugins) or path in self.project or any(map(path.is_relative_to, folders))
        )

    def may_be_used(self, path: PurePosixPath) -> bool:
        return self.runs_code or any(map(path.is_relative_to, self.plugins))


def _project_paths(arm: Arm) -> tuple[set[str], set[str]]:
    """The project's files that are in each request, and all that are in the workspace for the model to open."""
    files, reads = project_files(arm), reads_of(arm.agent)
    always = {path for path in files if matches_one(path, reads.always)}
    always -= set([name for name in reads.fallbacks if name in files][1:])
    always -= {path for path in always if _is_for_some_files(files[path].data)}
    importers = always if reads.follows_imports else [path for path in always if files[path].kind == "symlink"]
    imported = imports_of(files if reads.follows_imports else {path: files[path] for path in importers}, importers)
    return always | (imported & files.keys()), set(files)


def _is_for_some_files(rule: bytes) -> bool:
    return bool(re.search(r"^paths:", split_front_matter(rule.decode(errors="replace"))[0], re.MULTILINE))


def _is_for_people(path: PurePosixPath) -> bool:
    """A README or the like at the top, in any language, or the repository's CI."""
    is_note = path.stem.upper() in _FOR_PEOPLE or _TRANSLATED_README.fullmatch(path.name) is not None
    return (is_note and len(path.parts) == 1) or path.is_relative_to(".github/workflows")


def _when(path: PurePosixPath, views: list[_View]) -> When:
    ours, theirs = (view.listed.get(path) for view in views)
    if ours != theirs or any(path in view.instructions for view in views):
        return "in each request"
    if _is_for_people(path) and not any(path in view.project for view in views):
        return "never"
    if any(view.is_used(path) for view in views):
        return "on use"
    return "if the arm's code uses it" if any(view.may_be_used(path) for view in views) else "never"


def _listing(arm: Arm) -> dict[str, str] | None:
    file = arm.snapshot and listing_file(arm.snapshot.folder)
    listing: dict[str, str] | None = json.loads(file.read_bytes()) if file and file.exists() else None
    return listing
