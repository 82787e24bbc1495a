"""The paths that a repository task's starting commit tells git to ignore."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from armrunner.files.disk import FolderTree, write_tree
from armrunner.files.tree import Entry
from armrunner.git.command import Git, GitError

_NONE_IS_IGNORED = 1


def ignored_by_git(start: FolderTree, paths: Mapping[str, Entry | None]) -> set[str]:
    """Those of the untracked paths that the commit's own rules ignore.

    Neither the user's rules count, nor any that the agent wrote. Raises GitError if git cannot tell.
    """
    env = {"GIT_DIR": f"{start.folder}/.git", "GIT_INDEX_FILE": f"{start.folder}/.git/index"}
    tracked = set(Git(start.folder, env).paths("ls-tree", "-r", "-z", "--name-only", "HEAD"))
    rules = {path: start[path] for path in tracked if PurePosixPath(path).name == ".gitignore" and path in start}
    # The dot keeps git from reading a name's leading colon as its own syntax.
    asked = {
        f"./{path}{'/' if entry and entry.kind == 'folder' else ''}": path
        for path, entry in paths.items()
        if path not in tracked
    }
    if not (rules and asked):
        return set()
    with tempfile.TemporaryDirectory(prefix="armrunner-rules-") as folder:
        write_tree(Path(folder), {path: entry for path, entry in rules.items() if entry.is_file})
        git = Git(Path(folder), env | {"GIT_WORK_TREE": folder})
        command = ("-c", f"core.excludesFile={os.devnull}", "check-ignore", "--no-index", "--stdin", "-z")
        try:
            found = git(*command, stdin=b"\0".join(map(os.fsencode, asked)))
        except GitError as error:
            if error.status == _NONE_IS_IGNORED:
                return set()
            raise
    return {asked[name] for name in found.split("\0") if name}
