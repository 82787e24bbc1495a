"""The address is the only state, so the reader's place outlasts a reload, Back and Forward."""

import random

import pytest

from tests.support.browser import IN_THE_BROWSER, address_of, expect, listed, press, settle

pytestmark = IN_THE_BROWSER

SEEN = """() => ({
  address: location.hash,
  text: document.querySelector("main:not([hidden])").innerText,
  controls: [...document.querySelectorAll("#family, #search, [aria-pressed=true]")]
    .filter((each) => each.offsetParent).map((each) => each.value),
  current: [...document.querySelectorAll("[aria-current]")]
    .filter((each) => each.offsetParent).map((each) => each.innerText),
  links: [...document.links].filter((each) => each.offsetParent).map((each) => each.hash).join(),
  scrolled: Math.round(scrollY),
})"""
CLICKED = (
    *(".top a", "#outcome button", "#more", "#grid th a", "#grid .mark", "#grid td.why", "#elsewhere a", ".matrix a"),
    *(".ranked a", ".toolbar a[href]", "#block nav a", ".unfold", ".outcome button"),
)


def seen(page):
    settle(page)
    return page.evaluate(SEEN)


def choose_a_step(page, chance):
    in_the_grid = page.locator("#overview").is_visible()
    kind = chance.choice(["click"] * 4 + ["keys"] * 2 + ["scroll"] + ["search", "family"] * in_the_grid)
    if kind == "click":
        shown = "(all) => all.filter((one) => [...document.querySelectorAll(one)].some((each) => each.offsetParent))"
        choices = page.locator(f"{chance.choice(page.evaluate(shown, list(CLICKED)))} >> visible=true")
        target = choices.nth(chance.randrange(choices.count()))
        target.evaluate("(element) => element.scrollIntoView({ block: 'center' })")
        box = target.evaluate("(element) => element.getClientRects()[0].toJSON()")
        # A locator's own click would scroll again.
        return lambda: page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    if kind == "keys":
        keys = chance.choice(["j", "j j j", "k", "Enter"] if in_the_grid else ["j", "k k", "p", "p p", "d", "Escape"])
        return lambda: press(page, *keys.split())
    if kind == "scroll":
        return lambda: page.evaluate("(by) => scrollBy(0, by)", chance.randrange(-900, 2500))
    page.locator("#search").evaluate("(element) => element.scrollIntoView({ block: 'center' })")
    if kind == "search":
        return lambda: page.locator("#search").fill(chance.choice(["", "", "slip", "build .1", "e", "&#=nothing"]))
    families = range(page.locator("#family option").count())
    return lambda: page.locator("#family").select_option(index=chance.choice([0, *families]))


def wander_and_return(page, seed):
    """Take random steps. A reload, a new tab, Back and Forward must each show the view that was there."""
    chance, views = random.Random(seed), []
    first = page.evaluate("navigation.currentEntry.index")

    for number in range(1, 21):
        step = choose_a_step(page, chance)
        before, entry = seen(page), page.evaluate("navigation.currentEntry.index")
        step()
        now = seen(page)
        if page.evaluate("navigation.currentEntry.index") > entry:
            views.append(before)
        if chance.random() < 0.3 or number == 20:
            page.reload()
            assert seen(page) == now

    tab = page.context.new_page()
    tab.goto(page.url)
    assert seen(tab) | {"scrolled": 0} == now | {"scrolled": 0}
    tab.close()
    assert len(views) == page.evaluate("navigation.currentEntry.index") - first > 2
    on_the_way_back = [now]
    for earlier in reversed(views):
        page.go_back()
        on_the_way_back.append(seen(page))
        row = {"address": None, "current": None}  # leaving by a row makes it the current one
        assert on_the_way_back[-1] | row == earlier | row
    for later in reversed(on_the_way_back[:-1]):
        page.go_forward()
        assert seen(page) == later


@pytest.mark.parametrize("seed", range(3))
def test_after_any_steps_a_reload_back_forward_and_a_new_tab_show_the_same_view(page, large, seed):
    page.goto(large)

    wander_and_return(page, seed)


@pytest.mark.parametrize(("agent", "call"), [("claude", '"Bash", command'), ("codex", '"exec_command", cmd')])
def test_so_they_do_where_a_real_agents_arms_disagree(page, repo, agent, call):
    def script(text):
        commands = ["seq 40", f"printf '{text}' > a.txt", "cat a.txt"]
        return "def run(task, agent):\n" + "".join(f"    agent.call({call}={each!r})\n" for each in commands)

    repo.use(agent)
    repo.task("edit")
    for arm, text in (("old", r"new\n"), ("new", r"n\342\200\213ew\n")):
        repo.commit({f"arms/{arm}.toml": f'script = "{arm}.py"\n', f"{arm}.py": script(text)})
    run = repo.run(f"--agent {agent} --model scripted --arms old,new --tasks edit")
    page.goto(address_of(run.folder))

    press(page, "j", "Enter", "p")

    expect(page.locator(".parting:focus")).to_contain_text("new parts from old here: the argument")
    expect(page.locator(".added mark")).to_have_text(r"«\u200b»")
    expect(page.locator(".call .output pre").last).to_contain_text(r"n«\u200b»ew")
    wander_and_return(page, seed=agent)


def test_a_task_keeps_its_place_among_the_filtered_ones(page, large):
    page.goto(large)
    page.get_by_role("button", name="Fails").click()
    page.get_by_label("Search").fill("build")
    listed(page).nth(20).click()
    expect(page.locator(".place")).to_have_text("21 of 57")

    page.reload()

    expect(page.locator(".place")).to_have_text("21 of 57")
    page.get_by_role("link", name="Breakdown").click()
    expect(page.locator("#breakdown")).to_be_in_viewport()
    expect(page.get_by_label("Search")).to_have_value("build")
    expect(page.locator("#outcome [aria-pressed=true]")).to_have_text("Fails 57")


@pytest.mark.parametrize("leave", ["Escape", "Back", "a reload and Escape"])
def test_leaving_a_task_returns_to_its_row_past_the_first_fifty(page, large, leave):
    page.goto(large)
    page.get_by_role("button", name="Show more").click()
    row = listed(page).nth(120)
    row.evaluate("(link) => link.scrollIntoView({ block: 'center' }) ?? scrollBy(0, 100)")
    scrolled = seen(page)["scrolled"]
    row.click()
    expect(page.locator(".place")).to_have_text("121 of 170")

    if "reload" in leave:
        page.reload()
    page.go_back() if leave == "Back" else press(page, "Escape")

    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    expect(page.locator("#grid thead th").nth(1)).to_be_in_viewport()
    assert "reload" in leave or seen(page)["scrolled"] == scrolled


def test_back_from_a_family_takes_its_filter_away(page, large):
    page.goto(large)
    page.locator("#breakdown").get_by_role("link", name="rename").click()
    expect(page.locator("#count")).to_contain_text("of 56 tasks")

    page.go_back()

    expect(page.locator("#count")).to_contain_text("of 170 tasks")
    expect(page.get_by_label("Family")).to_have_value("")
    expect(page.locator("#breakdown")).to_be_in_viewport()


def test_no_key_is_lost_to_a_quick_hand(page, large):
    page.goto(large)
    listed(page).first.click()
    burst = "(keys) => keys.forEach((key) => dispatchEvent(new KeyboardEvent('keydown', { key })))"

    page.evaluate(burst, [*"j" * 160, *"k" * 100, *"pp"])

    expect(page.locator(".place")).to_have_text("61 of 170")
    expect(page.locator(".parting").nth(1)).to_be_focused()
    page.wait_for_url(f"**task={page.locator('#block h1').inner_text()}&at=parting-2")


def test_the_keys_work_after_choosing_a_family_and_the_theme_is_remembered(page, large):
    background = "getComputedStyle(document.body).backgroundColor"
    page.goto(large)
    light = page.evaluate(background)
    page.get_by_label("Family").focus()
    page.get_by_label("Family").select_option("locale")

    press(page, "t", "j", "j", "Enter")
    page.reload()

    expect(page.locator(".place")).to_have_text("2 of 56")
    assert page.evaluate(background) != light


@pytest.mark.parametrize(
    "fragment", ["#insights", "#task=absent", "#task=t-0&attempt=9&at=x&toggled=%", "#rows=x&row=y"]
)
def test_an_old_or_mistyped_address_still_shows_something(page, address, fragment):
    page.goto(address + fragment)

    shown = {"#insights": "#insights", "#task=absent": "#block .empty", "#rows=x&row=y": "#verdict"}
    expect(page.locator(shown.get(fragment, ".diff"))).to_be_in_viewport()
