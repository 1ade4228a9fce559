"""Work that is left and taken up again, in Chromium."""

from playwright.sync_api import expect

from tests.agents.gateway.editor.driver import Editor


def test_work_survives_its_tab_which_warns_before_it_closes(page, editor):
    editor.paste("zorblat", "blick")
    editor.teach(0, "quimera")
    editor.boxes.nth(1).fill("a medias")
    other = Editor(page.context.new_page(), editor.url, "")
    page.questions.expect("beforeunload")
    with page.expect_event("close"):
        page.close(run_before_unload=True)

    other.page.goto(editor.url)
    expect(other.page.get_by_label("Translator")).to_have_value(editor.translator)
    expect(other.page.locator("#drafts")).to_contain_text("1 of 2 segments confirmed · not saved")
    other.page.get_by_role("link", name="zorblat").click()
    other.expect_learned(0)
    expect(other.boxes.nth(1)).to_have_value("a medias")
    assert other.save()[1] == b"quimera\n\na medias\n"


def test_new_text_and_discard_ask_about_unsaved_work(page, editor):
    editor.paste("zorblat")
    editor.teach(0, "quimera")
    page.questions.expect("not saved to a file", accept=False)
    editor.button("New text").click()
    expect(editor.boxes).to_have_value("quimera")
    page.questions.expect("not saved to a file")
    editor.button("New text").click()

    page.questions.expect("Discard it?", accept=False)
    editor.button("Discard").click()
    page.get_by_role("link", name="zorblat").click()
    expect(editor.boxes).to_have_value("quimera")
    page.go_back()
    page.questions.expect("Discard it?")
    editor.button("Discard").click()
    expect(page.locator("#kept")).to_be_hidden()
    page.go_forward()
    expect(page.locator("#notice")).to_contain_text("not kept in this browser")


def test_saved_work_is_left_without_a_question(page, editor):
    editor.paste("zorblat")
    editor.teach(0, "quimera")
    editor.save()
    page.reload()
    editor.expect_learned(0)
    editor.button("New text").click()
    expect(page.locator("#drafts")).not_to_contain_text("not saved")


def test_a_second_tab_takes_the_work_over(page, editor):
    editor.paste("zorblat")
    editor.boxes.fill("quimera")
    other = Editor(page.context.new_page(), editor.url, "")
    other.page.goto(page.url)
    expect(other.boxes).to_have_value("quimera")
    expect(page.locator("#notice")).to_contain_text("in another tab")
    expect(editor.rows).to_have_count(0)


def test_a_browser_that_stores_nothing_says_so_and_works(page, editor):
    page.add_init_script("indexedDB.open = () => { throw new DOMException('', 'SecurityError') }")
    editor.paste("zorblat")
    expect(editor.alert).to_contain_text("cannot keep your work")
    editor.teach(0, "quimera")
    assert editor.save()[1] == b"quimera\n"
