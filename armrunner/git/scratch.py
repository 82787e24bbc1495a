"""A throwaway repository that borrows the user's objects, so that trees are built and archived outside theirs."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from armrunner.files import archives
from armrunner.files.temporary import temporary_folder
from armrunner.git.command import Git

# These outrank every .gitattributes, so `git archive` drops and rewrites nothing.
_VERBATIM = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize \d+\n")
_LFS_POINTER_SIZES = range(120, 160)
_SUBMODULE = "160000"


class Blob(NamedTuple):
    mode: str
    id: str
    size: int = 0


Listing = dict[str, Blob]


@contextmanager
def scratch_repository(checkout: Path) -> Iterator["ScratchRepository"]:
    with temporary_folder("armrunner-git-") as folder:
        yield ScratchRepository(folder, checkout)


class ScratchRepository:
    def __init__(self, folder: Path, checkout: Path) -> None:
        self._folder = folder
        self._checkout = checkout
        self._git = Git(folder, {"GIT_DIR": str(folder), "GIT_INDEX_FILE": str(folder / "index")})
        self.missing: list[str] = []
        """What the trees read so far point at, but this machine does not hold."""
        object_format = Git(checkout)("rev-parse", "--show-object-format")
        self._git("init", "--bare", "--template=", f"--object-format={object_format}")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text(_VERBATIM)

    def read_commit(self, commit: str) -> Listing:
        return self._read(self._checkout, commit, lambda path: False)

    def read_working_tree(self, skip: Callable[[str], bool]) -> Listing:
        """List the tracked and untracked files, without the ignored ones and the untracked ones to `skip`."""
        return self._read(self._checkout, None, skip)

    def write_tree(self, listing: Listing) -> str:
        (self._folder / "index").unlink(missing_ok=True)
        lines = "".join(f"{blob.mode} {blob.id}\t{path}\0" for path, blob in listing.items())
        self._git("update-index", "-z", "--index-info", stdin=os.fsencode(lines))
        return self._git("write-tree")

    def content(self, blob: Blob) -> bytes:
        return self._git.output("cat-file", "blob", blob.id)

    def extract(self, listing: Listing, destination: Path) -> None:
        if not listing:
            return
        archive_path = self._folder / "archive.tar"
        tree = self.write_tree(listing)
        self._git("-c", "tar.umask=022", "archive", "--format=tar", f"--output={archive_path}", tree)
        with archive_path.open("rb") as archive:
            archives.extract(archive, destination)

    def _read(self, checkout: Path, commit: str | None, skip: Callable[[str], bool]) -> Listing:
        git = Git(checkout)
        objects = git.git_path("objects")
        with (self._folder / "objects/info/alternates").open("ab") as alternates:
            alternates.write(os.fsencode(objects) + b"\n")
        if commit and git.maybe("config", "--get-regexp", r"remote\..*\.promisor"):
            git("archive", f"--output={os.devnull}", commit)  # makes a partial clone fetch the files
        listing: Listing = {}
        for line in self._git.paths("ls-tree", "-r", "-l", "-z", commit or self._working_tree(git, skip)):
            description, path = line.split("\t", 1)
            mode, _, object_id, size = description.split()
            if mode == _SUBMODULE:
                inner = self._read_submodule(checkout / path, commit and object_id)
                listing |= {f"{path}/{name}": blob for name, blob in inner.items()}
            else:
                listing[path] = Blob(mode, object_id, int(size) if size.isdigit() else 0)
        return listing | self._large_files(objects.parent / "lfs/objects", listing)

    def _working_tree(self, git: Git, skip: Callable[[str], bool]) -> str:
        index = self._folder / "working-index"
        index.unlink(missing_ok=True)
        if (users_index := git.git_path("index")).exists():
            shutil.copy2(users_index, index)  # an empty index would lose force-added files
        aside = Git(git.folder, {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": f"{self._folder}/objects"})
        lfs_aside = ("-c", f"lfs.storage={self._folder / 'lfs'}")

        tracked = aside.paths("ls-files", "-v", "-z")
        assumed = [line[2:] for line in tracked if line[0].islower()]
        sparse = [line[2:] for line in tracked if line[0] in "Ss" and os.path.lexists(git.folder / line[2:])]
        for option, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", sparse)):
            if paths:
                aside("update-index", option, "-z", "--stdin", stdin=_joined(paths))
        if tracked:
            aside(*lfs_aside, "add", "--update")

        untracked = [path for path in aside.paths("ls-files", "-oz", "--exclude-standard") if not skip(path)]
        nested = [path for path in untracked if path.endswith("/")]
        self.missing += [f"{path} (a git repository of its own: add it as a submodule)" for path in nested]
        if files := _joined([path for path in untracked if path not in nested]):
            aside(*lfs_aside, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=files)
        return aside("write-tree")

    def _read_submodule(self, folder: Path, commit: str | None) -> Listing:
        checked_out = (folder / ".git").exists()
        if checked_out and (not commit or Git(folder).maybe("cat-file", "-e", commit) is not None):
            return self._read(folder, commit, lambda path: False)
        fix = f"fetch its commit {commit}" if checked_out else "run `git submodule update --init --recursive`"
        self.missing.append(f"the submodule {folder.relative_to(self._checkout)} ({fix})")
        return {}

    def _large_files(self, users_store: Path, listing: Listing) -> Listing:
        """Return the real content for each Git LFS pointer, where it has been fetched."""
        candidates = {path: blob for path, blob in listing.items() if blob.size in _LFS_POINTER_SIZES}
        if not candidates:
            return {}
        batch = self._git.output("cat-file", "--batch=", stdin="\n".join(b.id for b in candidates.values()).encode())
        stores = [users_store, self._folder / "lfs/objects"]
        supplied, offset = {}, 0
        for path, blob in candidates.items():
            pointer = _LFS_POINTER.fullmatch(batch, offset + 1, offset + 1 + blob.size)
            offset += blob.size + 2  # an empty header line before the content, a newline after
            if not pointer:
                continue
            name = pointer[1].decode()
            copies = (store / name[:2] / name[2:4] / name for store in stores)
            if copy := next((copy for copy in copies if copy.is_file()), None):
                supplied[path] = Blob(blob.mode, self._git("hash-object", "-w", "--no-filters", str(copy)))
            else:
                self.missing.append(f"the Git LFS content of {path} (run `git lfs fetch --all`)")
        return supplied


def _joined(paths: list[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
