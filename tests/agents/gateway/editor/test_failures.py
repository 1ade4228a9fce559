"""The editor when its server is away, frozen or refuses, in Chromium."""

import signal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.agents.gateway.editor.driver import Editor, memory
from tests.serving import served

RETRY_MS, SLOW_MS, TIMEOUT_MS = 2_000, 5_000, 40_000


def lose_answers(page):
    """The server learns each post-edit, and the page never hears of it."""
    page.route("**/v1/post-edit?*", lambda call: (call.fetch(), call.abort()))


def test_going_back_after_a_lost_answer_is_not_taken_for_learned(page, editor, server, name):
    editor.paste("zorblat")
    editor.teach(0, "A")
    lose_answers(page)
    editor.confirm(0, "B")
    expect(editor.status(0)).to_have_text("Not learned yet")
    assert memory(server, name, "zorblat") == "B"
    editor.boxes.fill("A")
    expect(editor.rows.locator(".confirm")).to_have_text("Confirm")

    page.unroute_all(behavior="wait")
    editor.teach(0)
    assert memory(server, name, "zorblat") == "A"
    expect(editor.alert).to_have_count(0)


def test_a_post_edit_that_is_confirmed_while_another_is_sent_wins(editor, server, name):
    editor.stop_clock()
    editor.paste("zorblat")
    post_edits = editor.hold("post-edit")
    for text in "ABAC":
        editor.confirm(0, text)
    expect(editor.status(0)).to_have_text("Learning…")
    post_edits.release()
    editor.expect_learned(0)
    assert memory(server, name, "zorblat") == "C"


def test_what_is_confirmed_offline_is_taught_after_a_reload(page, editor, server, name):
    editor.paste("zorblat", "blick")
    page.route("**/v1/**", lambda call: call.abort())
    editor.confirm(0, "quimera")
    expect(editor.alert).to_contain_text("cannot be reached")
    editor.confirm(1, "destello")
    expect(editor.rows.locator(".status")).to_have_text(["Not learned yet"] * 2)
    editor.save()

    page.questions.expect("beforeunload")
    page.reload()
    expect(editor.rows.locator(".status")).to_have_text(["Not learned yet"] * 2)
    page.unroute_all(behavior="wait")
    editor.expect_learned(1)
    assert [memory(server, name, each) for each in ("zorblat", "blick")] == ["quimera", "destello"]
    expect(editor.alert).to_have_count(0)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"status": 503, "json": {"error": "Kafka does not answer."}}, "Kafka does not answer."),
        ({"status": 502, "body": "<h1>Bad Gateway</h1>"}, "answered with status 502"),
    ],
)
def test_the_first_page_waits_for_a_server_that_is_not_ready(page, editor, answer, message):
    page.route("**/editor/settings?*", lambda call: call.fulfill(**answer))
    page.goto(editor.url)
    expect(editor.alert).to_contain_text(message)
    page.unroute_all(behavior="wait")
    page.clock.fast_forward(RETRY_MS)
    expect(editor.button("Translate")).to_be_visible()
    expect(editor.alert).to_have_count(0)


def test_a_refused_post_edit_is_explained_and_not_confirmed(page, editor):
    editor.paste("zorblat")
    refusal = {"status": 400, "json": {"error": "The profile is full."}}
    page.route("**/v1/post-edit?*", lambda call: call.fulfill(**refusal), times=1)
    editor.confirm(0, "quimera")
    expect(editor.warnings).to_have_text(["The profile is full."])
    expect(editor.progress).to_have_text("0 of 1 segments confirmed")
    editor.teach(0)
    expect(editor.warnings).to_have_count(0)


def test_an_overlong_segment_is_explained_and_stops_no_other(editor):
    editor.paste("zorblat", "word " * 5_000, "blick")
    source = "The source has 24,999 characters, and the limit is 20,000."
    expect(editor.warnings).to_have_text([source])
    expect(editor.boxes.nth(2)).to_have_value("blick")
    editor.confirm(0, "a" * 20_001)
    translation = "The translation has 20,001 characters, and the limit is 20,000."
    expect(editor.warnings).to_have_text([translation, source])
    editor.teach(0, "quimera")
    expect(editor.warnings).to_have_text([source])
    expect(editor.alert).to_have_count(0)


def test_a_wrong_token_a_frozen_server_and_a_new_token(page, toy_model_folder, tmp_path):
    """One test, since each server takes seconds to start."""
    flags = "--model", toy_model_folder, "--data", tmp_path

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Open").click()

    with served(*flags, "--token", "sesame") as server:
        editor = Editor(page, server.url, "ana")
        page.goto(server.url)
        sign_in("barley")
        expect(editor.alert).to_have_text("That is not the token.")
        page.wait_for_url(lambda url: "barley" not in url)
        sign_in("sesame")
        expect(editor.button("Translate")).to_be_visible()
        expect(page).to_have_url(f"{server.url}/")
        page.goto(f"{server.url}/?token=oats", wait_until="commit")
        expect(editor.button("Translate")).to_be_visible()
        assert "oats" not in page.url

        editor.paste("zorblat", "blick")
        expect(editor.boxes.nth(1)).to_have_value("blick")
        server.process.send_signal(signal.SIGSTOP)
        try:
            editor.confirm(0, "quimera")
            expect(editor.status(0)).to_have_text("Learning…")
            page.clock.fast_forward(SLOW_MS)
            expect(editor.alert).to_contain_text("slow to answer")
            page.clock.fast_forward(TIMEOUT_MS)
            expect(editor.alert).to_contain_text("does not answer")
            expect(editor.status(0)).to_have_text("Not learned yet")
        finally:
            server.process.send_signal(signal.SIGCONT)
        editor.expect_learned(0)
        expect(editor.alert).to_have_count(0)

    with served(*flags, "--token", "wheat", "--port", urlsplit(server.url).port):
        editor.confirm(1, "destello")
        expect(editor.alert).to_contain_text("token has changed")
        page.questions.expect("beforeunload")
        page.reload()
        sign_in("wheat")
        editor.expect_learned(1)
        expect(editor.alert).to_have_count(0)
