"""Fixtures for pages in real Chromium. Import `browser` and `page` into a conftest."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import program

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    """Not kept for the session: while Playwright runs, its thread cannot call `asyncio.run`."""
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script's error, a dialog or a request to another host."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            faults.append(request.url)

    page.on("request", check)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert not faults


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
