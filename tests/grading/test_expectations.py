"""`[[expect]]` entries, scores and counters, with an agent that prints the events that a test gives it."""

import json

import pytest

import armrunner
from tests.support.acting import TALKING, by_task, call, write_tasks
from tests.support.shell_agent import SOLVE, answer

SEARCHES = (
    call("read_file", path="a.txt")
    + call("mcp__tracker__search-issues", state="closed", page=1, filter={"label": "bug", "mine": True})
    + call("shell", failed=True, command="rm -rf /")
    + call("create_issue", title="Zoë")
    + "mkdir -p out/deep; echo '# March' > out/a.md; echo April > out/b.md; echo '# May' > out/deep/c.md\n"
    + answer()
)
CASES = [
    (
        {"tool": "search-issues", "arguments": {"state": "closed"}},
        True,
        'Called `search-issues` with state = "closed".',
    ),
    (
        {"tool": "search_issues", "arguments": {"state": "open", "sort": "new"}},
        False,
        'Called `search-issues` with state = "closed", no sort, but never with state = "open", sort = "new".',
    ),
    ({"tool": "search*", "arguments": {"filter": {"label": "bug"}}}, True, None),
    ({"tool": "search*", "arguments": {"filter": {"mine": 1}}}, False, None),
    ({"tool": "search*", "arguments": {"page": True}}, False, None),
    ({"tool": "search*", "matches": '"page":1'}, True, None),
    ({"tool": "search*", "matches": '"page": 1'}, True, None),
    ({"tool": "search*", "matches": "open"}, False, None),
    ({"tool": "create_issue", "matches": "Zoë"}, True, None),
    ({"tool": "@read"}, True, None),
    ({"tool": "@edit"}, False, "Did not call `@edit`; called `read_file`, `search-issues`, `shell`, `create_issue`."),
    ({"tool": "@shell", "failed": True}, True, 'Called `shell` with command = "rm -rf /" (it failed).'),
    ({"tool": "@shell", "failed": False, "max": 0}, True, None),
    ({"tool": "@shell", "max": 0}, False, 'Called `shell` with command = "rm -rf /" (it failed), which is forbidden.'),
    ({"tool": "*", "min": 4, "max": 4}, True, None),
    (
        {"tool": "*", "min": 5},
        False,
        'Called `read_file` 4 times, first with path = "a.txt", where at least 5 were expected.',
    ),
    ({"tool": "*", "max": 3}, False, None),
    ({"tool": "search*", "before": "create_issue"}, True, None),
    ({"tool": "create_issue", "before": "search*"}, False, "Called `search-issues` before calling `create_issue`."),
    ({"tool": "confirm", "min": 0, "before": "@shell"}, False, "Called `shell` without first calling `confirm`."),
    ({"tool": "confirm", "min": 0, "before": "delete"}, True, None),
    ({"message": "^d.ne$"}, True, "The final message matches /^d.ne$/."),
    (
        {"message": "[aeiou]", "max": 1},
        False,
        "The final message matches /[aeiou]/ 2 times, where the most allowed is 1.",
    ),
    ({"skill": "pdf"}, False, "Did not load the skill `pdf`."),
    ({"file": "out/*.md", "min": 2, "max": 2}, True, "Left `out/a.md`, `out/b.md`."),
    ({"file": "**/*.md", "matches": "^# ", "min": 2}, True, "Left `out/a.md`, `out/deep/c.md` matching /^# /."),
    ({"file": "*.md"}, False, "Left no file `*.md`."),
    ({"file": "start.txt"}, True, None),
    ({"file": "out/b.md", "matches": "May"}, False, "Left `out/b.md`, but its text does not match /May/."),
]


def test_each_expectation_is_decided_with_a_sentence_and_alike_by_regrade(repo):
    task = {"prompt": SEARCHES, "files": {"start.txt": "x"}, "expect": [keys for keys, _, _ in CASES]}
    write_tasks(repo, {"all": task})

    outcome = repo.run()
    result = outcome.only

    for (keys, met, detail), found in zip(CASES, result["expectations"], strict=True):
        assert (found["met"], found["detail"]) == (met, detail or found["detail"]), keys
    assert (result["failure"], result["detail"]) == ("unmet", CASES[1][2])
    assert result["score"] == pytest.approx(sum(met for _, met, _ in CASES) / len(CASES))

    write_tasks(repo, {"all": task | {"expect": [*task["expect"], {"tool": "@read", "name": "reads"}]}})
    repo.run("regrade")
    assert outcome.only["expectations"][:-1] == result["expectations"]
    assert outcome.only["expectations"][-1]["name"] == "reads"


def test_a_score_weighs_the_released_graders_with_the_expectations(repo):
    toml = 'check = "true"\n[answer]\ncontains = "done"\n[[expect]]\ntool = "search"\nweight = 5\nname = "searches"'
    prompts = {
        "all": SOLVE + call("search") + answer(),
        "unmet": SOLVE + answer(),
        "mismatch": call("search") + answer(),
        "crash": SOLVE + call("search") + answer() + "exit 1",
        "silent": SOLVE,
    }
    repo.write({"armrunner.toml": TALKING})
    for name, prompt in prompts.items():
        repo.task(name, prompt=prompt, toml=toml)

    outcome = repo.run(expect=None)

    assert {name: (r["failure"], r["score"]) for name, r in by_task(outcome).items()} == {
        "all": (None, 1),
        "unmet": ("unmet", 3 / 8),
        "mismatch": ("mismatch", 7 / 8),
        "crash": ("crash", 0),
        "silent": ("grader", None),  # that it reported no call does not show that it made none
    }
    (unmet,) = (each for each in armrunner.load_run(outcome.folder).results() if each.task == "unmet")
    assert unmet.score == 3 / 8
    assert [(each["name"], each["met"]) for each in unmet.expectations] == [
        ("files", True),
        ("answer", True),
        ("check", True),
        ("searches", False),
    ]


def test_a_pattern_that_never_ends_is_the_graders_error(repo):
    prompt = call("search", text="a " * 40 + "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!") + "sleep 60"
    expect = [{"tool": "search", "matches": '^."text":"(\\w+\\s?)+"'}]
    write_tasks(repo, {"slow": {"prompt": prompt, "expect": expect, "stop_after": 3}})

    result = repo.run(expect=None).only

    assert (result["failure"], result["score"]) == ("grader", None)
    assert "`matches` took more than 2 s on a call's arguments" in result["detail"]


def test_counters_are_taken_of_every_scored_trial_as_the_agent_left_it(repo):
    counters = """
        [metrics]
        rejected = { tool = "edit", failed = true }
        notes = { file = "*.md", better = "higher" }
        todos = { command = "cat * | grep -c TODO; echo noise >&2; touch litter" }
        litter = { command = "ls | grep -c -e litter -e checked" }
        words = { command = 'wc -w < "$ARMRUNNER_ANSWER"' }
        broken = { command = "echo many" }
        misspelt = { command = "gerp TODO a.md | wc -l" }
    """
    edits = call("edit", failed=True) + call("edit") + call("edit", failed=True) + "echo TODO > a.md\n"
    tasks = {"edits": edits + answer(text="all done now"), "crashes": edits + "exit 1", "silent": "true"}
    write_tasks(
        repo, {k: {"prompt": v} for k, v in tasks.items()}, TALKING + counters, defaults={"check": "touch checked"}
    )

    outcome = repo.run()

    results, counted = (
        by_task(outcome),
        {"rejected": 2, "notes": 1, "todos": 1, "litter": 0, "broken": None, "misspelt": None},
    )
    assert results["edits"]["metrics"] == counted | {"words": 3}
    assert results["crashes"]["metrics"] == counted | {"words": 0}
    assert results["silent"]["metrics"] == counted | {"rejected": None, "notes": 0, "todos": 0, "words": 0}
    assert "must print a number last, and printed: many" in json.dumps(outcome.trace(results["edits"]))


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("", "exactly one of the keys tool, skill, file, message, judge"),
        ('tool = "a"\nskill = "b"', "exactly one"),
        ('tool = " "', "`tool` is empty"),
        ('tool = "@reed"', "Did you mean '@read'?"),
        ('tool = "a"\nargument = {}', "Did you mean 'arguments'?"),
        ('tool = "a"\narguments = { since = 2026-01-01 }', "such as a date"),
        ('tool = "a"\nmatches = "("', "no regular expression"),
        ('tool = "a"\nmin = 0', "can never fail"),
        ('tool = "a"\nmin = 2\nmax = 1', "can never be met"),
        ('tool = "a"\nturn = 2', "the task has 1"),
        ('tool = "a"\nname = "check"', "the name 'check' is taken"),
        ('tool = "a"\n[[expect]]\ntool = "a"', "the name 'tool a' is taken"),
        ('skill = "a"\nfailed = false', "`failed` does not go with `skill`"),
        ('file = "../a"', "within the workspace"),
        ('file = "build/*.js"', "`ignore` leaves out"),
    ],
)
def test_an_expectation_that_cannot_work_is_refused_by_name(tmp_path, keys, complaint):
    from armrunner.tasks.formats.folder import load_task_folder

    (tmp_path / "prompt.md").write_text("Go.")
    (tmp_path / "task.toml").write_text(f'ignore = "build"\n[[expect]]\n{keys}')

    with pytest.raises(armrunner.UsageError) as refusal:
        load_task_folder(tmp_path)

    assert complaint in str(refusal.value)
    assert "task.toml" in str(refusal.value)
