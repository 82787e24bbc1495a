"""A user's repository in a temporary folder, and the real command run inside it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
AGENTS = (CHECKOUT / ".agents").resolve()
COMMAND = [sys.executable, "-P", "-m", "armrunner"]


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    folder: Path | None

    @property
    def lines(self):
        return read_lines(self.folder / "results.jsonl")

    @property
    def results(self):
        """The line that counts for each trial."""
        return list({(line["arm"], line["task"], line["attempt"]): line for line in self.lines}.values())

    @property
    def only(self):
        (result,) = self.results
        return result

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def record(self):
        return json.loads((self.folder / "run.json").read_text())

    def failures(self, arm=None):
        return {r["task"]: r["failure"] for r in self.results if r["failure"] and arm in (None, r["arm"])}

    def trace(self, result):
        return read_lines(self.folder / result["trace"])


class Repo:
    def __init__(self, path, home):
        self.path = path
        self.home = home
        # Nothing of this machine's user comes along: no key, no login, no agent binary.
        tools = home.parent / "bin"
        self.env = {"HOME": str(home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.wrapper = []
        session = home.parents[1]
        # Each xdist worker has a folder within the session's.
        self.cache = (session.parent if session.name.startswith("popen-gw") else session) / "cache"

    @classmethod
    def create(cls, folder):
        repo = cls(folder / "repo", folder / "home")
        repo.path.mkdir()
        repo.home.mkdir()
        (folder / "bin").mkdir()
        (folder / "bin/python3").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (folder / "bin/python3").chmod(0o755)
        (repo.home / ".gitconfig").write_text(
            '[user]\nname = Test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n'
        )
        repo.git("init", "-q", "-b", "main")
        return repo

    def at(self, path):
        """The same user, in another folder."""
        other = Repo(self.path / path, self.home)
        other.env = self.env
        other.path.mkdir(parents=True, exist_ok=True)
        return other

    def use(self, *installed):
        """Put pinned programs on PATH: Node, and the named folders of .agents/."""
        folders = [AGENTS / name / "node_modules/.bin" for name in installed if name != "basic"]
        folders.append(AGENTS / "conda/bin")
        assert all(folder.is_dir() for folder in folders), "scripts/test --all installs these"
        self.env["PATH"] = os.pathsep.join([*map(str, folders), self.env["PATH"]])
        # Copilot unpacks 235 MB into the cache, which once a test session is enough for.
        self.env["XDG_CACHE_HOME"] = str(self.cache)

    def use_ripgrep(self):
        """OpenCode's skill tool runs it, and Codex brings one."""
        shutil.copy(next(AGENTS.glob("codex/node_modules/@openai/*/vendor/*/*/rg")), self.path.with_name("bin"))

    def become(self, user):
        """Run as "root" or as an "ordinary" user, through a user namespace if we are the other one."""
        if sys.platform == "linux" and (user == "root") != (os.geteuid() == 0):
            number = 0 if user == "root" else 65534
            self.wrapper = ["unshare", f"--map-user={number}", f"--map-group={number}"]

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)

    def task(self, name, before="old\n", after="new\n", prompt="Make a.txt say new.", toml=None):
        files = {"prompt.md": prompt, "workspace/a.txt": before, "expected/a.txt": after, "task.toml": toml}
        self.write({f"tasks/{name}/{path}": content for path, content in files.items() if content is not None})

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.path, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, arguments="", expect=0, env=None, timeout=600):
        return self.finish(self.start(arguments, env), expect, timeout)

    def refusal(self, arguments="", env=None):
        """The message of a command that must exit 2 without starting a run."""
        runs = self._runs()
        outcome = self.run(arguments, expect=2, env=env)
        assert self._runs() == runs
        return outcome.err

    def start(self, arguments="", env=None):
        return subprocess.Popen(
            [*self.wrapper, *COMMAND, *shlex.split(arguments)],
            cwd=self.path,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, expect=0, timeout=600):
        try:
            out, err = process.communicate(timeout=timeout)
        finally:
            process.kill()
        assert "Traceback" not in err, err
        assert expect is None or process.returncode == expect, f"exit {process.returncode}\n{err}\n{out}"
        summaries = [line.removeprefix("Summary: ") for line in err.splitlines() if line.startswith("Summary: ")]
        return Outcome(process.returncode, out, err, (self.path / summaries[0]).parent if summaries else None)

    def _runs(self):
        return sorted(self.path.rglob("run.json"))


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
