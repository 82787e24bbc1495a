"""report.html in real Chromium. Marked `agents`, so that it runs with no network."""

import runpy
import shutil

import pytest

from tests.support.delegating import delegating_run
from tests.support.forked import forked_run
from tests.support.repo import CHECKOUT, Repo
from tests.support.several_models import set_up, solving_on
from tests.support.traced import MARKUP, PIPED, call, disagreeing_run

pytestmark = pytest.mark.agents


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Install Chromium. As root on Debian, scripts/test --all does."
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """Fails its test on any console message or error, and on any request that is not for a file."""
    page, complaints = browser.new_page(color_scheme="light"), []
    page.requested = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: page.requested.append(request.url))
    yield page
    assert page.evaluate("window.injected") is None
    page.close()
    assert complaints == []
    assert [url for url in page.requested if not url.startswith("file://")] == []


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("page"))
    return repo, disagreeing_run(repo).folder


@pytest.fixture
def address(ran):
    return (ran[1] / "report.html").as_uri()


def listed(page):
    return page.locator("#grid tbody th a")


def scripts(page):
    return [url for url in page.requested if url.endswith(".js")]


def test_a_child_agent_has_a_column_under_its_call_and_its_text_stays_text(page, repo, provider, expect):
    page.goto(f"{(delegating_run(repo, provider).folder / 'report.html').as_uri()}#task=t")

    child = page.locator(".row", has_text="Child agent 1").locator(".call + .child")
    expect(child.locator("summary")).to_contain_text("2 model calls, 2,100 tokens, $0.2000")
    expect(child.locator(".title b")).to_have_text(["Prompt", "look", "Model"])
    expect(child).to_contain_text(MARKUP)
    expect(page.locator("#call-0-1")).to_have_count(1)


def test_from_the_grid_to_a_disagreement_to_its_diff_and_to_a_shared_address(page, address, expect):
    page.goto(address)
    expect(page.locator("h1")).to_contain_text("Inconclusive: working cannot be told apart from ref:HEAD")
    expect(page.locator(".rate")).to_contain_text(["4/4, 51% to 100%", "1/4, 4.6% to 69.9%"])
    expect(page.get_by_role("img", name="working: 25% at $0.0300")).to_be_visible()
    expect(listed(page)).to_have_text([PIPED, "t-0", "t-2"])
    assert scripts(page) == []

    listed(page).first.click()

    expect(page.locator(".diff .added mark")).to_have_text("·")
    expect(page.locator(".parting")).to_contain_text("working parts from ref:HEAD here: it adds a call of edit")
    expect(page.locator(".same .output").nth(1)).to_contain_text(rf"\x1b[2J{MARKUP}")
    assert len(scripts(page)) == 1
    page.get_by_role("button", name="Show all 42 lines").click()
    assert page.locator(".traces").inner_text().count("filler") == 40

    shared = page.url
    page.goto("about:blank")
    page.goto(shared)
    expect(page.locator("#block h1")).to_have_text(PIPED)


def test_an_arm_parts_only_from_the_baseline_on_its_own_model(page, repo, expect):
    reading = 'case "$2" in test/a) ' + call("read") + ";; *) " + call("grep") + ";; esac\n"
    editing_on_b = 'if [ "$2" = test/b ]; then ' + call("edit") + "fi\n"
    set_up(repo, reading + solving_on("test/a"), reading + editing_on_b + solving_on("test/a", "test/b"), tasks=1)
    page.goto((repo.run("--model test/a,test/b").folder / "report.html").as_uri())
    expect(page.locator("h1")).to_contain_text("No verdict on working against ref:HEAD holds on both models")
    expect(page.locator(".rate", has_text="baseline")).to_contain_text(["ref:HEAD@test/a", "ref:HEAD@test/b"])

    listed(page).first.click()

    expect(page.locator(".parting")).to_contain_text(["working@test/b parts from ref:HEAD@test/b here"])
    expect(page.locator(".parting")).to_have_count(1)


def test_a_task_opens_at_the_fork(page, repo, provider, expect):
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


def test_filters_narrow_the_grid_and_live_in_the_address(page, address, expect):
    page.goto(address)

    page.get_by_role("button", name="All pass").click()
    expect(listed(page)).to_have_text(["t-1"])
    page.get_by_role("button", name="Fails").click()
    page.get_by_label("Family").select_option("t")
    expect(listed(page)).to_have_text(["t-0", "t-2"])
    page.get_by_label("Search").fill("B.TXT")
    page.reload()

    expect(listed(page)).to_have_text(["t-2"])


def test_the_keyboard_is_enough(page, address, expect):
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


def test_a_common_error_links_to_its_call(page, address, expect):
    page.goto(address)

    page.locator(".ranked li", has_text="No match for").get_by_role("link").click()

    expect(page.locator(".step:focus-within")).to_contain_text("No match for 'olde'")


def test_the_html_format_travels_alone_and_shows_damaged_traces_as_such(page, ran, tmp_path, expect):
    repo, folder = ran
    copy = shutil.copytree(folder, tmp_path / "run")
    (copy / "traces/ref_HEAD/t-0#1.jsonl").unlink()
    with (copy / "traces/working/t-0#1.jsonl").open("ab") as file:
        file.write(b'{"type":"tool_ca')
    (tmp_path / "alone.html").write_text(repo.run(f"report {copy} --format html").out)
    shutil.rmtree(copy)

    page.goto(f"{(tmp_path / 'alone.html').as_uri()}#task=t-0")

    expect(page.locator(".warning")).to_contain_text(["The trace is missing", "The trace is torn"])
    expect(page.locator(".traces")).to_contain_text(MARKUP)
    expect(page.locator(".diff mark")).to_have_text("«CR»")
    expect(page.locator(".insight .heading .hint")).to_have_text(["3 traces, 1 missing", "4 traces, 1 torn"])
    assert scripts(page) == []


def test_a_large_run_reads_some_traces_at_first_and_view_reads_the_rest(page, ran, tmp_path, expect):
    repo, folder = ran
    large = runpy.run_path(CHECKOUT / "scripts/measure_page.py")["grown"](folder, tmp_path / "run", 6780).path

    repo.run(f"report {large} --format json")
    page.goto((large / "report.html").as_uri())

    expect(page.locator("#count")).to_have_text("Showing 50 of 3,390 tasks.")
    expect(page.locator("#insights")).to_contain_text("only some of its traces")
    assert (large / "report.html").stat().st_size < 1e6
    assert (len(list(large.glob("report-data/*.js"))), scripts(page)) == (750, [])
    page.goto(f"{page.url}#task=t-1.2")
    expect(page.locator("#block")).to_contain_text("armrunner view adds them")

    opened = repo.run(f"view {large} --task t-1.2 --no-open").out.strip()
    repo.run(f"report {large} --format json")  # must not take them out again
    page.goto("about:blank")
    page.goto(opened)

    expect(page.locator(".traces")).to_contain_text("No match for")
    expect(page.locator(".insight .heading .hint")).to_have_text(["3,390 traces"] * 2)
    assert len(scripts(page)) == 1


def test_a_bundle_has_a_page_without_traces(page, ran, tmp_path, expect):
    repo, folder = ran
    repo.run(f"export {folder} --out {tmp_path}/bundle")
    (tmp_path / "alone.html").write_text(repo.run(f"report {tmp_path}/bundle --format html").out)

    page.goto((tmp_path / "alone.html").as_uri())
    expect(listed(page)).to_have_count(3)
    expect(page.locator("#insights")).to_contain_text("no traces")
    listed(page).first.click()

    expect(page.locator("#block")).to_contain_text("These traces are not part of this page")
