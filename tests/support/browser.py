"""Real Chromium, and what the tests of report.html ask of it."""

import shutil
from contextlib import contextmanager

import pytest

IN_THE_BROWSER = [pytest.mark.agents, pytest.mark.xdist_group("page")]
"""With no network, and on one worker, which then starts one browser and makes each shared run once."""
PHONE = {"width": 375, "height": 700}


def expect(subject):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect(subject)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Install Chromium. As root on Debian, scripts/test --all does."
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        # As in a user's browser, a page that rewrites its address too often is throttled.
        yield playwright.chromium.launch(
            executable_path=program, args=flags, ignore_default_args=["--disable-ipc-flooding-protection"]
        )


@contextmanager
def watched_page(browser):
    """Fails its test on any console message or error, and on any request that is not for a file."""
    context, complaints = browser.new_context(color_scheme="light"), []
    page = context.new_page()
    page.requested = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: page.requested.append(request.url))
    try:
        yield page
        assert page.evaluate("window.injected") is None
    finally:
        context.close()
    assert complaints == []
    assert [url for url in page.requested if not url.startswith("file://")] == []


def address_of(folder, fragment=""):
    return (folder / "report.html").as_uri() + fragment


def listed(page):
    return page.locator("#grid tbody th a")


def scripts(page):
    return [url for url in page.requested if url.endswith(".js")]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def settle(page):
    """Wait until the view is drawn, and the history knows how far it has scrolled."""
    page.wait_for_function("() => !awaited && JSON.stringify(history.state) === JSON.stringify(currentPosition())")


def overflowing(page):
    """The texts that cannot be read without panning, or that their card cuts off."""
    return page.evaluate(
        """() => {
          const found = [], range = document.createRange();
          const walker = document.createTreeWalker(document.querySelector("main:not([hidden])"), NodeFilter.SHOW_TEXT);
          while (walker.nextNode()) {
            const node = walker.currentNode, holder = node.parentElement.closest("th, td, .cell, .card, main");
            // Spaces may hang over the end of a line.
            for (const word of node.data.matchAll(/\\S+/g)) {
              range.setStart(node, word.index);
              range.setEnd(node, word.index + word[0].length);
              const edge = Math.min(innerWidth, holder.getBoundingClientRect().right);
              if (range.getBoundingClientRect().right > edge + 1) found.push(word[0]);
            }
          }
          return document.documentElement.scrollWidth > innerWidth ? ["the page", ...found] : found;
        }"""
    )


def broken_words(page):
    """The words of names that are split over two lines."""
    return page.evaluate(
        """() => [...document.querySelectorAll(".name, #verdict code")].flatMap((name) =>
          [...name.childNodes].filter((node) => node.data).flatMap((node) =>
            [...node.data.matchAll(/[a-z]+/gi)].filter((word) => {
              const range = document.createRange();
              range.setStart(node, word.index);
              range.setEnd(node, word.index + word[0].length);
              return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
            }).map((word) => word[0])))"""
    )


def drawn_order(locator):
    """The characters of a one-line element, from left to right as they are drawn."""
    return locator.evaluate(
        """(element) => {
          const found = [], range = document.createRange();
          const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
          while (walker.nextNode()) {
            for (let index = 0; index < walker.currentNode.length; index++) {
              range.setStart(walker.currentNode, index);
              range.setEnd(walker.currentNode, index + 1);
              const box = range.getBoundingClientRect();
              if (box.width) found.push([box.left, walker.currentNode.data[index]]);
            }
          }
          return found.sort((one, other) => one[0] - other[0]).map((each) => each[1]).join("");
        }"""
    )
