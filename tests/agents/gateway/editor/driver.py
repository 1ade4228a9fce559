"""Works the editor's page as a translator would."""

import time

from playwright.sync_api import expect

from tests.browser import downloaded

READING_MS = 450  # The page confirms nothing that it showed less than 400 ms ago.


class Editor:
    """Its clock runs, and a test may move it on."""

    def __init__(self, page, url, translator):
        self.page, self.url, self.translator = page, url, translator
        self.rows = page.locator("#segments > li:not([hidden])")
        self.boxes, self.sources = self.rows.locator("textarea"), self.rows.locator(".source")
        self.warnings = self.rows.locator(".warnings li")
        self.progress, self.alert = page.locator("#progress"), page.get_by_role("alert")
        page.clock.install()

    def stop_clock(self):
        """Before the page is visited. From then on, time passes only when the test says so."""
        self.page.clock.pause_at(time.time() + 3600)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def visit(self):
        self.page.goto(self.url)
        self.page.get_by_label("Translator").fill(self.translator)

    def submit(self, text):
        self.page.get_by_label("Text to translate").fill(text)
        self.button("Translate").click()

    def paste(self, *paragraphs):
        self.visit()
        self.submit("\n\n".join(paragraphs))
        expect(self.boxes.first).not_to_have_value("")

    def pick(self, path):
        with self.page.expect_file_chooser() as choosing:
            self.button("Open a file…").click()
        choosing.value.set_files(path)

    def open(self, path):
        self.visit()
        self.pick(path)
        expect(self.rows.first).to_be_visible()

    def enter(self, number):
        """Go to a segment, and wait for its suggestion."""
        self.boxes.nth(number).focus()
        expect(self.status(number)).not_to_have_text("Translating…")

    def confirm(self, number, text=None):
        self.enter(number)
        if text is None:
            self.page.clock.fast_forward(READING_MS)
        else:
            self.boxes.nth(number).fill(text)
        self.page.keyboard.press("Enter")

    def teach(self, number, text=None):
        self.confirm(number, text)
        self.expect_learned(number)

    def expect_learned(self, number):
        expect(self.rows.nth(number).locator(".confirm")).to_have_text("✓ Learned")

    def status(self, number):
        return self.rows.nth(number).locator(".status")

    def add_term(self, source, target):
        """The dialog stays open."""
        self.button("Terms").click()
        self.page.get_by_label("Source", exact=True).fill(source)
        self.page.get_by_label("Translation", exact=True).fill(target)
        self.button("Add").click()

    def save(self):
        """The name and the content of the file."""
        return downloaded(self.page, self.button("Save translation").click)

    def hold(self, route):
        return HeldCalls(self.page, route)


class HeldCalls:
    """Keeps the page's calls to a route waiting, as a slow network would."""

    def __init__(self, page, route):
        self._page, self._pattern, self._calls = page, f"**/{route}?*", []
        self._is_holding = True
        page.route(self._pattern, self._handle)

    def _handle(self, call):
        if self._is_holding:
            self._calls.append(call)
        else:
            call.continue_()

    def first(self):
        for _ in range(2_000):
            if self._calls:
                return self._calls[0]
            self._page.wait_for_timeout(10)
        raise AssertionError(f"The page did not call {self._pattern}")

    def release(self):
        self.first()
        self._is_holding = False
        for call in self._calls:
            call.continue_()


def memory(server, profile, source):
    """The profile's translation of `source`, if it has one."""
    answer = server.expect("POST", "/v1/translate", {"source": source, "profile": profile})
    return answer["memory"]["target"] if answer["match"] == 100 else None
