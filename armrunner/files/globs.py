"""Path patterns, as in `ignore` and in an expectation's `file`."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath


def matches_any(path: str, patterns: list[str]) -> bool:
    """Whether the path, or a folder around it, matches a pattern. One without a slash matches at any depth."""
    if not patterns:
        return False
    places = [PurePosixPath(path), *PurePosixPath(path).parents[:-1]]
    for pattern in patterns:
        anchored = "/" in pattern.rstrip("/")
        forms = {pattern.strip("/"), pattern.strip("/").replace("**/", ""), pattern.strip("/").removesuffix("/**")}
        if any(fnmatchcase(str(place) if anchored else place.name, form) for place in places for form in forms):
            return True
    return False


def matches_glob(path: str, glob: str) -> bool:
    """Whether the whole path matches, as in a shell: `*` stays within a folder, and `**` stands for any folders."""
    names = path.split("/")
    reached = {0}
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}):
            return False
    return len(names) in reached
