import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from scipy.stats import binomtest

from armrunner.analysis.summary import summarise
from armrunner.report.publish import FORMATS
from tests.support.results import results_of, with_fields
from tests.support.shell_agent import SOLVE, refuse, two_arms


def reports(run_results):
    summary = summarise(run_results)
    return {name: render(run_results, summary) for name, render in FORMATS.items()}


def comparison(run_results):
    return json.loads(reports(run_results)["json"])["comparisons"][0]


def test_a_disagreement_says_why_and_links_every_arms_trace(repo):
    two_arms(repo, SOLVE, f"case $n in 0) echo 'new ' > a.txt;; 1) {refuse().strip()};; *) {SOLVE};; esac", tasks=3)

    outcome = repo.run("--retries 0", expect=3)

    disagreements, errors = outcome.out.split("## Tasks where the arms disagree")[1].split("## Errors")
    links = re.findall(r"\]\((.*?)\)", disagreements)
    assert links == ["traces/ref_HEAD/t-0%231.jsonl", "traces/working/t-0%231.jsonl"]
    assert all((outcome.folder / unquote(link)).is_file() for link in links)
    assert r'expected "new\n", got "new \n"' in disagreements
    assert "429 slow down" in errors
    assert [each["task"] for each in outcome.summary["disagreements"]] == ["t-0"]
    assert [(arm["passed"], arm["scored"], arm["errors"]) for arm in outcome.summary["arms"]] == [(3, 3, 0), (1, 2, 1)]
    assert "[6/6]" in outcome.err


def test_the_candidate_and_its_baseline_lead_and_another_arms_differences_are_folded(repo):
    two_arms(repo, "true", SOLVE, tasks=3)
    repo.git("tag", "first")
    repo.commit()
    repo.write({"agent.sh": f"[ $n = 2 ] || {SOLVE}"})

    outcome = repo.run("--arms ref:first,ref:HEAD,working --baseline ref:HEAD")

    lead, others = outcome.out.split("## Other arms")
    assert re.findall(r"^\| `(\S+)` \|", lead, re.MULTILINE) == ["ref:HEAD", "working", "ref:first"]
    assert re.findall(r"traces/(.*?)%", lead) == ["ref_HEAD/t-2", "working/t-2"]
    assert re.findall(r"^- `(t-\d)`", others.split("<details>")[1].split("</details>")[0], re.M) == ["t-0", "t-1"]
    assert re.search(r"See why with: armrunner show \S+ t-2\n", outcome.err)


def test_one_try_each_is_the_exact_mcnemar_test():
    found = comparison(results_of({"old": "- " * 11 + "+ " * 9, "new": "+ " * 11 + "- " * 2 + "+ " * 7}))

    assert found["p"] == pytest.approx(binomtest(11, 13).pvalue)
    assert (found["verdict"], found["difference"]) == ("better", pytest.approx(9 / 20))


def test_an_inconclusive_verdict_says_what_it_could_have_seen_and_what_would_settle_it():
    text = reports(results_of({"old": "- " * 6 + "+ " * 36, "new": "+ " * 6 + "- " * 3 + "+ " * 33}))["md"]

    assert text.startswith("**Inconclusive: `new` cannot be told apart from `old`**: +7.1 points")
    assert re.search(r"could have seen a gap of about \d+ points; .* about [\d,]+ more tasks", text.splitlines()[0])


@pytest.mark.parametrize(
    ("old", "new", "tasks", "difference", "words"),
    [
        ("-", "+", 1, 1, "cannot confirm any gap"),
        ("+ " * 30, "+ " * 30, 30, 0, "no telling how many more"),
        ("E E", "E E", 0, None, "no task was scored for both"),
        (". .", ". .", 0, None, "4 trials not run"),
        ("+ - + .", "+ + . .", 2, 0.5, "2 tasks so far"),
        ("++- -E+ ---", "+++ +++ +..", 3, (1 / 3 + 1 / 2 + 1) / 3, "Errors left 1 block out"),
    ],
    ids=["one task", "no differing task", "all errors", "nothing run", "partial", "unequal repeats"],
)
def test_the_edges_are_inconclusive_and_render(old, new, tasks, difference, words):
    run_results = results_of({"old": old, "new": new})

    found = comparison(run_results)

    assert (found["verdict"], found["tasks"], found["difference"]) == ("inconclusive", tasks, pytest.approx(difference))
    assert words in reports(run_results)["md"]


def test_repeats_tell_steady_disagreements_from_noise():
    run_results = results_of({"old": "++ -- +- +- ++", "new": "-- ++ ++ -+ ++"})

    text = reports(run_results)["md"]

    every_time, unsteady = text.split("### Every time")[1].split("## Noise")[0].split("### While an arm")
    counted, folded = unsteady.split("<details>")
    assert (re.findall(r"t-\d", every_time), every_time.count("](traces/")) == (["t-0", "t-1"], 4)
    assert (counted.splitlines()[2], folded.count("](traces/")) == ("- `t-2`: `old` 1/2, `new` 2/2", 4)
    assert "flips 3 tasks on average, where noise alone would flip 1.5" in text
    assert "pass^2, the share of tasks passed on every try: `old` 40%, `new` 60%" in text


def test_several_candidates_share_the_risk():
    six = {"old": "- " * 6, "a": "+ " * 6}

    assert comparison(results_of(six))["verdict"] == "better"
    assert comparison(results_of(six | {"b": "- " * 6}))["verdict"] == "inconclusive"


def test_a_limit_that_cannot_be_measured_does_not_pass():
    (gate,) = summarise(results_of({"old": "+", "new": "+"}, fail_on=["cost>10%"])).gates

    assert gate.tripped
    assert "reported no cost" in gate.detail


def test_the_explicit_edit_score_is_given_only_for_tasks_that_compare_files():
    run_results = results_of({"old": "+", "new": "+"})

    assert "Explicit Edit" not in reports(run_results)["md"]
    assert "Explicit Edit" in reports(with_fields(run_results, lambda line: {"files_graded": 1}))["md"]


def test_names_and_details_stay_text():
    name, detail = "a|b`<img>*x*", "</failure><script>`\x1b[31m\n# [x](y)"
    found = reports(results_of({"<b>|": "+ E .", "new": "- + ."}, [name, "e", "n"], detail, fail_on=["may-drop>5"]))

    html = MarkdownIt("commonmark").enable("table").render(found["md"])
    suites = ElementTree.fromstring(found["junit"])

    assert not re.search(r'<(b|img|script|h1|em)>|href="y"|\x1b', html)
    assert "<td><code>a|b`&lt;img&gt;*x*</code></td>" in html
    assert [[suite.get(key) for key in ("name", "tests", "failures", "errors", "skipped")] for suite in suites] == [
        ["<b>|", "3", "0", "1", "1"], ["new", "3", "1", "0", "1"], ["gates", "1", "1", "0", "0"],
    ]  # fmt: skip
    assert suites[1].find("testcase").get("name") == name
    assert suites[1].find("testcase/failure").get("message").startswith("</failure><script>")
