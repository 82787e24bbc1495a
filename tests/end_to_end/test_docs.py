import json
import re
import runpy
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.support.links import broken_links
from tests.support.repo import AGENTS, CHECKOUT


@pytest.mark.agents
def test_actionlint_accepts_the_action_and_the_documented_workflows(repo):
    pages = (CHECKOUT / "docs/ci.md", CHECKOUT / "examples/pull-request-gate/README.md")
    workflows = [text for page in pages for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    assert len(workflows) == 3
    # It reads a local action's inputs, but not its steps. So those are also given to it as a workflow's own.
    action = YAML(typ="safe").load(CHECKOUT / "action.yml")
    trigger = {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}}
    outputs = {name: output["value"] for name, output in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"], "outputs": outputs}
    workflows.append(json.dumps({"on": trigger, "jobs": {"steps": job}}, indent=2))
    repo.write({"action.yml": (CHECKOUT / "action.yml").read_text()})
    for number, text in enumerate(workflows):
        repo.write({f".github/workflows/{number}.yml": text.replace("OWNER/armrunner@COMMIT", "./")})

    done = subprocess.run([AGENTS / "conda/bin/actionlint"], cwd=repo.path, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (0, "")


def test_the_docs_name_every_flag(repo):
    flags = set(re.findall(r"--[a-z-]+", repo.run("--help").out)) - {"--help"}

    assert {flag for flag in flags if flag not in (CHECKOUT / "docs/commands.md").read_text()} == set()


def test_the_docs_link_only_to_files_and_headings_that_exist():
    pages = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("examples/**/README.md")]

    assert [f"{page.relative_to(CHECKOUT)}: {link}" for page in pages for link in broken_links(page)] == []


def test_a_link_to_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "a.md").write_text("# It's `a.toml`\n## Twice\n## Twice\n```\n# Comment\n[code](no.md)\n```\n")
    good, bad = (
        ["a.md#its-atoml", "a.md#twice-1", "#own", "https://example.invalid"],
        ["a.md#comment", "#twice", "c.md"],
    )
    (tmp_path / "b.md").write_text("# Own\n" + " ".join(f"[a link]({link})" for link in good + bad) + "![](d.png)")

    assert [*broken_links(tmp_path / "a.md"), *broken_links(tmp_path / "b.md")] == [*bad, "d.png"]


def test_every_test_that_the_reliability_page_names_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", (CHECKOUT / "docs/reliability.md").read_text())

    assert named
    for file, name in named:
        assert f"def {name}(" in (CHECKOUT / "tests" / (file if "/" in file else f"reliability/{file}")).read_text()


def test_the_suite_that_contributing_shows_builds_tasks_that_need_an_edit(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "CONTRIBUTING.md").read_text(), re.DOTALL)
    (tmp_path / "suite.py").write_text(code)

    suite = runpy.run_path(str(tmp_path / "suite.py"))

    tasks = [suite["build"](name) for name in suite["ids"]()]
    assert [task.expected["a.toml"].data for task in tasks] == [b"port = 8001\n", b"port = 8002\n"]
    assert [task.family for task in tasks] == [suite["family"](task.id) for task in tasks]


def test_every_file_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+\.py)`", (CHECKOUT / "docs/architecture.md").read_text())

    assert named
    assert [name for name in named if not (CHECKOUT / "armrunner" / name).is_file()] == []
