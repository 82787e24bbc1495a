"""Explicit Edit's own checkout: cloning it, and running its generator once."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files.cache import build_once, cache_key
from armrunner.files.operations import make_ignored_folder, remove, write_atomically
from armrunner.git.command import Git, GitError
from armrunner.settings.project import Project
from armrunner.tasks.formats.dump import load_dump
from armrunner.tasks.task import Suite

_URL = "https://github.com/alexshpunt/explicit-edit-benchmark"
_COMMIT = "4e11e95ccec7fd156f36755093f592d80d487224"
_GENERATOR = "src/suites/explicit-edit/fixtures.ts"
_WRITE_DUMP = """
import { writeFileSync } from "node:fs";
const { explicitEditTasks } = await import(process.argv[1]);
writeFileSync(process.argv[2], JSON.stringify(await explicitEditTasks()));
"""


def imported_dump(project: Project) -> Path:
    """Where `armrunner tasks import` keeps the tasks. Once it exists, task ids mean upstream's tasks."""
    return project.root / "tmp/bench-tasks/explicit-edit.json"


def import_upstream(project: Project, url: str | None, commit: str | None) -> Suite:
    """Clone Explicit Edit and store its tasks. By default this takes the official repository's pinned commit."""
    dump = imported_dump(project)
    checkout = make_ignored_folder(dump.parent) / "explicit-edit"
    remove(checkout)
    try:
        Git(Path.cwd())("clone", "--quiet", "--no-checkout", "--", url or _URL, str(checkout))
        Git(checkout)("-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit or _COMMIT)
    except GitError as error:
        remove(checkout)
        raise UsageError(f"{error}\nCheck --url and --commit, or give a checkout to --bench-dir.") from error
    generated = dump_for(checkout, project)
    suite, _ = load_dump(generated)  # a bad dump must not come to stand for the task ids
    write_atomically(dump, generated.read_text(encoding="utf-8"))
    return suite


def dump_for(bench_dir: Path, project: Project) -> Path:
    """The dump that `--bench-dir` stands for: itself, or the cached output of the checkout's generator."""
    if bench_dir.is_file():
        return bench_dir
    if not (bench_dir / _GENERATOR).is_file():
        raise UsageError(
            f"--bench-dir {bench_dir} is neither a JSON dump nor a checkout with {_GENERATOR}. "
            "`armrunner tasks import explicit-edit` fetches one."
        )
    sources = sorted(path for path in (bench_dir / "src").rglob("*") if path.is_file())
    digests = (hashlib.sha256(path.read_bytes()).hexdigest() for path in sources)
    dump = project.snapshots / cache_key("explicit-edit", *digests) / "explicit-edit.json"
    build_once(dump.parent, lambda lock: _generate(bench_dir / _GENERATOR, dump))
    return dump


def _generate(generator: Path, dump: Path) -> None:
    fix = "Explicit Edit's generator is TypeScript and needs Node 24 or later on PATH; or give a JSON dump."
    if not shutil.which("node"):
        raise UsageError(f"Node is not installed. {fix}")
    command = ["node", "--input-type=module", "-e", _WRITE_DUMP, generator.as_uri(), str(dump)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = next((line for line in done.stderr.splitlines() if "Error" in line), done.stderr[-200:])
        raise UsageError(f"Running {generator} failed: {cause.strip()}. {fix}")
