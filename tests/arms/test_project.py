"""An arm's `project`: what a workspace holds, what counts as the agent's change, and what is refused."""

import json

import pytest

from armrunner.agents.invocations import invocation_in
from armrunner.arms.arm import Arm
from armrunner.arms.changed_files import changed_files
from armrunner.arms.freeze import freeze
from armrunner.arms.snapshots import Snapshots
from armrunner.errors import UsageError
from armrunner.settings.project import Project
from armrunner.settings.schema import ArmConfig
from tests.support.provider import KEY
from tests.support.shell_agent import CONFIG, SOLVE, answer
from tests.support.skills import skill
from tests.support.statements import JUDGE, PRICES, evidence_in, judge_by, ruling

ARM = "[arm]\nproject = true\n"
PROJECT = {
    "CLAUDE.md": "New rules.\n@docs/style.md and @package.json, but not `@docs/quoted.md`.\n",
    "docs/style.md": "@deep.md\n",
    "docs/deep.md": "Deep.\n",
    "docs/quoted.md": "",
    "package.json": "{}",
    "src/CLAUDE.md": "Nested.\n",
    ".github/workflows/ci.yml": "",
    "skills/tidy/SKILL.md": skill("tidy"),
}
OLDER = {"CLAUDE.md": "Old rules.\n", ".claude/rules/gone.md": "Old.\n", "lib/AGENTS.md": "Old.\n", "a.txt": "old\n"}
LISTING = 'find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | tr "\\n" " " >&2\n'


def write_task(repo, name, prompt, toml=""):
    repo.task(name, prompt=prompt, toml=toml)
    for folder, text in (("workspace", "old\n"), ("expected", "new\n")):
        repo.write({f"tasks/{name}/{folder}/{path}": old for path, old in (OLDER | {"a.txt": text}).items()})


def printed(outcome, result):
    return [record["text"].strip() for record in outcome.trace(result) if record["type"] == "stderr"]


def frozen(repo, agent, source="working", **config):
    snapshots = Snapshots(Project(repo.path, repo.path), print)
    return freeze(Arm(name=source, agent=agent, model="mock/m1", config=ArmConfig(**config)), source, snapshots)


def test_the_project_replaces_the_tasks_and_only_the_agents_own_edit_of_it_is_a_change(repo):
    repo.write(PROJECT | {"armrunner.toml": CONFIG + ARM, ".claude/settings.json": "{}"})
    (repo.path / ".claude/skills").symlink_to("../skills")
    (repo.path / "AGENTS.md").symlink_to("CLAUDE.md")
    unseen = 'check = "grep -q Old CLAUDE.md && test ! -e docs"\n[[expect]]\nfile = "docs/*.md"\nmax = 0\n'
    write_task(repo, "leaves", f"{LISTING}cat CLAUDE.md | head -1 >&2; readlink AGENTS.md >&2\n{SOLVE}", unseen)
    write_task(repo, "edits", f"echo More. >> CLAUDE.md\n{SOLVE}")
    write_task(repo, "deletes", f"rm docs/deep.md\n{SOLVE}")

    outcome = repo.run()
    results = {result["task"]: result for result in outcome.results}
    for name in ("edits", "deletes"):
        repo.write({f"tasks/{name}/task.toml": 'compare = "text"\n'})
    repo.run("clean")
    repo.run("regrade")

    assert printed(outcome, results["leaves"]) == [
        "./.claude/settings.json ./.claude/skills/tidy/SKILL.md ./AGENTS.md ./CLAUDE.md ./a.txt ./docs/deep.md "
        "./docs/style.md ./src/CLAUDE.md New rules.",
        "CLAUDE.md",
    ]
    assert [path.name for path in (outcome.folder / results["leaves"]["changes"]).iterdir()] == ["a.txt"]
    details = {
        "leaves": "Every grader passed.",
        "edits": 'Changed CLAUDE.md: line 3: expected the end of the file, got "More.\\n".',
        "deletes": "Missing docs/deep.md.",
    }
    assert {name: result["detail"] for name, result in results.items()} == details
    assert {result["task"]: result["detail"] for result in outcome.results} == details
    assert not any(result.get("not_regraded") for result in outcome.results)


def test_git_and_the_judge_cannot_tell_the_arms_of_a_repository_task_apart(repo, provider):
    start = repo.commit(OLDER)
    repo.git("rm", "-rq", ".claude", "lib")
    repo.write(PROJECT | {"arms/plain.toml": "project = false\n"})
    toml = f'repo = "../.."\ncommit = "{start}"\n[[expect]]\njudge = "It is polite."\n'
    look = "(git status --short; git log --format='%H %s'; git show HEAD:CLAUDE.md | head -1) >&2\n"
    repo.write({"tasks/t/task.toml": toml, "tasks/t/prompt.md": look + SOLVE + answer()})
    repo.write({"armrunner.toml": CONFIG + ARM + provider.config + PRICES})
    judge_by(provider, ruling(False))

    outcome = repo.run(f"--arms plain,working {JUDGE}", env={"MOCK_KEY": KEY})

    seen = {result["arm"]: printed(outcome, result) for result in outcome.results}
    assert seen == {"plain": [seen["plain"][0], "Old rules."], "working": [seen["plain"][0], "New rules."]}
    (question,) = provider.requests  # equal evidence is asked about once
    assert "a.txt" in evidence_in(question).rpartition("A file was")[2]


def test_a_list_names_the_paths_and_a_task_may_not_expect_a_change_to_one(repo):
    repo.write(PROJECT | {"armrunner.toml": f'{CONFIG}[arm]\nproject = ["src", "docs/q*.md"]\n'})
    write_task(repo, "t", LISTING + SOLVE)

    outcome = repo.run()
    repo.write({"tasks/t/expected/docs/quoted.md": "Written.\n"})
    conflict = repo.refusal()
    repo.write({"armrunner.toml": f'{CONFIG}[arm]\nproject = ["doc"]\n'})

    assert printed(outcome, outcome.only) == ["./a.txt ./docs/quoted.md ./src/CLAUDE.md"]
    assert outcome.only["pass"]
    assert "expects a change to docs/quoted.md, which the `project` of the arm 'working' replaces" in conflict
    assert "has no doc, which `project` lists" in repo.refusal()


@pytest.mark.parametrize(
    ("agent", "file", "content", "named"),
    [
        ("claude", ".claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "x"}}', "`env.ANTHROPIC_BASE_URL`"),
        ("claude", ".claude/settings.local.json", '{"apiKeyHelper": "x"}', "`apiKeyHelper`"),
        ("claude", ".claude/settings.json", '{"hooks": {},}', "is not well-formed"),
        ("claude", "GEMINI.md", "", "has no file that claude reads"),
        ("codex", ".codex/config.toml", 'model_provider = "x"', "`model_provider`"),
        ("gemini", ".gemini/.env", "export GOOGLE_GEMINI_BASE_URL=x", "`GOOGLE_GEMINI_BASE_URL`"),
        ("opencode", "opencode.jsonc", '// Ours.\n{"agent": {"build": {"model": "x"}}}', "`agent.build.model`"),
        ("opencode", ".opencode/agents/fast.md", "---\nmodel: x/y\n---\n", "fast.md sets `model`"),
        ("pi", ".pi/settings.json", '{"httpProxy": "x"}', "`httpProxy`"),
    ],
)
def test_a_project_that_cannot_be_measured_is_refused_by_name(repo, agent, file, content, named):
    repo.write({file: content})

    with pytest.raises(UsageError, match=named):
        frozen(repo, agent, project=True)


def test_each_changed_file_is_met_when_the_agent_would_read_it(repo):
    scoped = "---\npaths: ['*.py']\n---\n"
    files = PROJECT | {"AGENTS.md": "", ".claude/rules/all.md": "", ".claude/rules/python.md": scoped}
    repo.commit(files)
    repo.write({path: f"{text}Changed.\n" for path, text in files.items()})

    when = changed_files(*(frozen(repo, "claude", source, project=True) for source in ("ref:HEAD", "working")))

    assert {path for path in when if when[path] == "in each request"} == {
        *("CLAUDE.md", "docs/style.md", "docs/deep.md", ".claude/rules/all.md")
    }
    assert {path for path in when if when[path] == "on use"} == {
        "AGENTS.md",
        "src/CLAUDE.md",
        ".claude/rules/python.md",
    }


def test_only_a_command_or_skill_that_the_arm_loads_is_invoked(repo):
    repo.write(
        {
            "kit/.claude-plugin/plugin.json": json.dumps({"name": "p"}),
            "kit/commands/go.md": "",
            "kit/commands/git/push.md": "",
            "kit/skills/folder/SKILL.md": skill("tidy"),
            "kit/skills/hidden/SKILL.md": "---\nname: hidden\nuser-invocable: false\n---\n",
            ".claude/commands/own.md": "",
        }
    )
    arm = frozen(repo, "claude", plugins=["kit"])
    invoked = {"/p:go now": None, "/p:git:push": None, "/tidy\nnow": "tidy", "/p:folder a": "tidy"}
    plain = ["/go", "/p:gone", " /p:go", "Run /p:go", "/context", "/p:hidden", "/own", "/tidy/a.txt is wrong"]

    found = {prompt: each.skill for prompt in (*invoked, *plain) if (each := invocation_in(prompt, arm))}

    assert found == invoked
    assert invocation_in("/own", frozen(repo, "claude", project=True))
