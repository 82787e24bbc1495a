"""Expectations, skill loads, turns and counters in `show`, the page and the exports."""

import json

import pytest

from tests.support.acting import TALKING, call, write_tasks
from tests.support.browser import chromium, expect, watched_page
from tests.support.repo import Repo
from tests.support.shell_agent import answer, say
from tests.support.traced import MARKUP

PRIVATE = "PLANTED7marker"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("expectations"))
    expected = [{"skill": PRIVATE, "weight": 3}, {"tool": "search", "arguments": {"q": MARKUP}, "turn": 2}]
    task = {"prompt": f'. "$1/first.sh" # {PRIVATE}', "turns": [call("search", q=MARKUP)], "expect": expected}
    counter = '[metrics.searches]\ntool = "search"\nbetter = "higher"'
    write_tasks(repo, {"talk": task}, TALKING.replace('"working"', '"ref:HEAD,working"') + counter)
    repo.commit({"first.sh": answer() + say(type="skill", name=PRIVATE)})
    repo.write({"first.sh": answer()})
    return repo, repo.run("--metric score --scope these --repeat 7")


def test_show_gives_each_expectation_its_evidence(ran):
    shown = ran[0].run("show talk").out

    assert f"met: skill {PRIVATE}\n    Loaded the skill `{PRIVATE}`." in shown
    assert f"UNMET: skill {PRIVATE}\n    Did not load the skill `{PRIVATE}`." in shown
    assert all(words in shown for words in ("score 0.25", "searches 1", "Skill loaded", "Prompt of turn 2"))
    assert f"the expectation: skill {PRIVATE} (weight 3)" in ran[0].run("tasks show talk").out


def test_a_bundle_gives_the_same_verdict_without_the_users_words(ran):
    repo, run = ran

    repo.run("export --out bundle")

    theirs = json.loads(repo.run("report bundle --format json").out)
    assert (theirs["comparisons"], theirs["headlines"]) == (run.summary["comparisons"], run.summary["headlines"])
    assert theirs["comparisons"][0]["verdict"] == "worse"
    assert [arm["recovery"] for arm in theirs["arms"]] == [arm["recovery"] for arm in run.summary["arms"]]
    assert not any(PRIVATE in path.read_text() for path in (repo.path / "bundle").iterdir())


def test_a_trajectory_has_the_turns_the_load_and_the_score(ran):
    repo, _ = ran

    repo.run("export --format atif --out atif")

    trajectory = json.loads((repo.path / "atif/ref_HEAD/talk#1.json").read_text())
    assert [step["source"] for step in trajectory["steps"]] == ["user", "agent", "user", "agent"]
    assert trajectory["steps"][1]["extra"] == {"skills_loaded": [PRIVATE]}
    assert (trajectory["extra"]["score"], trajectory["extra"]["metrics"]) == (1, {"searches": 1})


def test_harbor_is_not_given_a_task_that_it_would_grade_by_less(ran):
    assert "'talk' uses [[expect]]" in ran[0].refusal("export --format harbor --tasks tasks --out harbor")


@pytest.mark.agents
def test_the_page_lists_the_expectations_as_text(ran):
    with chromium() as browser, watched_page(browser) as page:
        page.goto((ran[1].folder / "report.html").as_uri())

        page.locator("#grid tbody th a").first.click()

        expect(page.locator(".expectation .mark")).to_contain_text(["met", "met", "unmet", "met"])
        expect(page.locator(".expectation b").nth(1)).to_contain_text(json.dumps(MARKUP))
