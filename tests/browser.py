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


class Questions:
    """Answers the dialogs that a test expects. Any other is a fault."""

    def __init__(self, faults):
        self._faults, self.expected = faults, []

    def expect(self, words, accept=True):
        """`words` are in its message, or are its type."""
        self.expected.append((words, accept))

    def answer(self, dialog):
        if not self.expected or self.expected[0][0] not in f"{dialog.type} {dialog.message}":
            self._faults.append(f"{dialog.type} {dialog.message}")
            dialog.dismiss()
        elif self.expected.pop(0)[1]:
            dialog.accept()
        else:
            dialog.dismiss()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script's error or a request to another host.

    So does a dialog, unless the test has told `page.questions` to expect it.
    """
    context, faults = browser.new_context(viewport={"width": 1440, "height": 900}), []
    page = context.new_page()
    page.questions = Questions(faults)

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            faults.append(request.url)

    page.on("request", check)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", page.questions.answer)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    context.close()
    assert not faults
    assert not page.questions.expected


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
