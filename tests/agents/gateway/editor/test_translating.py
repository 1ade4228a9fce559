"""Suggestions, warnings and matches in the editor, in a browser."""

from playwright.sync_api import expect

from tests.agents.gateway.editor.driver import Editor, memory
from tests.browser import in_firefox_too, overflows
from tests.serving import served


def test_a_post_edit_changes_the_next_suggestion(page, editor, server, name):
    editor.paste("zorblat", "the zorblat", "zorblat")
    expect(editor.boxes.nth(2)).to_have_value("zorblat")
    editor.boxes.nth(2).fill("my own words")
    editor.teach(0, "quimera")
    expect(editor.boxes.nth(1)).to_be_focused()
    expect(page.locator(".change ins")).to_contain_text(["quimera"])
    expect(page.locator(".change del")).to_contain_text(["zorblat"])
    expect(page.locator(".pairs li")).to_have_text(["zorblat → quimera"])
    expect(editor.progress).to_have_text("1 of 3 segments confirmed")
    expect(editor.boxes.nth(2)).to_have_value("my own words")

    editor.teach(0, "esfinge")
    expect(page.locator(".change ins")).to_contain_text(["esfinge"])
    assert server.expect("GET", f"/v1/profiles/{name}")["segments"] == 1


def test_entering_a_segment_shows_what_a_teammate_has_taught(editor, server, name):
    editor.paste("The law is new.", "zorblat", "blick")
    expect(editor.boxes.nth(2)).to_have_value("blick")
    editor.boxes.nth(2).fill("mine")
    server.post_edit("zorblat", "quimera", translator="ben", profile=name)
    server.post_edit("blick", "theirs", translator="ben", profile=name)
    editor.enter(2)
    editor.boxes.nth(1).click()
    expect(editor.boxes.nth(1)).to_have_value("quimera")
    expect(editor.boxes.nth(2)).to_have_value("mine")


@in_firefox_too
def test_the_best_match_is_shown_and_can_be_used(page, editor, server, name):
    source = "The council supports the {} budget today."
    server.post_edit(source.format("old"), "Hoy se respalda.", translator="ben", profile=name)
    editor.paste(source.format("new"))
    suggestion, match = editor.boxes.input_value(), page.locator(".memory")
    expect(editor.status(0)).to_contain_text("% match")
    expect(match).to_contain_text("from ben")
    expect(match.locator("del, ins")).to_have_text(["old", "new"])
    editor.button("Use the match").click()
    expect(editor.boxes).to_have_value("Hoy se respalda.")
    page.keyboard.press("ControlOrMeta+z")
    expect(editor.boxes).to_have_value(suggestion)


def test_a_suggestions_warning_stays_until_it_is_mended(page, editor, server, name):
    server.post_edit("zorblat", "quimera", translator=name)
    server.expect("POST", f"/v1/profiles/{name}/terms", {"source": "zorblat", "target": "<i>ave"})
    editor.paste("zorblat", "The law is new.")
    warning = "The term “zorblat” should be “<i>ave”."
    expect(editor.warnings).to_have_text([warning])
    expect(editor.boxes.first).to_have_accessible_description(warning)
    editor.boxes.first.fill("<i>ave")
    expect(editor.warnings.filter(has_text="term")).to_have_count(0)


def test_the_translators_own_error_gets_a_warning_even_once_confirmed(editor):
    editor.paste("The council needs 25 reports.", "The law is new.")
    editor.teach(0, "El consejo necesita 52 informes.")
    expect(editor.warnings.first).to_contain_text("25")
    editor.boxes.first.fill("El consejo necesita 25 informes.")
    expect(editor.warnings).to_have_count(0)


def test_markup_stays_text_even_on_a_phone(page, editor, name):
    markup = "A <img src=x onerror=alert(1)><script>alert(2)</script> " + "w" * 80
    page.set_viewport_size({"width": 360, "height": 700})
    editor.translator = f"<b>{name}"
    editor.paste(markup, markup)
    editor.teach(0, f"<i>{markup}")
    expect(editor.boxes.nth(1)).to_have_value(f"<i>{markup}")
    expect(editor.sources).to_have_text([markup, markup])
    expect(page.locator("#whose")).to_contain_text(f"<b>{name}")
    expect(page.locator(".author").last).to_contain_text(f"<b>{name}")
    expect(page.locator("main :is(img, script, b, i)")).to_have_count(0)
    assert not overflows(page)
    editor.save()
    editor.button("New text").click()
    expect(page.locator("#drafts a")).to_contain_text("<img src=x")
    expect(page.locator("main :is(img, script, b, i)")).to_have_count(0)
    assert not overflows(page)


def test_the_live_page_is_beside_it(page, server, name):
    server.translate("zorblat", translator=name)
    server.post_edit("zorblat", "quimera", translator=name)
    page.goto(f"{server.url}/live")
    expect(page.locator("main")).to_be_visible()


def test_two_pairs_work_on_a_local_kafka(page, toy_model_folder, reverse_model_folder, tmp_path):
    models = "--model", toy_model_folder, "--model", reverse_model_folder
    with served(*models, "--kafka", "local", "--data", tmp_path) as server:
        editor = Editor(page, server.url, "ana")
        editor.paste("zorblat", "zorblat", "The council needs 25 reports.", "blick")
        editor.teach(0, "quimera")
        expect(editor.boxes.nth(1)).to_have_value("quimera")
        expect(page.locator(".memory:visible")).to_contain_text("from ana")
        editor.boxes.nth(2).fill("El consejo necesita informes.")
        expect(editor.warnings).to_contain_text("25")

        editor.add_term("blick", "destello")
        expect(page.get_by_label("Translation of blick")).to_have_value("destello")
        editor.button("Close").click()
        expect(editor.boxes.nth(3)).to_have_value("destello")
        saved = "quimera\n\nquimera\n\nEl consejo necesita informes.\n\ndestello\n"
        assert editor.save()[1].decode() == saved
        assert memory(server, "ana", "zorblat") == "quimera"

        editor.button("New text").click()
        page.get_by_label("Languages").select_option("es → en")
        editor.submit("zorblat\n\nLa ley está nueva.")
        expect(editor.boxes.first).to_have_value("zorblat")
        expect(editor.boxes.last).to_have_value("The law is new.")
        editor.teach(0, "chimera")
        assert editor.save() == ("text.en.txt", b"chimera\n\nThe law is new.\n")
        editor.button("Terms").click()
        expect(page.locator("#term-list input")).to_have_value("chimera")
        assert memory(server, "ana", "zorblat") == "quimera"


def test_the_language_gives_a_text_its_direction_and_not_the_first_word(page, editor, server):
    editor.paste("שלום is a greeting.")
    expect(editor.sources).to_have_css("direction", "ltr")
    expect(editor.boxes).to_have_css("direction", "ltr")

    settings = server.expect("GET", "/editor/settings") | {"rightToLeft": ["es"]}
    page.route("**/editor/settings?*", lambda call: call.fulfill(json=settings))
    editor.paste("Linux")
    expect(editor.sources).to_have_css("direction", "ltr")
    expect(editor.boxes).to_have_css("direction", "rtl")
