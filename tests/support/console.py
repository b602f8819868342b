"""An admin at the console."""

import os
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

TABS = (
    "",
    "/queue",
    "/noise",
    "/second-look",
    "/recheck",
    "/annotators",
    "/labels",
    "/finish",
    "/settings",
    "/history",
)


@contextmanager
def signed_in(browser, sift, **context):
    """Signs in by keyboard. Anything that the security policy blocks, or that comes from another site, fails."""
    with browser.new_context(base_url=sift.url, **context) as window:
        page, faults = window.new_page(), []
        window.on("weberror", lambda fault: faults.append(fault.error))
        window.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        window.on("request", lambda request: request.url.startswith(sift.url) or faults.append(request.url))
        page.goto("/")
        page.get_by_label("Admin secret").fill(sift.secret("admin"))
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Projects").wait_for()
        yield page
        assert not faults


def press(page, name):
    """Tab to the link or button of that name, and press Enter."""
    target = (
        page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first
    )
    for _ in range(200):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return
    raise AssertionError(f"{name} cannot be reached by keyboard")


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    faults = [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]
    return faults + ["scrolls sideways"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")


def photograph(page, name):
    assert not serious_faults(page)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
