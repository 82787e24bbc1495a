"""The steps of action.yml from end to end, with a real sandbox, against stand-ins for GitHub and for a provider."""

import shlex
import shutil
from pathlib import Path

import pytest

from action.recording import why_unfit
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from tests.action.github import BASIC, OWN_LOGIN, TOKEN
from tests.support.provider import KEY
from tests.support.repo import CHECKOUT, read_lines

pytestmark = pytest.mark.agents

TOOL = '''
    from pathlib import Path

    def put(content: str) -> str:
        """Replace a.txt."""
        Path("a.txt").write_text(content)
        return "put-is-done"
'''
SCRIPT = 'def run(task, agent):\n    agent.call("put", content="new\\n")\n'
OTHER_KEY = "dummy-key-of-another-provider"
MARKER = "<!-- armrunner default -->"


@pytest.fixture
def seen(repo, runner, provider, tmp_path):
    """A tool's repository. Each kind of `setup` adds to this file what it finds in its variables and on the disk."""
    seen, temp = tmp_path / "seen", runner.temp
    look = f"(echo LOOKED; env; cat {runner.workspace}/.git/config {temp}/git-credentials-*) >> {seen} 2>&1; true"
    repo.task("edit", toml=f'check = "true"\ncheck_setup = "{look}"\n')
    config = f"""
        agent = "basic"
        model = "mock/model"
        tasks = "tasks"
        fail_on = "worse"
        baseline = "ref:HEAD"
        [arm]
        extensions = ["tool.py"]
        script = "script.py"
        setup = "{look}"
        [prices."mock/model"]
        input = 1
        output = 1
    """
    repo.write({"armrunner.toml": config, "tool.py": TOOL, "script.py": SCRIPT})
    repo.commit({"armrunner.toml": (repo.path / "armrunner.toml").read_text() + provider.config})
    provider.replies = [
        lambda request: "done" if "put-is-done" in repr(request) else ("put", {"content": "new\n"})
    ] * 99
    runner.env = {"MOCK_KEY": KEY, "OPENAI_API_KEY": OTHER_KEY, "GH_TOKEN": TOKEN, "FOR_A_LATER_STEP": f"x:{TOKEN}"}
    runner.env["NPM_TOKEN"] = "dummy-for-private-packages"
    return seen


def commit_on(repo, branch, files):
    repo.git("switch", "-q", *([] if repo.git("branch", "--list", branch) else ["-c"]), branch)
    commit = repo.commit(files)
    repo.git("switch", "-q", "main")
    return commit


def results_of(job):
    return {line["arm"]: line for line in read_lines(Path(job.output("run"), "results.jsonl"))}


def baseline_of(job):
    return job.read("run.json")["arms"][0]["snapshot"]["commit"]


def test_a_push_records_and_a_pull_request_pays_less_and_keeps_one_comment(repo, github, runner, provider, seen):
    tokens_held = []

    def look_at_the_run(request):
        tokens_held.append(runner.processes_holding(TOKEN))
        return "put", {"content": "new\n"}

    provider.replies[0] = look_at_the_run
    push = runner.push()

    assert (push.failed, list(results_of(push)), len(provider.requests)) == ([], ["ref:merge-base"], 2)
    assert results_of(push)["ref:merge-base"]["paid"] > 0
    assert (len(runner.caches), github.calls, tokens_held) == (1, [], [[]])
    assert push.read("run.json")["no_sandbox"] is None
    assert BASIC in (runner.temp / "git-credentials-1234.config").read_text()

    # The recording is now of an older commit than the merge base. The branch's name would be a command in a shell.
    branch = "docs-$(touch${IFS}pwned)"
    head = commit_on(repo, branch, {"README.md": "A tool.\n"})
    base = repo.commit({"NEWS.md": "Moved on.\n"})
    github.add_comment("someone", f"{MARKER}\nA copy of the marker")
    github.add_comment(OWN_LOGIN, f"Another workflow, which quotes {MARKER}")
    github.add_comment(OWN_LOGIN, "<!-- armrunner default-2 -->\nAnother job of a matrix")
    for _ in range(100):
        github.add_comment(None, "By a deleted account")
    others = [dict(comment) for comment in github.comments]
    runner.checkout = "v5"
    harmless = runner.pull_request(branch)

    assert (harmless.failed, baseline_of(harmless), len(provider.requests)) == ([], base, 2)
    assert {arm: (line["pass"], line["paid"]) for arm, line in results_of(harmless).items()} == {
        "ref:merge-base": (True, 0),
        "working": (True, 0),
    }
    report = repo.run(f"report {shlex.quote(harmless.output('run'))} --format comment").out.rstrip()
    footer = f"[Open the page]({harmless.output('page-url')}) · Commit {head[:12]}"
    assert [comment["body"] for comment in github.comments[len(others) :]] == [f"{MARKER}\n{report}\n\n{footer}"]
    assert harmless.artifacts["armrunner-default.html"].lower().startswith("<!doctype html>")
    assert BASIC in (runner.workspace / ".git/config").read_text()
    assert "FOR_A_LATER_STEP" in harmless.annotations("notice")

    head = commit_on(repo, branch, {"tool.py": TOOL.replace("write_text(content)", "write_text(content.upper())")})
    runner.checkout = None
    broken = runner.pull_request(branch)

    assert (broken.failed, broken.output("status")) == (["finish"], "1")
    assert "A gate tripped" in broken.annotations("error")
    *before, own = github.comments
    assert before == others
    assert report not in own["body"]
    assert own["body"].endswith(f"({broken.output('page-url')}) · Commit {head[:12]}")
    assert (runner.temp / "summary").read_text().strip()
    assert len(runner.caches) == 1

    looked = seen.read_text()
    assert looked.count("LOOKED") == 2 + 3 + 3
    assert looked.count("NPM_TOKEN=dummy") == looked.count('[remote "origin"]') == 8
    assert [secret for secret in (KEY, OTHER_KEY, TOKEN, BASIC, "GITHUB_ENV=") if secret in looked] == []
    published = [*broken.artifacts.values(), *(path.read_text() for path in runner.caches[0][3].rglob("*.json*"))]
    assert [secret for secret in (KEY, OTHER_KEY, TOKEN) if secret in "".join([*published, broken.log])] == []
    assert list(runner.machine.rglob("pwned")) == []


def test_a_recording_that_does_not_fit_is_left_out(repo, runner, provider, seen):
    shutil.rmtree(repo.path / "tasks")
    repo.task("edit")
    repo.commit()
    runner.push()
    commit_on(repo, "change", {"README.md": "A tool.\n"})
    quiet = {"comment": "false"}

    other_model = Settings(agent="basic", model="mock/other")

    assert "another agent or model" in why_unfit(runner.caches[0][3], other_model, Project.find(repo.path))

    # The gateway cannot pass a SOCKS proxy, which only the run itself finds out. Loopback is spared from the proxy.
    runner.env["HTTP_PROXY"] = f"socks5://{provider.host}"
    direct = runner.pull_request("change", inputs=quiet)

    assert (direct.failed, len(provider.requests)) == ([], 2 + 4)
    assert "tried again without" in direct.annotations("notice")

    del runner.env["HTTP_PROXY"]
    (runner.caches[0][3] / "run.json").write_text('{"schema": 999}')
    later_format = runner.pull_request("change", inputs=quiet)

    assert (later_format.failed, len(provider.requests)) == ([], 2 + 4 + 2)
    assert "a later armrunner" in later_format.annotations("notice")
    assert "comment" not in later_format.ran


def test_a_forks_pull_request_runs_scripted_with_no_secret_and_no_comment(repo, github, runner, provider, seen):
    repo.task("prose", toml='[[expect]]\njudge = "The reply is polite."\n')
    base = repo.commit()
    commit_on(repo, "change", {"README.md": "A tool.\n"})
    repo.commit({"NEWS.md": "Moved on.\n"})

    job = runner.pull_request("change", fork=True, at_head=True, inputs={"args": "--judge mock/model --early-stop"})

    assert (job.failed, baseline_of(job), job.read("run.json")["settings"]["model"]) == ([], base, "scripted")
    assert [(line["task"], line["pass"]) for line in results_of(job).values()] == [("edit", True)] * 2
    assert (provider.requests, github.calls, list(job.artifacts)) == ([], [], ["armrunner-default.html"])
    assert {"restore", "save", "comment"}.isdisjoint(job.ran)
    assert seen.read_text().count("LOOKED") == 3
    assert [secret for secret in (*runner.env.values(), BASIC) if secret in seen.read_text()] == []


def test_the_example_trips_its_gate_on_the_pinned_pi_in_a_package_of_a_monorepo(repo, github, runner):
    package = repo.at("packages/guard")
    shutil.copytree(CHECKOUT / "examples/pull-request-gate", package.path, dirs_exist_ok=True)
    package.commit({"armrunner.toml": '[arm]\nextensions = ["guard.ts"]\nhooks_only = true\nscript = "builtin"\n'})
    guard = (package.path / "guard.ts").read_text().replace('".env"', '".env", "settings.py"')
    commit_on(repo, "guard-settings", {"packages/guard/guard.ts": guard})
    runner.installed += ["nodejs", "pi"]
    inputs = {"model": "scripted", "tasks": "single-line", "fail-on": "worse", "working-directory": "packages/guard"}

    job = runner.pull_request("guard-settings", inputs=inputs | {"id": "pi/--> @all"})

    assert {arm: line["pass"] for arm, line in results_of(job).items()} == {"ref:merge-base": True, "working": False}
    assert job.failed == ["finish"]
    (comment,) = github.comments
    assert comment["body"].startswith("<!-- armrunner pi-all-")
    assert "@all" not in comment["body"]
