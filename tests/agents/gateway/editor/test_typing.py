"""Keys that are pressed while answers are on their way, in a browser."""

import random

from playwright.sync_api import expect

from tests.agents.gateway.editor.driver import READING_MS, memory
from tests.browser import downloaded, in_firefox_too

SOURCES = "The law is new.", "The debate is long.", "The house is old.", "The file is open."


def test_typing_after_enter_goes_to_the_next_segment_and_stays_there(page, editor):
    editor.paste(*SOURCES)
    expect(editor.boxes.nth(3)).not_to_have_value("")
    suggestion, post_edits = editor.boxes.nth(1).input_value(), editor.hold("post-edit")
    editor.confirm(0, "Uno.")
    page.keyboard.type(" Dos")
    post_edits.release()
    editor.expect_learned(0)
    page.keyboard.type(" y tres.")
    expect(editor.boxes.first).to_have_value("Uno.")
    expect(editor.boxes.nth(1)).to_have_value(f"{suggestion} Dos y tres.")


def test_an_answer_never_moves_the_focus(page, editor, server, name):
    editor.paste(*SOURCES)
    post_edits = editor.hold("post-edit")
    editor.confirm(0, "Uno")
    editor.boxes.first.focus()
    page.keyboard.type(" y")
    with page.expect_response("**/v1/check?*"):
        post_edits.release()
    page.keyboard.type(" dos")
    expect(editor.boxes.first).to_have_value("Uno y dos")
    expect(editor.rows.first.locator(".confirm")).to_have_text("Confirm")
    assert memory(server, name, SOURCES[0]) == "Uno"


def test_a_late_suggestion_is_offered_beside_what_was_typed(page, editor):
    editor.stop_clock()
    suggestions = editor.hold("translate")
    editor.visit()
    editor.submit("zorblat")
    expect(editor.status(0)).to_have_text("Translating…")
    page.keyboard.type("qui")
    suggestions.release()
    expect(page.locator(".offer bdi")).to_have_text("zorblat")
    page.keyboard.type("mera")
    expect(editor.boxes).to_have_value("quimera")
    editor.button("Use the suggestion").click()
    expect(editor.boxes).to_have_value("zorblat")


def enter_stale_segment(editor, server, name):
    """Its box has "zorblat blick", and the answer that is returned has a longer first word."""
    editor.paste("The law is new.", "zorblat blick")
    expect(editor.boxes.nth(1)).to_have_value("zorblat blick")
    term = {"source": "zorblat", "target": "gran quimera"}
    server.expect("POST", f"/v1/profiles/{name}/terms", term)
    suggestions = editor.hold("translate")
    editor.boxes.nth(1).focus()
    return suggestions


def test_the_caret_keeps_its_word_when_a_fresh_suggestion_comes(page, editor, server, name):
    suggestions = enter_stale_segment(editor, server, name)
    page.keyboard.press("ArrowLeft")
    suggestions.release()
    expect(editor.boxes.nth(1)).to_have_value("gran quimera blick")
    page.keyboard.type("-")
    expect(editor.boxes.nth(1)).to_have_value("gran quimera blic-k")


def test_selected_words_are_not_replaced_by_a_fresh_suggestion(page, editor, server, name):
    suggestions = enter_stale_segment(editor, server, name)
    page.keyboard.press("Shift+ArrowLeft")
    suggestions.release()
    expect(page.locator(".offer:visible bdi")).to_have_text("gran quimera blick")
    page.keyboard.type("-")
    expect(editor.boxes.nth(1)).to_have_value("zorblat blic-")


def test_holding_enter_confirms_one_segment(page, editor, server, name):
    editor.paste(*SOURCES)
    editor.boxes.first.fill("Uno.")
    page.keyboard.down("Enter")
    editor.expect_learned(0)
    for _ in SOURCES:
        expect(editor.status(1)).not_to_have_text("Translating…")
        page.clock.fast_forward(READING_MS)
        page.keyboard.down("Enter")
    expect(editor.progress).to_have_text("1 of 4 segments confirmed")
    assert server.expect("GET", f"/v1/profiles/{name}")["segments"] == 1


def test_tapping_enter_faster_than_one_reads_confirms_one_segment(page, editor):
    editor.stop_clock()
    editor.paste(*SOURCES)
    editor.teach(0, "Uno.")
    for _ in range(6):
        expect(editor.status(1)).not_to_have_text("Translating…")
        page.clock.fast_forward(200)
        page.keyboard.press("Enter")
    expect(editor.progress).to_have_text("1 of 4 segments confirmed")
    editor.teach(1)


def test_enter_confirms_no_suggestion_that_is_due_or_has_only_just_come(page, editor, server, name):
    editor.stop_clock()
    suggestions = enter_stale_segment(editor, server, name)
    page.clock.fast_forward(READING_MS)
    page.keyboard.press("Enter")
    page.clock.fast_forward(READING_MS)
    suggestions.release()
    expect(editor.boxes.nth(1)).to_have_value("gran quimera blick")
    page.keyboard.press("Enter")
    expect(editor.progress).to_have_text("0 of 2 segments confirmed")


def test_a_difference_spells_both_texts_and_moves_no_caret_backwards(page, editor):
    rng, pieces = random.Random(1), ["la", "ley", "ñu", "法律", "😀", " ", " ", ",", "\n"]
    pairs = [["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in "ab"] for _ in range(200)]
    compare = """async (pairs) => {
      const { difference, samePlace } = await import("./static/difference.js");
      const places = (a, b) => Array.from({ length: a.length + 1 }, (_, n) => samePlace(a, b, n));
      return pairs.map(([a, b]) => [difference(a, b), places(a, b)]);
    }"""
    page.goto(editor.url)
    for (before, after), (runs, places) in zip(pairs, page.evaluate(compare, pairs), strict=True):
        assert "".join(text for tag, text in runs if tag != "ins") == before
        assert "".join(text for tag, text in runs if tag != "del") == after
        assert places == sorted(places)


@in_firefox_too
def test_a_text_is_translated_and_saved_without_the_mouse(page, editor):
    page.goto(editor.url)
    expect(page.get_by_label("Text to translate")).to_be_focused()
    editor.paste(*SOURCES[:3])
    editor.teach(0, "Uno.")
    editor.teach(2, "Tres.")
    expect(editor.boxes.nth(1)).to_be_focused()
    editor.teach(1, "Dos.")
    _, saved = downloaded(page, lambda: page.keyboard.press("ControlOrMeta+s"))
    assert saved == b"Uno.\n\nDos.\n\nTres.\n"
