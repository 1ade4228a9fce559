"""Fixtures for pages in real browsers. Import `browser` and `page` into a conftest."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import program

expect.set_options(timeout=20_000)


PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# With this channel Playwright drives a stock Firefox by WebDriver BiDi, and needs no patched build.
OPTIONS = {"chromium": {"args": ["--disable-quic"]}, "firefox": {"channel": "moz-firefox"}}


@contextmanager
def launched(name):
    path = program(*PROGRAMS[name])
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        options = OPTIONS[name] | {"executable_path": path, "downloads_path": folder}
        running = playwright[name].launch(**options)
        running.downloads = Path(folder)
        yield running
        running.close()


@pytest.fixture(scope="module")
def browser(request):
    """Not kept for the session: while Playwright runs, its thread cannot call `asyncio.run`."""
    with launched(getattr(request, "param", "chromium")) as running:
        yield running


# Playwright's driver for Firefox is not reliable with held calls, file choosers or going back.
in_firefox_too = pytest.mark.parametrize("browser", PROGRAMS, indirect=True)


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


def downloaded(page, act):
    """The name and the content of the file that `act` makes the page download."""
    browser = page.context.browser
    if browser.browser_type.name == "chromium":
        with page.expect_download() as saving:
            act()
        return saving.value.suggested_filename, saving.value.path().read_bytes()
    act()
    for _ in range(2_000):  # Firefox gives a script's download no id, so Playwright misses it.
        files = list(browser.downloads.iterdir())
        if len(files) == 1 and files[0].suffix != ".part" and (data := files[0].read_bytes()):
            files[0].unlink()
            return files[0].name, data
        page.wait_for_timeout(20)
    raise AssertionError("The page downloaded nothing.")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
