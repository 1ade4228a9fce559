"""The editor page, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.browser import overflows


@pytest.fixture
def start(page, server, name):
    def start(text, translator=name):
        page.goto(server.url)
        page.get_by_label("Text to translate").fill(text)
        page.get_by_label("Translator").fill(translator)
        page.get_by_role("button", name="Translate").click()
        expect(page.locator("#work")).to_be_visible()
        return page.locator("#segments textarea")

    return start


def correct(box, text):
    expect(box).not_to_have_value("")
    box.fill(text)
    box.press("Enter")


def test_a_post_edit_changes_the_next_suggestion(page, start, server, name):
    boxes = start("zorblat\nthe zorblat\nzorblat")
    expect(boxes.nth(2)).to_have_value("zorblat")
    boxes.nth(2).fill("my own words")
    correct(boxes.first, "quimera")
    expect(boxes.nth(1)).to_be_focused()
    assert "quimera" in boxes.nth(1).input_value()
    expect(page.locator(".change ins")).to_contain_text(["quimera"])
    expect(page.locator(".change del")).to_contain_text(["zorblat"])
    expect(page.locator(".pairs li")).to_have_text(["zorblat → quimera"])
    expect(page.locator("#progress")).to_have_text("1 of 3 segments confirmed")
    expect(boxes.nth(2)).to_have_value("my own words")

    correct(boxes.first, "esfinge")
    expect(page.locator(".change ins")).to_contain_text(["esfinge"])
    assert server.expect("GET", f"/v1/profiles/{name}")["segments"] == 1


def test_work_survives_a_reload_and_is_saved_with_its_paragraphs(page, start):
    boxes = start("Ask Mr. Zorblat. Frimble it!\n\nBlick")
    expect(page.locator(".source")).to_have_text(["Ask Mr. Zorblat.", "Frimble it!", "Blick"])
    correct(boxes.first, "Uno.")
    correct(boxes.nth(1), "¡Dos!")
    expect(boxes.nth(2)).to_be_focused()
    boxes.nth(2).fill("Tres")
    page.reload()
    expect(page.locator("#progress")).to_have_text("2 of 3 segments confirmed")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save translation").click()
    assert saving.value.path().read_text(encoding="utf-8") == "Uno. ¡Dos!\n\nTres\n"


def test_markup_stays_text_even_on_a_phone(page, start, name):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>" + "w" * 80
    page.set_viewport_size({"width": 360, "height": 700})
    boxes = start(f"{markup}\n{markup}", translator=f"<b>{name}")
    correct(boxes.first, f"<i>{markup}")
    expect(boxes.nth(1)).to_have_value(f"<i>{markup}")
    expect(page.locator(".source")).to_have_text([markup, markup])
    expect(page.locator("#whose")).to_contain_text(f"<b>{name}")
    expect(page.locator("main :is(img, script, b, i)")).to_have_count(0)
    assert not overflows(page)


def test_a_post_edit_that_fails_is_kept_for_another_try(page, start):
    boxes = start("zorblat")
    page.route("**/v1/post-edit", lambda route: route.abort(), times=1)
    correct(boxes.first, "quimera")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(boxes.first).to_have_value("quimera")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#progress")).to_have_text("1 of 1 segments confirmed")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_live_page_is_beside_it(page, server, name):
    server.translate("zorblat", translator=name)
    server.post_edit("zorblat", "quimera", translator=name)
    page.goto(f"{server.url}/live")
    expect(page.locator("main")).to_be_visible()


def test_a_warning_shows_as_text_until_the_segment_is_confirmed(page, start, server, name):
    server.post_edit("zorblat", "quimera", translator=name)
    server.expect("POST", f"/v1/profiles/{name}/terms", {"source": "zorblat", "target": "<i>ave"})
    boxes = start("zorblat\nThe law is new.")
    warning = "The term “zorblat” should be “<i>ave”."
    expect(page.locator(".warnings li")).to_have_text([warning])
    expect(boxes.first).to_have_accessible_description(warning)
    page.reload()
    expect(page.locator(".warnings li")).to_have_text([warning])
    correct(boxes.first, "<i>ave")
    expect(page.locator(".warnings li")).to_have_count(0)
