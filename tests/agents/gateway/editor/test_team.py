"""The dialog "Why?", the reviewer's page and personal tokens, in a browser."""

import pytest
from playwright.sync_api import expect

from tests import toy
from tests.agents.gateway.editor.driver import Editor
from tests.browser import in_firefox_too, overflows
from tests.serving import Server, served


@pytest.fixture(scope="module")
def admin(toy_model_folder, tmp_path_factory):
    flags = "--model", toy_model_folder, "--data", tmp_path_factory.mktemp("data")
    with served(*flags, "--token", "sesame") as server:
        yield Server(server.url, token="sesame")


def sign_in(page, admin, profile, person, role, path="/"):
    made = admin.expect("POST", "/v1/tokens", {"name": person, "profiles": [profile], "role": role})
    page.goto(admin.url + path)
    page.get_by_label("Token").fill(made["token"])
    page.get_by_role("button", name="Open").click()


def correct(server, profile, translator, old, new, source="The council changes the file."):
    whose = {"profile": profile, "translator": translator}
    post_edit = server.translate(source, **whose).replace(old, new)
    server.post_edit(source, post_edit, **whose)
    return post_edit


@in_firefox_too
def test_a_change_is_explained_and_undone(page, editor, server, name):
    correct(server, name, "<b>ben", "archivo", "legajo")
    page.set_viewport_size({"width": 360, "height": 700})
    editor.paste("The file is old.", "The file.")
    expect(editor.boxes.last).to_have_value("El legajo.")
    editor.button("Why?").first.click()
    expect(page.locator("#changes :is(del, ins)")).to_have_text(["archivo", "legajo"])
    expect(page.locator(".how")).to_have_text("The term “file”, from the post-edit of <b>ben")
    expect(page.locator(".cause-source")).to_have_text("The council changes the file.")
    assert not overflows(page)

    page.questions.expect("will forget")
    editor.button("Undo").click()
    expect(page.locator("#no-changes")).to_be_visible()
    expect(editor.boxes.last).to_have_value("El archivo.")


@in_firefox_too
def test_a_translator_works_under_their_token_and_undoes_only_their_own(page, admin, name):
    correct(admin, name, "ben", "archivo", "legajo")
    sign_in(page, admin, name, f"ana-{name}", "translator")
    editor = Editor(page, admin.url, "")
    expect(page.get_by_label("Translator")).to_have_value(f"ana-{name}")
    expect(page.get_by_label("Translator")).not_to_be_editable()
    expect(page.get_by_role("link")).to_have_text(["API"])
    page.get_by_label("Profile", exact=True).fill("another")
    editor.submit("zorblat\n\nzorblat\n\nThe file is old.")
    expect(editor.alert).to_contain_text(f"only for these profiles: {name}")
    page.get_by_label("Profile", exact=True).fill("")
    editor.button("Translate").click()
    editor.teach(0, "quimera")
    assert admin.expect("GET", f"/v1/profiles/{name}")["translators"] == {
        "ben": 1,
        f"ana-{name}": 1,
    }

    expect(editor.boxes.nth(1)).to_have_value("quimera")
    editor.button("Why?").last.click()
    expect(page.locator(".ask-reviewer")).to_be_visible()
    expect(editor.button("Undo")).to_have_count(0)
    editor.button("Close").click()
    editor.button("Why?").first.click()
    page.questions.expect("will forget “quimera”")
    editor.button("Undo").click()
    expect(editor.boxes.nth(1)).to_have_value("zorblat")
    expect(editor.rows.first.locator(".confirm")).to_have_text("✓ Confirmed")
    editor.button("Close").click()
    assert editor.save()[1].startswith(b"quimera\n\nzorblat")

    page.goto(f"{admin.url}/review")
    expect(editor.alert).to_contain_text("Only a reviewer")


@in_firefox_too
def test_a_reviewer_accepts_and_rejects(page, admin, name):
    for n, (source, target) in enumerate(toy.pairs(12, seed=5)):
        admin.post_edit(source, target, profile=name, translator=["ana", "ben"][n % 2])
    pasted = correct(admin, name, "ana", "zorblat", "quimera", "The council needs the zorblat.")
    admin.post_edit("The <i>old</i> house is closed today.", pasted, profile=name, translator="ben")
    sign_in(page, admin, name, f"rita-{name}", "reviewer", "/review")
    doubt, term = page.locator("#doubts li"), page.locator("#inferred li", has_text="quimera")
    expect(doubt.locator(".translation")).to_have_text(pasted)
    expect(doubt.locator(".source")).to_contain_text("<i>old</i>")
    expect(doubt).to_contain_text("does not seem to translate")
    page.set_viewport_size({"width": 360, "height": 700})
    assert not overflows(page)

    doubt.get_by_role("button", name="Reject").click()
    expect(doubt.get_by_role("status")).to_have_text("✗ Rejected")
    term.get_by_role("button", name="Accept").click()
    expect(term.get_by_role("status")).to_have_text("✓ Accepted")
    (given,) = admin.expect("GET", f"/v1/profiles/{name}/terms?search=quimera")["terms"]
    assert (given["origin"], given["translator"]) == ("user", f"rita-{name}")
    page.reload()
    expect(page.get_by_text("No post-edit is in doubt.")).to_be_visible()
    expect(page.locator("#inferred")).to_be_visible()
    expect(term).to_have_count(0)


def test_a_decision_that_finds_no_server_says_so(page, server, name):
    correct(server, name, "ana", "archivo", "legajo")
    page.goto(f"{server.url}/review#profile={name}")
    term = page.locator("#inferred li")
    page.get_by_label("Reviewer").fill("rita")
    page.route("**/terms/review?*", lambda call: call.abort(), times=1)
    term.get_by_role("button", name="Reject").click()
    expect(term.get_by_role("alert")).to_contain_text("cannot be reached")
    term.get_by_role("button", name="Reject").click()
    expect(term.get_by_role("status")).to_have_text("✗ Rejected")
    assert "archivo" in server.translate("The file is old.", profile=name)
