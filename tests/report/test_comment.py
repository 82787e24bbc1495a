import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.report.comment import to_comment
from armrunner.store.record import Stop
from tests.support.results import results_of, with_fields
from tests.support.shell_agent import SOLVE, two_arms

PIECES = [
    *("@someone", "#12", "GH-7", "https://example.invalid/x", "www.example.invalid", ":tada:", "$x$"),
    *("<img src=x>", "</details>", "<!--", "[a](b)", "![a](b)", "&#64;someone", "# h", "~~s~~", "_e_"),
    *("`", "``", "**", "\\", "|", " ", "\n", "\n\n"),
]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
OUR_TAGS = {"p", "strong", "code", "h3", "ul", "li", "details", "summary", "table", "thead", "tbody", "tr", "th", "td"}


def comment(run_results):
    return to_comment(run_results, summarise(run_results))


def test_the_comment_has_the_verdict_the_gates_the_arms_and_the_causes(repo):
    two_arms(repo, SOLVE, f"[ $n = 0 ] && echo '@someone <b>' > a.txt || {SOLVE}", tasks=2)
    repo.run()

    text = repo.run("report --format comment --fail-on worse", expect=1).out

    assert text.startswith("**Inconclusive: `working` cannot be told apart from `ref:HEAD`**: -50.0 points")
    assert "**The gate `worse` tripped for `working`.**" in text
    assert "| `working` | 1/2 | 50% |" in text
    assert r'`ref:HEAD` passes. `Changed a.txt: line 1: expected "new\n", got "@someone <b>\n".`' in text
    assert "traces/" not in text


@settings(max_examples=60)
@given(HOSTILE)
def test_nothing_that_an_agent_or_a_provider_wrote_is_a_mention_a_link_or_markup(said):
    run = results_of({"old": "+ + +", "new": "- E ."}, [said, "b", "c"], said, fail_on=["worse"])
    record = replace(run.record, stop=Stop("budget", f"It said {said}"), notes=[f"It has {said}"])

    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(comment(RunResults(record, run.lines)))

    assert set(re.findall(r"</?([\w!-]+)", html)) <= OUR_TAGS
    assert html.count("<details>") == html.count("</details>") == 1
    outside_code = re.sub(r"<code>.*?</code>", "", html)
    assert not re.search(r"@|#\d|GH-\d|://|www\.|:tada:|\$x\$", outside_code)


def test_a_comment_on_a_huge_run_keeps_within_the_limit_and_counts_what_it_leaves_out():
    names = [f"{number}" + "\u6f22" * 200 for number in range(70)]

    run = results_of({"old": "+ " * 70, "new": "- " * 70}, names)

    text = comment(with_fields(run, lambda line: {"detail": line.task * 25}))

    assert 55_000 < len(text.encode()) <= 65_000
    assert text.startswith("**`new` is worse than `old`**")
    assert f"The full report has {70 - text.count('`new` fails')} more causes." in text
