"""The editor's dialog of terms, in a browser."""

from playwright.sync_api import expect

from tests.browser import in_firefox_too, overflows


def terms(server, profile):
    found = server.expect("GET", f"/v1/profiles/{profile}/terms")["terms"]
    return [(each["source"], each["target"], each["forbidden"]) for each in found]


@in_firefox_too
def test_a_learned_term_is_changed_forbidden_and_removed(page, editor, server, name):
    editor.paste("The council needs the zorblat.", "zorblat")
    editor.teach(0, editor.boxes.first.input_value().replace("zorblat", "quimera"))
    editor.button("zorblat → quimera").click()
    wording, listed = page.get_by_label("Translation of zorblat"), page.locator("#term-list")
    expect(listed).to_contain_text(f"Corrected · {name}")
    wording.fill("esfinge")
    wording.press("Enter")
    expect(listed).to_contain_text(f"Added · {name}")
    expect(editor.boxes.nth(1)).to_have_value("esfinge")

    listed.get_by_role("button", name="Forbid").click()
    expect(listed).to_contain_text("Forbidden")
    assert ("zorblat", "esfinge", True) in terms(server, name)
    listed.locator(".forbidden").get_by_role("button", name="Remove").click()
    expect(listed).not_to_contain_text("Forbidden")
    assert not any(is_forbidden for *_, is_forbidden in terms(server, name))


@in_firefox_too
def test_terms_are_added_and_searched_on_a_phone(page, editor, name):
    page.set_viewport_size({"width": 360, "height": 700})
    editor.translator = f"a/{name}?"
    editor.paste("zorblat")
    editor.button("Terms").click()
    expect(page.locator("#no-terms")).to_be_visible()
    page.get_by_label("Translation", exact=True).fill("<i>quimera")
    editor.button("Add").click()
    expect(editor.alert).to_contain_text("needs a")
    page.get_by_label("Source", exact=True).fill("<b>zorblat")
    editor.button("Add").click()
    sources = page.locator(".term-source")
    expect(sources).to_have_text(["<b>zorblat"])
    expect(editor.alert).to_have_count(0)

    page.get_by_label("Translation", exact=True).fill("ordenador")
    page.locator("#new-term").get_by_role("button", name="Forbid").click()
    expect(sources).to_have_text(["Any source", "<b>zorblat"])
    assert not overflows(page)
    page.get_by_label("Search the terms").fill("QUIM")
    expect(sources).to_have_text(["<b>zorblat"])


def test_a_changed_term_reaches_suggestions_far_ahead(page, editor, server, name):
    editor.paste(*(f"zorblat {n}" for n in range(9)))
    editor.enter(8)
    editor.enter(0)
    editor.add_term("zorblat", "quimera")
    expect(editor.boxes.last).to_have_value("quimera 8")

    server.expect("POST", f"/v1/profiles/{name}/terms", {"source": "zorblat", "target": "esfinge"})
    editor.button("Close").click()
    saved = editor.save()[1].decode()
    assert "esfinge 8" in saved and "quimera" not in saved


def test_a_term_waits_for_a_server_that_is_away(page, editor, server, name):
    editor.paste("zorblat")
    page.route("**/v1/**", lambda call: call.abort())
    editor.add_term("zorblat", "quimera")
    expect(page.locator("#unsent-terms")).to_contain_text("Add “zorblat → quimera”")
    page.questions.expect("beforeunload")
    page.reload()
    expect(editor.alert).to_contain_text("cannot be reached")
    page.unroute_all(behavior="wait")
    expect(editor.boxes).to_have_value("quimera")
    assert terms(server, name) == [("zorblat", "quimera", False)]
