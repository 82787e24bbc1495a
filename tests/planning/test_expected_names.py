"""The tools and skills that expectations name, held against what the arms offer."""

from tests.support.acting import write_tasks

CONFIG = """
agent = "basic"
model = "scripted"
tasks = "tasks"
arms = "default,ref:HEAD,working"
[arm]
extensions = ["tools.py"]
skills = ["first", "second"]
script = "builtin"
"""
SKILL = "---\nname: {0}\ndescription: Handles {0} files.\n---\nDo it well.\n"
TOOL = 'def {0}() -> str:\n    """Does it."""\n    return "ok"\n'


def offer(*names):
    skills = {f"{place}/SKILL.md": SKILL.format(name) for place, name in zip(("first", "second"), names, strict=True)}
    return skills | {"tools.py": "".join(TOOL.format(f"open_{name}") for name in names)}


def test_a_name_that_no_arm_offers_is_refused(repo):
    repo.commit(offer("pdf", "csv"))
    cases = [
        ({"skill": "pfd", "max": 0}, "The task 'one' names the skill 'pfd', which no arm offers"),
        ({"tool": "open_pfd", "max": 0}, "Did you mean 'open_pdf'?"),
        ({"skill": "pdf", "before": "shel"}, "Did you mean 'shell'?"),
    ]
    for expected, complaint in cases:
        write_tasks(repo, {"one": {"prompt": "Go.", "expect": [expected]}}, CONFIG)
        assert complaint in repo.refusal("--arms working")

    write_tasks(repo, {"one": {"prompt": "Go.", "check": "true"}}, CONFIG + '[metrics.edits]\ntool = "edti"')
    assert "The counter 'edits' names the tool 'edti'" in repo.refusal("--arms working")


def test_only_an_arm_that_is_declared_without_a_name_is_excused(repo):
    expect = [{"skill": "csv"}, {"skill": "pdf"}, {"tool": "open_csv"}, {"tool": "open_pdf"}, {"tool": "@shell"}]
    write_tasks(repo, {"one": {"prompt": "Go.", "expect": [*expect, {"skill": "csv", "max": 0}]}}, CONFIG)
    repo.commit(offer("pdf", "csv"))
    repo.write(offer("pdf", "xml"))
    repo.write({"arms/careful.toml": 'extensions = []\ndisabled_tools = ["@shell"]'})

    run = repo.run("--arms default,ref:HEAD,working,careful")

    quiet = {each["arm"]: each["expectations"][-1]["met"] for each in run.results}
    assert quiet == {"default": True, "ref:HEAD": True, "working": False, "careful": False}
    assert "`working` has no skill called `csv`" in run.out
    assert run.record["declared_without"] == {
        "default": ["skill csv", "skill pdf", "tool open_csv", "tool open_pdf"],
        "careful": ["tool open_csv", "tool open_pdf", "tool @shell"],
    }


def test_what_an_arm_is_declared_without_is_neither_recovered_nor_counted(repo):
    counters = '[metrics]\nloads = { skill = "pdf" }\nshells = { tool = "@shell" }'
    write_tasks(repo, {"one": {"prompt": "Go.", "expect": [{"skill": "pdf"}], "check": "true"}}, CONFIG + counters)
    repo.commit(offer("pdf", "csv"))

    run = repo.run("--arms default,working --oracle-recoveries 1")

    assert {each["arm"]: (each["rounds"], each["metrics"]) for each in run.results} == {
        "default": (1, {"loads": None, "shells": 0}),
        "working": (2, {"loads": 0, "shells": 0}),
    }
