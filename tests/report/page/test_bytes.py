"""What is shown is the bytes that were there, on the page and in `armrunner show`."""

import re

from armrunner.report.traces.text import TextView
from tests.support.awkward import HEBREW, HEBREW_LINE, INDENT
from tests.support.browser import IN_THE_BROWSER, address_of, drawn_order, expect

pytestmark = IN_THE_BROWSER

INDENTATION = r'expected "    build: .\n", got "  build: .\n"'
SIGNS = "(all) => all.map((each) => getComputedStyle(each, '::before').content).join('')"
SPELT_OUT = r"zero«\u200b»width«\u200f» no«\u00a0»break e«\u0301» literal\u200b"


def test_spaces_are_kept_wherever_a_reason_is_shown(page, awkward):
    page.goto(address_of(awkward[1]))
    assert INDENTATION in page.locator("#grid").inner_text()

    page.goto(address_of(awkward[1], f"#task={INDENT}"))

    detail = page.locator(".outcome .detail").first
    assert INDENTATION in detail.inner_text()
    assert detail.locator(".blank").evaluate_all(SIGNS) == '"····""··"'


def test_what_cannot_be_seen_in_a_trace_is_spelt_out_or_marked(page, awkward):
    page.goto(address_of(awkward[1], f"#task={INDENT}"))
    step = page.locator(".call").first

    assert step.locator(".output pre").inner_text() == f"{SPELT_OUT}\n\tkey: value  "
    assert step.locator("dd").inner_text() == "\tnew «LF»"
    assert step.locator(".blank").evaluate_all(SIGNS) == '"→""·""→""··"'


def test_right_to_left_text_is_drawn_in_the_order_of_its_bytes(page, awkward):
    page.set_viewport_size({"width": 2400, "height": 900})
    page.goto(address_of(awkward[1], f"#task={HEBREW}"))
    expect(page.locator(".diff")).to_have_count(2)

    assert drawn_order(page.locator(".removed > :last-child").first) == HEBREW_LINE
    assert drawn_order(page.locator(".added > :last-child").first) == HEBREW_LINE.replace("12", "21")
    page.keyboard.press("Escape")
    reason = page.locator("tr[aria-current] .reason > :last-child").first
    reason.evaluate("(element) => { element.style.whiteSpace = 'pre' }")
    assert drawn_order(reason) == reason.text_content()


def test_the_terminal_shows_the_same_bytes(awkward):
    repo, folder = awkward

    indent, hebrew = (repo.run(f"show {folder} {task}", env={"COLUMNS": "200"}).out for task in (INDENT, HEBREW))

    assert INDENTATION in indent
    for width in range(36, 70):
        assert not any(
            line.plain.endswith(('" ', "  "))
            for line in TextView(width, fold=False).lines(f"Changed a.txt: {INDENTATION}")
        )
    assert f"  text:\n  →   new·«LF»\n  result of 1, 58 B\n  > {SPELT_OUT}\n  > →   key: value··\n" in indent
    assert r'+    1 names = ["«\u05d0\u05d1\u05d2»", 21, "«\u05d3\u05d4\u05d5»", 34]' in hebrew
    assert not re.search("[\u200b\u200f\xa0א-ת]", indent + hebrew)


def test_a_report_that_is_a_file_keeps_its_bytes_through_an_ascii_stdout(awkward):
    repo, folder = awkward

    assert "אבג" in repo.run(f"report {folder} --format junit", env={"PYTHONIOENCODING": "ascii"}).out
