"""Other tools' eval files, read in place."""

import json

import pytest

from armrunner import UsageError
from armrunner.tasks.formats import format_of
from tests.support.acting import TALKING, by_task, call
from tests.support.shell_agent import answer, say

SKILL = "---\nname: tides\ndescription: Reads tide tables.\n---\nLook up the harbour first.\n"
TRIGGERS = [{"query": "When is high tide?", "should_trigger": True}, {"query": "Sort this.", "should_trigger": False}]
PAIRS = """<?xml version="1.0" encoding="UTF-8"?>
<evaluation><part><qa_pair>
<question>How many &lt;b&gt; tags (Zoë)?</question><answer> 3.5 (a) </answer>
</qa_pair></part></evaluation>
"""
CASE = r"""
schema_version: "1.1"
name: low-water
execution: { prompt: Ignored., max_turns: 5, timeout_seconds: 90 }
context: { add_dirs: [tables] }
graders:
  - { type: tool_used, tool: Skill, input_match: '"skill"\s*:\s*"(?:[\w-]+:)?tides"' }
  - { type: tool_used, tool: Bash, input_match: 'rm (?<flag>-r)', min: 0, max: 0 }
  - { type: tool_used, tool: mcp__plugin_sea_charts__depth, weight: 2 }
  - { type: tool_order, name: order, before: { tool: Read, input_match: dover }, after: Write }
  - { type: regex, pattern: no, flags: i, match: "count:2", arm: with-only }
  - { type: regex, pattern: TODO, match: not_contains, target: { source: file, path: "out[1].md" } }
  - { type: file_exists, path: "*.tmp", exists: false }
"""


def tasks_in(path):
    return [each.load() for each in format_of(path).load(path).tasks]


def skill_with(repo, name, content, encoding="utf-8"):
    text = json.dumps(content, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    repo.write({"folder/SKILL.md": SKILL, f"folder/evals/{name}": text.encode(encoding)})
    return repo.path / "folder/evals" / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_skills_cases_are_read_in_every_spelling(repo, encoding):
    cases = [
        {"id": 1, "prompt": "Ask Zoë.", "expected_output": "A note.", "expectations": ["Polite", "Polite"]},
        {"eval_name": "Two files", "prompt": "Sum a.csv", "files": ["a.csv", "evals/more"], "expected_output": "7"},
        {"id": "tides-9", "question": "Q", "ground_truth": "G", "expected_behavior": ["B"], "expected_skill": None},
        {"task": "T", "assertions": [{"description": "D"}, {"type": "contains_phrase", "phrase": "a.b"}], "trap": "x"},
        {
            "id": 1,
            "prompt": "P",
            "expected_skill": "other",
            "expected_script": "scripts/go.py",
            "must_not": ["Skip the skill"],
        },
    ]
    repo.write({"folder/evals/a.csv": "1", "folder/evals/more/b.csv": "6"})

    tasks = tasks_in(skill_with(repo, "Evals.JSON", {"skill_name": "plugin:old-name", "evals": cases}, encoding))

    assert {task.id: [each.title for each in task.expect] for task in tasks} == {
        "tides-1-1": ["Polite", "Polite (2)"],
        "tides-Two-files": ["expected_output"],
        "tides-9": ["no skill tides", "B", "ground_truth"],
        "tides-4": ["D", r"message a\.b"],
        "tides-1-5": ["skill other", "runs go.py", "The agent does not do this: Skip the skill"],
    }
    assert [task.prompt for task in tasks[:2]] == ["Ask Zoë.", "Sum a.csv\n\nInput files: evals/more\n"]
    assert [each.title for task in tasks for each in task.expect if each.with_only] == [
        "runs go.py",
        "The agent does not do this: Skip the skill",
    ]
    assert sorted(tasks[1].workspace) == ["a.csv", "evals/more/b.csv"]
    assert {(task.family, task.stop_after) for task in tasks} == {("tides", None)}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ([{"prompt": "P", "expected_test": "t.py"}], "case 1 is graded by `expected_test`"),
        ([{"prompt": "P", "assertions": [{"type": "python", "text": "T", "code": "1"}]}], "of the type 'python'"),
        ([{"prompt": "P", "assertions": [7]}], "cannot be graded"),
        ([{"prompt": "P"}], "has no way to be graded"),
        ([{"expected_output": "E"}], "has no prompt"),
        ([{"query": "Q", "should_trigger": "false"}], "without quotes"),
        ([{"prompt": "P", "expected_output": "E", "files": ["gone.csv"]}], "'gone.csv' is missing"),
        ([{"prompt": "P", "expected_output": "E", "files": ["../../x"]}], "lies outside"),
        ([{"prompt": "P", "expected_output": "E", "files": ["evals"]}], "would hand the agent evals.json"),
        ({"evals": [], "triggers": TRIGGERS}, "further cases under `triggers`"),
        ({"evals": "none"}, "is not one list of cases"),
    ],
)
def test_a_case_that_cannot_be_run_is_refused_by_name(repo, content, complaint):
    with pytest.raises(UsageError, match=complaint):
        tasks_in(skill_with(repo, "evals.json", content))


def test_a_plugin_case_is_graded_in_terms_that_every_agent_has(repo):
    files = {
        "case.yaml": CASE,
        "prompt.md": "---\r\ntags: [smoke]\r\n---\r\nWhen is low water?\r\n".encode("utf-16"),
        "graders/clear.md": "---\ntype: llm\nweight: 3\n---\nIt names a time.\n",
        "tables/dover.csv": "1",
    }
    repo.write({f"sea/evals/group/low/{name}": content for name, content in files.items()})

    (task,) = tasks_in(repo.path / "sea/evals/group/low")

    assert (task.id, task.family, task.prompt, task.timeout) == ("sea-group-low", "sea", "When is low water?", 90)
    assert list(task.workspace) == ["tables/dover.csv"]
    assert [(each.title, each.weight) for each in task.expect] == [
        ("skill tides", 1),
        ("no tool @shell matching /rm (?P<flag>-r)/", 1),
        ("tool depth", 2),
        ("order", 0.5),
        ("order (2)", 0.5),
        ("message (?i)no at least 2 at most 2", 1),
        ("no file out[[]1].md matching /TODO/", 1),
        ("no file *.tmp", 1),
        ("clear", 3),
    ]
    assert (task.expect[3].tool, task.expect[3].before, task.expect[4].tool) == ("@read", "@write", "@write")
    assert [each.with_only for each in task.expect].count(True) == 1
    assert task.expect[-1].judge.endswith("It names a time.")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("graders/a.md", "---\ntype: baseline\n---\n", "the grader 'a' is of the type 'baseline'"),
        ("graders/a.md", "---\ntype: regex\ntarget: trace\n---\nx", "looks at the target trace"),
        ("graders/a.md", "---\ntype: regex\npattern: '\\p{L}'\n---\n", "no regular expression"),
        ("graders/a.md", "---\ntype: llm\nvotes: 5\n---\nx", "has the key `votes`"),
        ("graders/a.yaml", "type: llm", "would not be read"),
        ("case.yaml", "context: { scaffold_script: a.sh }", "uses `scaffold_script`"),
        ("case.yaml", "name: a: b", "is not valid YAML"),
        ("case.yaml", "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "size"),
        ("../mocks/server/tool.md", "", "uses `mocks/`"),
    ],
)
def test_a_plugin_case_that_cannot_be_run_is_refused_by_name(repo, name, text, complaint):
    repo.write({"evals/one/prompt.md": "Go.", "evals/one/graders/b.md": "---\ntype: llm\n---\nGood."})
    repo.write({f"evals/one/{name}": text.encode()})

    with pytest.raises(UsageError, match=complaint):
        tasks_in(repo.path / "evals/one")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("<evaluation><question>Q</question></evaluation>", "has no <qa_pair>"),
        ("<a><qa_pair><question>Q</question></qa_pair></a>", "needs one <question> and one <answer>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "is not plain, valid XML"),
    ],
)
def test_xml_without_sound_pairs_is_refused(tmp_path, text, complaint):
    (tmp_path / "evaluation.xml").write_text(text)

    with pytest.raises(UsageError, match=complaint):
        tasks_in(tmp_path / "evaluation.xml")


def test_only_the_last_response_counts(repo):
    right, wrong = "<response>\n3.5 (a)</response>", "<response>3x5 (a)</response>"
    agent = 'case $(cat) in *"<b> tags (Zoë)"*"<response>"*) . "$1/agent.sh";; esac'
    config = TALKING.replace('command = ["sh", "-s",', f'command = ["sh", "-c", {json.dumps(agent)}, "sh",')
    repo.commit(
        {"armrunner.toml": config, "evaluation.xml": PAIRS.encode("utf-16"), "agent.sh": answer(text=wrong + right)}
    )
    repo.write({"agent.sh": answer(text=right + wrong)})

    run = repo.run("--tasks evaluation.xml --arms ref:HEAD,working")

    assert (run.failures("ref:HEAD"), run.failures("working")) == ({}, {"evaluation-1": "mismatch"})


def test_a_folders_evals_pool_and_none_is_left_in_the_snapshot(repo):
    lists_the_arm = 'echo "$(cd "$1"; find . -type f | sort)" > seen\n'
    fires = lists_the_arm + call("read") + say(type="skill", name="tides")
    triggers = [{"query": fires, "should_trigger": True}, {"query": fires, "should_trigger": False}]
    repo.commit(
        {
            "armrunner.toml": TALKING,
            "skills/tides/SKILL.md": SKILL,
            "skills/tides/evals/trigger-evals.json": json.dumps(triggers),
            "skills/tides/evals/trigger-results.json": json.dumps(triggers),
            "skills/tides/evals/golden/answer.txt": "",
            "skills/empty/evals/evals.json": "[]",
            "skills/winds/evals/evals.json": json.dumps([{"prompt": "P", "expected_test": "t"}] * 2),
            "other/evals/evals.json": "[]",
            "other/evals/one/case.yaml": "",
            "other/evals/__init__.py": "",
            "src/eval.json": "{}",
        }
    )

    assert "add to --tasks: not:winds-1,not:winds-2" in repo.refusal("--tasks ./skills")
    assert "Did you mean 'winds-1'?" in repo.refusal("--tasks ./skills,not:wind-1")
    run = repo.run("--tasks ./skills,not:winds-*")

    assert run.failures() == {"tides-trigger-2": "unmet"}
    seen = (run.folder / by_task(run)["tides-trigger-1"]["changes"] / "seen").read_text().split()
    assert seen == ["./other/evals/__init__.py", "./skills/tides/SKILL.md", "./src/eval.json"]
    assert "Regraded, which changed 0 of 2" in repo.run("regrade").err


def test_a_skill_without_evals_gets_some_to_fill_in(repo):
    repo.write({"skills/folder/SKILL.md": SKILL})

    assert "Wrote tasks/tides.toml" in repo.run("tasks new skills/folder").out
    assert "still has a text that starts with 'FILL IN:'" in repo.refusal("tasks check tasks/tides.toml")

    file = repo.path / "tasks/tides.toml"
    file.write_text(file.read_text().replace("FILL IN:", "Do"))
    titles = [task.expect[0].title for task in tasks_in(file)]
    assert titles == ["skill tides", "skill tides", "no skill tides", "no skill tides", "skill tides"]


def test_no_plugin_case_is_left_in_the_snapshot_wherever_it_lies(repo):
    lists_the_arm = 'echo "$(cd "$1"; find . -type f | sort)" > seen'
    case = json.dumps({"prompt": lists_the_arm, "graders": [{"type": "file_exists", "path": "seen"}]})
    graded = ["checks/one/prompt.md", "checks/one/graders/a.md", "kit/qa/two/case.yaml", "kit/qa/mocks/reply.json"]
    kept = ["data/case.yaml", *(f"skills/marking/{name}" for name in ("SKILL.md", "graders/a.md", "prompt.md"))]
    manifest = {"kit/.claude-plugin/plugin.json": json.dumps({"experimental": {"evals": "./qa/"}})}
    repo.commit(dict.fromkeys(graded + kept, "") | manifest | {"armrunner.toml": TALKING, "chosen/it/case.yaml": case})

    run = repo.run("--tasks ./chosen")

    seen = (run.folder / run.only["changes"] / "seen").read_text().split()
    assert seen == sorted(f"./{path}" for path in (*kept, *manifest))


def test_the_skills_own_text_is_an_input_only_where_the_prompt_asks_for_it(repo):
    repo.write({"folder/references/ports.md": "Dover", "folder/evals/a.csv": "1"})
    cases = [
        {"prompt": "Go.", "files": ["references/ports.md"], "expected_output": "E"},
        {"prompt": "Go.", "files": ["./SKILL.md", "a.csv"], "expected_output": "E"},
        {"prompt": "Review SKILL.md", "files": ["SKILL.md"], "expected_output": "E"},
    ]

    tasks = tasks_in(skill_with(repo, "evals.json", cases))
    (alone,) = tasks_in(skill_with(repo, "evals.json", cases[:1]))

    assert [list(task.workspace) for task in tasks] == [[], ["a.csv"], ["SKILL.md"]]
    assert [task.prompt for task in tasks[:2]] == ["Go.", "Go.\n\nInput files: a.csv\n"]
    assert list(alone.workspace) == ["references/ports.md"]
