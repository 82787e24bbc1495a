"""From the verdict to a task's diffs and traces."""

import pytest

from tests.support.awkward import BASELINE, FLAKY, HEBREW, INDENT, RIVAL
from tests.support.browser import IN_THE_BROWSER, address_of, expect, listed, press, scripts
from tests.support.delegating import delegating_run
from tests.support.forked import forked_run
from tests.support.several_models import set_up, solving_on
from tests.support.traced import MARKUP, PIPED, call

pytestmark = IN_THE_BROWSER


def test_a_child_agent_has_a_column_under_its_call_and_its_text_stays_text(page, repo, provider):
    page.goto(f"{(delegating_run(repo, provider).folder / 'report.html').as_uri()}#task=t")

    child = page.locator(".row", has_text="Child agent 1").locator(".call + .child")
    expect(child.locator("summary")).to_contain_text("2 model calls, 2,100 tokens, $0.2000")
    expect(child.locator(".title b")).to_have_text(["Prompt", "look", "Model"])
    expect(child).to_contain_text(MARKUP)
    expect(page.locator("#call-0-1")).to_have_count(1)
    child.locator("summary").click()
    page.reload()
    expect(child.locator(".title b").first).to_be_hidden()


def test_from_the_grid_to_a_disagreement_to_its_diff_and_to_a_shared_address(page, address):
    page.goto(address)
    expect(page.locator("h1")).to_contain_text("Inconclusive: working cannot be told apart from ref:HEAD")
    expect(page.locator(".rate")).to_contain_text(["4/4, 51% to 100%", "1/4, 4.6% to 69.9%"])
    expect(page.get_by_role("img", name="working: 25% at $0.0300")).to_be_visible()
    expect(listed(page)).to_have_text([PIPED, "t-0", "t-2"])
    assert scripts(page) == []

    listed(page).first.click()

    expect(page.locator(".diff .added mark")).to_have_text("·")
    expect(page.locator(".parting")).to_contain_text("working parts from ref:HEAD here: it adds a call of edit")
    expect(page.locator(".same .output").nth(1)).to_contain_text(rf"«\u001b»[2J{MARKUP}")
    assert len(scripts(page)) == 1
    page.get_by_role("button", name="Show all 42 lines").click()
    assert page.locator(".traces").inner_text().count("filler") == 40

    shared = page.url
    page.goto("about:blank")
    page.goto(shared)
    expect(page.locator("#block h1")).to_have_text(PIPED)


def test_an_arm_parts_only_from_the_baseline_on_its_own_model(page, repo):
    reading = 'case "$2" in test/a) ' + call("read") + ";; *) " + call("grep") + ";; esac\n"
    editing_on_b = 'if [ "$2" = test/b ]; then ' + call("edit") + "fi\n"
    set_up(repo, reading + solving_on("test/a"), reading + editing_on_b + solving_on("test/a", "test/b"), tasks=1)
    page.goto((repo.run("--model test/a,test/b").folder / "report.html").as_uri())
    expect(page.locator("h1")).to_contain_text("No verdict on working against ref:HEAD holds on both models")
    expect(page.locator(".rate", has_text="baseline")).to_contain_text(["ref:HEAD@test/a", "ref:HEAD@test/b"])

    listed(page).first.click()

    expect(page.locator(".parting")).to_contain_text(["working@test/b parts from ref:HEAD@test/b here"])
    expect(page.locator(".parting")).to_have_count(1)


def test_a_task_opens_at_the_fork(page, repo, provider):
    page.goto((forked_run(repo, provider).folder / "report.html").as_uri())

    listed(page).first.click()

    fork = page.locator(".fork")
    expect(fork).to_be_in_viewport()
    expect(fork).to_contain_text("working forks from ref:HEAD here, at edit's result.")
    expect(fork.locator("code")).to_have_text(['"not found"', '"not found; <b>line 12</b>"'])
    expect(page.locator(".fork + .row .title b")).to_have_text(["edit", "edit"])
    page.keyboard.press("d")
    page.keyboard.press("p")
    expect(fork).to_be_focused()
    page.get_by_role("button", name="Where it forks from ref:HEAD").click()
    expect(fork).to_be_focused()


def test_filters_narrow_the_grid_and_live_in_the_address(page, address):
    page.goto(address)

    page.get_by_role("button", name="All pass").click()
    expect(listed(page)).to_have_text(["t-1"])
    page.get_by_role("button", name="Fails").click()
    page.get_by_label("Family").select_option("t")
    expect(listed(page)).to_have_text(["t-0", "t-2"])
    page.get_by_label("Search").fill("B.TXT")
    page.reload()

    expect(listed(page)).to_have_text(["t-2"])


def test_the_keyboard_is_enough(page, address):
    page.goto(address)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")

    for key in ("t", "j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#block h1")).to_have_text("t-0")
    page.keyboard.press("d")
    expect(page.locator(".diff")).to_be_focused()
    expect(page.locator(".diff mark")).to_have_text("«CR»")
    page.keyboard.press("j")
    expect(page.locator("#block h1")).to_have_text("t-2")
    page.keyboard.press("Escape")

    expect(listed(page).last).to_be_focused()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_common_error_links_to_its_call(page, address):
    page.goto(address)

    page.locator(".ranked li", has_text="No match for").get_by_role("link").click()

    expect(page.locator(".step:focus-within")).to_contain_text("No match for 'olde'")


def test_disagreements_that_happen_every_time_come_first(page, awkward):
    page.goto(address_of(awkward[1]))

    expect(listed(page)).to_have_text([INDENT, HEBREW, FLAKY])
    expect(page.locator("#grid tbody tr", has_text="every time").locator("th a")).to_have_text([INDENT, HEBREW])


def test_search_finds_every_reason_and_shows_the_one_that_it_found(page, awkward):
    page.goto(address_of(awkward[1]))

    for reason in ("working-slip-1", "working-slip-2", "rival-slip-1", "rival-slip-2"):
        page.get_by_label("Search").fill(reason)

        expect(listed(page)).to_have_text([FLAKY])
        expect(page.locator(".reason").first).to_contain_text(reason)
        expect(page.locator("td.why")).to_contain_text("and 2 more reasons")


@pytest.mark.parametrize("filters", ["outcome=disagree", "outcome=all&family=compose"])
def test_search_says_what_the_filters_hide(page, awkward, filters):
    page.goto(address_of(awkward[1], f"#{filters}"))

    page.get_by_label("Search").fill("sound")
    expect(page.locator("#elsewhere")).to_contain_text("The filters hide 1 task that this search finds.")
    page.get_by_role("link", name="Search all tasks").click()

    expect(listed(page)).to_have_text(["rename-sound"])
    expect(page.locator("#elsewhere")).to_be_hidden()


def test_with_three_arms_the_keys_go_to_each_parting_and_each_diff_under_the_arms_names(page, awkward):
    page.goto(address_of(awkward[1], f"#task={INDENT}"))

    for arm in ("working", RIVAL, "working", RIVAL):
        press(page, "p")
        expect(page.locator(".parting:focus")).to_contain_text(f"{arm} parts from {BASELINE}")
        expect(page.locator(".parting:focus")).to_be_in_viewport()
    expect(page.locator(".heads .name")).to_have_text([BASELINE, "working", RIVAL])
    expect(page.locator(".heads")).to_be_in_viewport(ratio=1)
    for arm in ("working", RIVAL):
        press(page, "d")
        expect(page.locator(".diff:focus h2")).to_contain_text(arm)
