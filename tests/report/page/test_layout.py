"""Everything can be read without panning, whatever the screen, the names and the agent."""

import pytest

from armrunner.agents.registry import ADAPTERS
from tests.support.awkward import FLAKY, RIVAL
from tests.support.browser import (
    IN_THE_BROWSER,
    PHONE,
    address_of,
    broken_words,
    expect,
    listed,
    overflowing,
    press,
    settle,
)
from tests.support.default_runs import add_default_run

pytestmark = IN_THE_BROWSER


@pytest.mark.parametrize("width", [PHONE["width"], 970, 1280])
def test_long_names_wrap_at_their_joints_and_push_nothing_off_the_page(page, awkward, width):
    page.set_viewport_size(PHONE | {"width": width})

    for fragment, content in (("", ".reason"), (f"#task={FLAKY}", ".traces")):
        page.goto(address_of(awkward[1], fragment))
        expect(page.locator(content).first).to_be_visible()

        assert overflowing(page) == []
        assert broken_words(page) == []


def test_on_a_phone_each_step_that_differs_says_whose_it_is(page, awkward):
    page.set_viewport_size(PHONE)
    page.goto(address_of(awkward[1], f"#task={FLAKY}"))

    expect(page.locator(".cell", has_text="Only rival reads this.").locator(".whose .name")).to_have_text(RIVAL)
    expect(page.locator(".cell", has_text="Only rival reads this.").locator(".whose")).to_be_visible()


@pytest.mark.parametrize("agent", ADAPTERS)
def test_a_real_agents_trace_is_shown_whole_and_keeps_its_place(page, repo, agent):
    run = add_default_run(repo, agent)
    calls = sum(run.only["tool_calls"].values())
    page.set_viewport_size(PHONE)
    page.goto(address_of(run.folder))
    expect(listed(page)).to_have_text(["single-line"])
    assert overflowing(page) == []

    press(page, "j", "Enter")

    expect(page.locator(".call .output .label")).to_contain_text(["result"] * calls)
    expect(page.locator(".call")).to_have_count(calls)
    expect(page.locator(".warning")).to_have_count(0)
    expect(page.locator(".prompt")).to_be_visible()
    for button in page.locator(".unfold").all():
        button.click()
    assert overflowing(page) == []
    settle(page)
    shown = page.locator("#block").inner_text(), page.evaluate("scrollY")
    page.reload()
    settle(page)
    assert (page.locator("#block").inner_text(), page.evaluate("scrollY")) == shown

    press(page, "Escape")
    page.locator(".ranked a").first.click()
    expect(page.locator(".call:focus-within")).to_be_in_viewport()
