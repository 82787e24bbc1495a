"""A stand-in for GitHub's runner. It runs the steps of action.yml as they are written, each job on a fresh machine.

GitHub's own actions are stood in for, by what their documentation says of them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from scripts.install_agents import CONDA_PACKAGES, NPM_PACKAGES
from tests.action.github import BASIC, NUMBER, REPOSITORY, TOKEN
from tests.support.repo import AGENTS, CHECKOUT

ACTION = YAML(typ="safe").load(CHECKOUT / "action.yml")
CONDA_PINS = {pin.partition("=")[0]: pin for pin in CONDA_PACKAGES}


@dataclass
class JobResult:
    context: dict
    ran: list = field(default_factory=list)
    failed: list = field(default_factory=list)
    log: str = ""
    artifacts: dict = field(default_factory=dict)

    def output(self, name):
        return expand(ACTION["outputs"][name]["value"], self.context)

    def annotations(self, level):
        obeyed = re.sub(r"::stop-commands::(\w+)\n.*?\n::\1::\n", "", self.log, flags=re.DOTALL)
        return "\n".join(re.findall(rf"^::{level}[^:]*::(.*)", obeyed, re.MULTILINE))

    def read(self, name):
        return json.loads(Path(self.output("run"), name).read_text())


def expand(text, context):
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: look_up(found[1], context), str(text))


def look_up(name, context):
    assert re.fullmatch(r"[\w.-]+", name), name
    return context.get(name, "") if name.startswith("steps.") else context[name]


def holds(condition, context, has_failed):
    """A step's `if`. Without a status function, it also needs every earlier step to have passed."""
    terms = condition.removeprefix("${{ ").removesuffix(" }}").split(" && ") if condition else []
    comparisons = [re.fullmatch(r"(\S+) ([!=]=) '(.*)'", term).groups() for term in terms if term != "!cancelled()"]
    is_met = all((look_up(name, context) == value) == (sign == "==") for name, sign, value in comparisons)
    return is_met and (not has_failed or "!cancelled()" in terms)


class Runner:
    def __init__(self, github, folder):
        self.github, self.repo = github, github.repo
        self.machine, self._cache = folder / "machine", folder / "actions-cache"
        self.workspace, self.temp = self.machine / "workspace", self.machine / "temp"
        self.tools = self.temp / "armrunner/tools"
        self.caches = []
        """Each has the ref that saved it, its key, its path and its copy."""
        self.env = {}
        """What the workflow sets with `env:`."""
        self.checkout = "v7"
        """Which version of actions/checkout leaves its token, or None for `persist-credentials: false`."""
        self.installed = ["armrunner", "bubblewrap"]
        """What an earlier use of the action in the job has installed. Here, those are the tests' own copies."""
        self.before_the_action = lambda: None
        self._runs = 0

    def push(self, branch="main", *, actor="maintainer", **options):
        commit = self.repo.git("rev-parse", branch)
        return self.job("push", {}, f"refs/heads/{branch}", commit, actor=actor, **options)

    def pull_request(self, branch, *, base="main", fork=False, author="maintainer", at_head=False, **options):
        self.github.head = head = self.repo.git("rev-parse", branch)
        tree = self.repo.git("merge-tree", "--write-tree", base, head)
        merge = self.repo.git("commit-tree", "-p", base, "-p", head, "-m", "Merge", tree)
        self.repo.git("update-ref", ref := f"refs/pull/{NUMBER}/merge", merge)
        pull = {
            "number": NUMBER,
            "user": {"login": author},
            "head": {"ref": branch, "sha": head, "repo": {"id": 2 if fork else 1}},
            "base": {"ref": base, "repo": {"id": 1}},
        }
        event = options.pop("event", "pull_request")
        return self.job(event, {"pull_request": pull}, ref, head if at_head else merge, actor=author, **options)

    def job(self, event, payload, ref, commit, *, actor, inputs=None, until=None):
        self._runs += 1
        self._visible = [ref, f"refs/heads/{payload['pull_request']['base']['ref']}" if payload else ref]
        self._start_machine(commit)
        (self.temp / "event.json").write_text(json.dumps(payload))
        env = self.repo.env | self.env | self._variables(event, ref, commit, actor)
        context = {"github.token": TOKEN, "github.event.repository.default_branch": "main"}
        context |= {"github.run_id": str(self._runs), "github.run_attempt": "1"}
        defaults = {name: expand(each.get("default", ""), context) for name, each in ACTION["inputs"].items()}
        assert set(inputs or {}) <= set(defaults)
        result = JobResult(context | {f"inputs.{name}": value for name, value in (defaults | (inputs or {})).items()})
        for step in ACTION["runs"]["steps"]:
            if holds(step.get("if"), result.context, bool(result.failed)):
                result.ran.append(step["id"])
                outputs = self._use(step, result) if "uses" in step else self._run(step, env, result)
                result.context |= {f"steps.{step['id']}.outputs.{name}": value for name, value in outputs.items()}
            if step["id"] == until:
                break
        assert "Traceback" not in result.log, result.log
        return result

    def processes_holding(self, text):
        """The commands of the job's running processes that were started with this text in their variables."""
        holders = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                holders += [process.cmdline()] if text in str(process.environ()) else []
        return holders

    def _variables(self, event, ref, commit, actor):
        return {
            "GITHUB_ACTION_PATH": str(CHECKOUT),
            "GITHUB_ACTOR": actor,
            "GITHUB_API_URL": f"{self.github.url}/api",
            "GITHUB_GRAPHQL_URL": f"{self.github.url}/api/graphql",
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_ENV": str(self.temp / "env"),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(self._runs),
            "GITHUB_SHA": commit,
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
        }

    def _start_machine(self, commit):
        shutil.rmtree(self.machine, ignore_errors=True)
        self.tools.mkdir(parents=True)
        copies = {
            "armrunner": (Path(sys.prefix), f"armrunner from {CHECKOUT}"),
            "pi": (AGENTS / "pi", NPM_PACKAGES["pi"]),
            **{name: (AGENTS / "conda", pin) for name, pin in CONDA_PINS.items()},
        }
        for name in self.installed:
            (self.tools / name).symlink_to(copies[name][0])
            (self.tools / f"{name}.installed").write_text(copies[name][1])
        self._check_out(commit)
        self.before_the_action()

    def _check_out(self, commit):
        git = self.repo.at(self.workspace).git
        key, header = f"http.{self.github.url}/.extraheader", f"AUTHORIZATION: basic {BASIC}"
        git("init", "-q")
        git("remote", "add", "origin", f"{self.github.url}/{REPOSITORY}")
        git("-c", f"{key}={header}", "fetch", "-q", "--depth=1", "origin", commit)
        git("checkout", "-q", commit)
        if self.checkout == "v5":
            git("config", key, header)
        elif self.checkout:
            git("config", "--file", file := str(self.temp / "git-credentials-1234.config"), key, header)
            git("config", f"includeIf.gitdir:{self.workspace}/.git.path", file)

    def _run(self, step, env, result):
        assert step["shell"] == "bash"
        (self.temp / "output").write_text("")
        (self.temp / "step.sh").write_text(expand(step["run"], result.context))
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", self.temp / "step.sh"],
            cwd=self.workspace,
            env=env | {name: expand(value, result.context) for name, value in step["env"].items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        result.log += done.stdout
        print(done.stdout)
        result.failed += [step["id"]] if done.returncode else []
        written = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", (self.temp / "output").read_text(), re.M | re.S)
        return {name: value for name, _, value in written}

    def _use(self, step, result):
        given = {name: expand(value, result.context) for name, value in step["with"].items()}
        match step["uses"].partition("@")[0]:
            case "actions/setup-python":  # a bare one, without armrunner's dependencies
                return {"python-path": os.path.realpath(sys.executable)}
            case "actions/cache/save":
                copy = shutil.copytree(given["path"], self._cache / str(self._runs))
                self.caches.append((self._visible[0], given["key"], given["path"], copy))
                return {}
            case "actions/cache/restore":
                found = (
                    copy
                    for visible in (*self._visible, "refs/heads/main")
                    for prefix in (given["key"], *given["restore-keys"].splitlines())
                    for ref, key, path, copy in reversed(self.caches)
                    if (ref, path) == (visible, given["path"]) and key.startswith(prefix)
                )
                if copy := next(found, None):
                    shutil.copytree(copy, given["path"])
                return {}
            case "actions/upload-artifact":
                result.artifacts[given["name"]] = Path(given["path"]).read_text()
                return {"artifact-url": f"{self.github.url}/{REPOSITORY}/actions/runs/{self._runs}/artifacts/1"}
        raise AssertionError(f"There is no stand-in for {step['uses']}.")
