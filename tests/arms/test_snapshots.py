import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from armrunner.arms.snapshots import Snapshots
from armrunner.errors import UsageError
from armrunner.files.disk import read_tree
from armrunner.settings.project import Project


@pytest.fixture
def freeze(repo, monkeypatch):
    monkeypatch.setenv("HOME", str(repo.home))

    def run(source, setup=None, start="."):
        snapshots = Snapshots(Project.find(repo.path / start), lambda message: None)
        snapshot = snapshots.freeze(source, setup)
        run.warnings = " ".join(snapshots.warnings)
        return snapshot

    return run


def files(snapshot):
    return {path: entry.data for path, entry in read_tree(Path(snapshot.root)).items()}


def test_working_is_tracked_and_untracked_files_less_the_ignored_ones(repo, freeze):
    repo.write({"forced.log": "kept"})
    repo.git("add", "-f", "forced.log")
    repo.commit({".gitignore": "*.log\n", "edited": "1", "deleted": "1", "assumed": "1"})
    repo.git("update-index", "--assume-unchanged", "assumed")
    repo.write({"edited": "2", "assumed": "2", "new é file": "3", "ignored.log": "4"})
    (repo.path / "deleted").unlink()

    assert files(freeze("working")) == {
        ".gitignore": b"*.log\n", "forced.log": b"kept", "edited": b"2", "assumed": b"2", "new é file": b"3",
    }  # fmt: skip
    assert files(freeze("ref:main"))["edited"] == b"1"


@pytest.mark.parametrize("setting", ["index.version 4", "core.splitIndex true"])
def test_the_users_repository_is_untouched(repo, freeze, setting):
    repo.git("config", *setting.split())
    repo.commit({"a": "1"})
    repo.write({"a": "stashed"})
    repo.git("stash")
    repo.write({"a": "staged"})
    repo.git("add", "a")
    repo.write({"a": "unstaged", "b": "new"})
    before = read_tree(repo.path / ".git")

    assert files(freeze("working")) == {"a": b"unstaged", "b": b"new"}
    assert read_tree(repo.path / ".git") == before


def test_git_archive_drops_and_rewrites_nothing_and_both_kinds_agree(repo, freeze):
    repo.git("config", "core.autocrlf", "true")
    content = {"dropped": b"x\n", "stamp": b"$Format:%H$ $Id$\n", "run.sh": b"a\nb\n"}
    repo.write(content | {".gitattributes": "dropped export-ignore\nstamp export-subst ident\n"})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "link").symlink_to("run.sh")
    repo.commit()
    repo.write({"run.sh": b"a\r\nb\r\n"})  # as a checkout with autocrlf has it

    ref, working = freeze("ref:HEAD"), freeze("working")

    assert content.items() <= files(ref).items()
    assert (ref.root, ref.version, ref.tree) == (working.root, working.version, repo.git("rev-parse", "HEAD^{tree}"))
    assert os.access(Path(ref.root, "run.sh"), os.X_OK)
    assert Path(ref.root, "link").is_symlink()


def test_our_own_output_and_the_tasks_stay_out(repo, freeze):
    repo.commit({"a": "1", "tmp/mine": "2", "tmp/bench-results/old/run.json": "{}"})
    first = freeze("working")
    (repo.path / "tmp/bench-arms/.gitignore").unlink()
    repo.task("one")

    assert files(first) == {"a": b"1", "tmp/mine": b"2"}
    assert freeze("working").root == first.root


def test_setup_gets_the_users_variables_but_for_those_that_are_kept_from_it(repo, freeze, monkeypatch):
    repo.commit({"version": "1"})
    monkeypatch.setenv("A_API_KEY", "a")
    monkeypatch.setenv("DEPLOY", "b")
    monkeypatch.setenv("DEPLOY_TO", "c")
    setup = "echo $A_API_KEY $DEPLOY $DEPLOY_TO > seen"

    assert files(freeze("working", setup))["seen"] == b"a b c\n"
    monkeypatch.setenv("ARMRUNNER_KEEP_FROM_SETUP", "*_API_KEY, DEPLOY")
    assert files(freeze("working", f"{setup}; true"))["seen"] == b"c\n"


def test_setup_runs_once_a_snapshot_and_cannot_reach_the_checkout(repo, freeze, tmp_path):
    repo.commit({"version": "1"})
    repo.write({"version": "2"})
    setup = f"cp version built; echo ran >> {tmp_path}/log; git config core.hooksPath .husky; true"

    built = [files(freeze(source, setup))["built"] for source in ("ref:HEAD", "working", "ref:main", "working")]

    assert built == [b"1", b"2", b"1", b"2"]
    assert (tmp_path / "log").read_text() == "ran\n" * 2
    assert "husky" not in (repo.path / ".git/config").read_text()


def test_a_half_made_snapshot_is_made_again(repo, freeze, tmp_path):
    repo.commit({"a": "1"})
    setup = f"echo x >> marks; echo the cause; test -e {tmp_path}/fixed"
    with pytest.raises(UsageError, match="the cause"):
        freeze("working", setup)
    (tmp_path / "fixed").touch()

    assert files(freeze("working", setup))["marks"] == b"x\n"


def test_submodules_are_supplied_or_named(repo, freeze):
    library = repo.at("../library")
    library.git("init", "-q")
    library.commit({"lib.txt": "1"})
    repo.git("submodule", "add", "-q", str(library.path), "vendor")
    repo.commit()
    repo.write({"vendor/lib.txt": "edited"})

    assert files(freeze("ref:HEAD"))["vendor/lib.txt"] == b"1"
    assert files(freeze("working"))["vendor/lib.txt"] == b"edited"
    repo.git("submodule", "deinit", "-f", "vendor")
    assert "vendor/lib.txt" not in files(freeze("ref:HEAD"))
    assert "submodule vendor (run `git submodule update" in freeze.warnings


def test_lfs_content_is_supplied_or_named(repo, freeze):
    def pointer(data):
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize 4\n"

    name = hashlib.sha256(b"here").hexdigest()
    repo.commit({"a.bin": pointer(b"here"), "b.txt": "x" * 130, "c.bin": pointer(b"gone")})
    repo.write({f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": b"here"})

    assert files(freeze("ref:HEAD"))["a.bin"] == b"here"
    assert "LFS content of c.bin" in freeze.warnings
    assert "a.bin" not in freeze.warnings


def test_node_modules_is_lent_with_a_warning_where_the_lock_differs(repo, freeze):
    repo.commit({".gitignore": "node_modules\n", "package-lock.json": "1", "node_modules/dep/index.js": "dep"})
    repo.write({"package-lock.json": "2"})

    assert Path(freeze("working").root, "node_modules/dep/index.js").read_text() == "dep"
    assert not freeze.warnings
    freeze("ref:HEAD")
    assert "package-lock.json differs" in freeze.warnings


def test_a_monorepo_package_gets_its_frozen_siblings(repo, freeze):
    repo.write({"packages/tool/package.json": json.dumps({"pi": {}}), "packages/tool/src/a.ts": ""})
    repo.commit({".gitignore": "node_modules\n", "packages/core/x": "old", "node_modules/dep/y": "dep"})
    (repo.path / "node_modules/@scope").mkdir()
    (repo.path / "node_modules/@scope/core").symlink_to("../../packages/core")
    repo.write({"packages/core/x": "new"})

    root = Path(freeze("ref:HEAD", start="packages/tool/src").root)

    assert (root / "src/a.ts").exists()
    assert (root / "../../node_modules/@scope/core/x").read_text() == "old"
    assert (root / "../../node_modules/dep/y").read_text() == "dep"


def test_a_linked_worktree_has_its_own_head_and_files(repo, freeze):
    repo.commit({"a": "main"})
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    side = repo.at("../side")
    side.commit({"a": "side", "deep/b": ""})
    side.write({"a": "dirty"})

    found = [files(freeze(source, start="../side/deep"))["a"] for source in ("ref:main", "ref:HEAD", "working")]

    assert found == [b"main", b"side", b"dirty"]


def test_sha256_repositories_and_those_without_a_commit(repo, freeze):
    other = repo.at("../other")
    other.git("init", "-q", "--object-format=sha256")
    other.write({"a": "1"})

    assert files(freeze("working", start="../other")) == {"a": b"1"}
    with pytest.raises(UsageError, match="no commits yet"):
        freeze("ref:HEAD", start="../other")


def test_three_dots_mean_the_merge_base(repo, freeze):
    base = repo.commit({"a": "base"})
    repo.commit({"a": "main moved on"})
    repo.git("checkout", "-q", "-b", "feature", base)
    repo.commit({"b": "feature"})

    assert freeze("ref:main...").commit == base


def test_a_shallow_clone_is_told_what_to_fetch(repo, freeze):
    base = repo.commit({"a": "1"})
    repo.commit({"a": "2"})
    repo.git("checkout", "-q", "-b", "feature", base)
    repo.commit({"b": "1"})
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../clone")

    with pytest.raises(UsageError, match=r"shallow clone has no 'main'.*git fetch origin main:main"):
        freeze("ref:main...", start="../clone")
    repo.at("../clone").git("fetch", "-q", "--depth=1", "origin", "main:main")
    with pytest.raises(UsageError, match=r"lacks the merge base.*--unshallow"):
        freeze("ref:main...", start="../clone")


def test_a_partial_clone_fetches_an_old_refs_files(repo, freeze):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit({"a": "old"})
    repo.commit({"a": "new"})
    subprocess.run(["git", "clone", "-q", "--filter=blob:none", repo.path.as_uri(), repo.path / "../clone"], check=True)

    assert files(freeze("ref:HEAD~1", start="../clone")) == {"a": b"old"}
