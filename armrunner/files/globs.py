"""Path patterns, as in `ignore`."""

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
