"""Texts and files that are opened and saved in the editor, in a browser."""

import polib
import pytest
from lxml import etree
from playwright.sync_api import expect

from tests.agents.gateway.editor.driver import memory
from tests.browser import in_firefox_too

PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=ISO-8859-1\n"
"Language: es\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

msgid "The law"
msgstr "La norma"

#. On a <b>button</b>
msgctxt "verb"
msgid "Open"
msgstr ""

msgctxt "state"
msgid "Open"
msgstr ""

#, fuzzy
msgid "The debate"
msgstr "La discusión"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""
XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file original="a" source-language="en" target-language="es" datatype="html"><body>
    <trans-unit id="1"><source>The <g id="b">law</g> is new.</source></trans-unit>
    <trans-unit id="2" translate="no"><source>Acme</source><target>Acme</target></trans-unit>
    <trans-unit id="3"><source>The debate is long.</source></trans-unit>
  </body></file>
</xliff>
"""
CROSSED = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">
  <file id="f"><unit id="u"><segment><source><sc id="b"/>One <sc id="i"/>two<ec startRef="b"
  /> three<ec startRef="i"/></source></segment></unit></file>
</xliff>
"""
TRADOS = """<xliff version="1.2" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">
  <file source-language="en" target-language="es"><body><trans-unit id="1">
    <source>The law The debate</source>
    <seg-source><mrk mtype="seg" mid="1">The law</mrk> <mrk mtype="seg" mid="2">The debate</mrk>
    </seg-source>
    <sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2"/></sdl:seg-defs>
  </trans-unit></body></file>
</xliff>
"""


@pytest.fixture
def file(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def test_a_pasted_text_has_the_librarys_sentences(editor):
    link = "https://example.org/find?q=law&page=2"
    wrapped = "The council supports the new budget and the old proposal\nof the committee."
    editor.paste(f"See {link} now. The U.S. Senate needs Mr. Zorblat.", wrapped)
    sources = [f"See {link} now.", "The U.S. Senate needs Mr. Zorblat.", wrapped.replace("\n", " ")]
    expect(editor.sources).to_have_text(sources)
    assert link in editor.boxes.first.input_value()


@in_firefox_too
def test_segments_are_joined_taught_as_one_and_split_again(page, editor, server, name):
    editor.paste("Zorblat! Blick! Frimble!", "Grue!")
    join = editor.button("Join with previous")
    expect(join).to_have_count(2)
    join.last.click()
    expect(editor.boxes.nth(1)).to_have_value("¡Blick! ¡Frimble!")
    editor.boxes.first.fill("¡Uno!")
    join.click()
    expect(editor.sources).to_have_text(["Zorblat! Blick! Frimble!", "Grue!"])
    expect(editor.boxes.first).to_have_value("¡Uno! ¡Blick! ¡Frimble!")
    editor.teach(0, "¡Todo junto!")
    editor.teach(1, "¡Fin!")
    assert memory(server, name, "Zorblat! Blick! Frimble!") == "¡Todo junto!"
    assert editor.save() == ("text.es.txt", "¡Todo junto!\n\n¡Fin!\n".encode())

    page.reload()
    editor.button("Split again").click()
    expect(editor.sources).to_have_text(["Zorblat!", "Blick!", "Frimble!", "Grue!"])
    expect(editor.boxes.first).to_have_value("¡Todo junto!")
    expect(editor.progress).to_have_text("1 of 4 segments confirmed")
    assert editor.save()[1].decode() == "¡Todo junto!\n\n¡Fin!\n"
    expect(page.locator("#saved")).not_to_contain_text("source language")


@in_firefox_too
def test_splitting_brings_back_the_parts_as_they_were(editor):
    editor.paste("Zorblat! Blick! Frimble!")
    for number, text in enumerate(["¡Uno!", "¡Dos!", "¡Tres!"]):
        editor.teach(number, text)
    for _ in range(2):
        editor.button("Join with previous").first.click()
    expect(editor.boxes).to_have_value("¡Uno! ¡Dos! ¡Tres!")
    editor.button("Split again").click()
    expect(editor.progress).to_have_text("3 of 3 segments confirmed")
    assert editor.save()[1].decode() == "¡Uno! ¡Dos! ¡Tres!\n"


def test_an_empty_box_is_saved_as_its_source_with_a_notice(page, editor):
    editor.paste("Zorblat! Blick! Frimble!", "Grue! Wug!")
    editor.teach(0, "¡Uno!")
    editor.boxes.nth(2).fill("¡Tres!")
    editor.button("Join with previous").last.click()
    editor.confirm(3, "")
    editor.confirm(1, " ")
    assert editor.save()[1].decode() == "¡Uno! Blick! ¡Tres!\n\nGrue! Wug!\n"
    notice = "Not confirmed: 1 segment (3). Left in the source language: 2 segments (2, 4)."
    expect(page.locator("#saved")).to_contain_text(notice)
    editor.boxes.nth(1).fill("¡Dos!")
    expect(page.locator("#saved")).to_be_hidden()


def test_a_po_file_keeps_its_contexts_its_encoding_and_its_drafts(editor, file, server, name):
    editor.open(file("es.po", PO.encode("latin-1")))
    expect(editor.progress).to_have_text("1 of 6 segments confirmed")
    expect(editor.boxes.nth(1)).to_be_focused()
    expect(editor.rows.nth(1)).to_contain_text("On a <b>button</b>")
    expect(editor.rows.locator(".context:visible")).to_contain_text(["verb", "state"])
    expect(editor.boxes.nth(3)).to_have_value("La discusión")
    editor.teach(1, "Ábrelo")
    editor.teach(2, "Abierto")
    editor.enter(5)
    saved_as, data = editor.save()

    entries = polib.pofile(data.decode("latin-1"))
    texts = ["La norma", "Ábrelo", "Abierto", "La discusión", ""]
    assert (saved_as, [each.msgstr for each in entries]) == ("es.po", texts)
    assert [each.fuzzy for each in entries] == [False, False, False, True, True]
    assert all("%d" in form for form in entries[-1].msgstr_plural.values())
    assert server.translate("Open", context="verb", profile=name) == "Ábrelo"
    assert server.expect("GET", f"/v1/profiles/{name}")["segments"] == 2


def test_an_xliff_file_keeps_its_codes_and_says_what_it_cannot_hold(page, editor, file):
    editor.open(file("a.xlf", XLIFF.encode()))
    expect(editor.sources.first).to_have_text("The <1>law</1> is new.")
    expect(editor.boxes.nth(1)).not_to_be_editable()
    editor.confirm(0, "La <1>ley es nueva.")
    expect(editor.warnings.first).to_contain_text("<1> is never closed")
    expect(editor.boxes.nth(2)).to_be_focused()
    editor.teach(2, "El debate es largo.")
    assert b"El debate es largo." in editor.save()[1]
    expect(page.locator("#saved")).to_contain_text("because of an error: 1 segment (1)")
    expect(editor.warnings.first).to_contain_text("<1> is never closed")

    editor.teach(0, "La <1>ley</1> es nueva.")
    expect(editor.warnings).to_have_count(0)
    target = etree.fromstring(editor.save()[1]).find(".//{*}target")
    assert (target.text, target[0].get("id"), target[0].text) == ("La ", "b", "ley")
    assert target.get("state") == "translated"


@pytest.mark.parametrize(
    ("file_name", "data", "wrong", "right"),
    [
        ("a.po", '#, c-format\nmsgid "%d hours"\nmsgstr ""\n', "%s horas", "%d horas"),
        ("a.xlf", CROSSED, "<1>Uno <2/>dos</1> tres", "<1>Uno <2/>dos</1> tres<3/>"),
    ],
    ids=["c-format", "sc-without-ec"],
)
def test_what_the_file_cannot_hold_is_not_taught(
    editor, file, server, file_name, data, wrong, right
):
    editor.open(file(file_name, data.encode()))
    editor.confirm(0, wrong)
    expect(editor.warnings.first).to_contain_text("The file cannot hold this translation")
    expect(editor.progress).to_have_text("0 of 1 segments confirmed")
    assert memory(server, editor.translator, editor.sources.inner_text()) is None
    editor.teach(0, right)


def test_a_typed_draft_is_not_saved_as_machine_translation(editor, file):
    editor.open(file("a.sdlxliff", TRADOS.encode()))
    editor.enter(1)
    editor.boxes.first.fill("La norma")
    states = etree.fromstring(editor.save()[1]).iterfind(".//{*}seg")
    found = [(each.get("conf"), each.get("origin")) for each in states]
    assert found == [("Draft", "interactive"), ("Draft", "mt")]


@in_firefox_too
def test_a_dropped_markdown_file_keeps_its_layout(page, editor):
    text = "# The law\r\n\r\n```\r\nThe code.\r\n```\r\n\r\n- The debate\r\n"
    editor.visit()
    make = (
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'a.md')); return d }"
    )
    page.dispatch_event("[name=text]", "drop", {"dataTransfer": page.evaluate_handle(make, text)})
    editor.teach(0, "La ley")
    editor.teach(1, "El debate")
    translated = text.replace("The law", "La ley").replace("The debate", "El debate")
    assert editor.save() == ("a.es.md", translated.encode())


def test_a_file_that_cannot_be_opened_is_explained(editor, file):
    editor.visit()
    for name, data, message in [
        ("a.docx", b"PK", "its name must end in .po"),
        ("fr.po", b'msgid ""\nmsgstr "Language: fr\\n"\n', "is for en to fr"),
        ("a.txt", b"", "no words to translate"),
        ("a.po", b"a" * 10_000_001, "up to 10 MB"),
    ]:
        editor.pick(file(name, data))
        expect(editor.alert).to_contain_text(message)
    editor.pick(file("a.txt", b"zorblat"))
    expect(editor.boxes).to_have_value("zorblat")
    expect(editor.alert).to_have_count(0)


def test_a_long_file_is_shown_a_page_at_a_time(page, editor, file):
    texts = ["hecho"] * 199 + ["", "", "hecho"]
    entries = (f'msgid "zorblat {n}"\nmsgstr "{text}"\n' for n, text in enumerate(texts, 1))
    editor.open(file("es.po", "".join(entries).encode()))
    expect(editor.boxes).to_have_count(100)
    expect(editor.boxes.last).to_be_focused()
    editor.confirm(99, "quimera 200")
    expect(editor.sources).to_have_text(["zorblat 201", "zorblat 202"])
    expect(editor.boxes.first).to_be_focused()
    expect(editor.boxes.first).to_have_value("quimera 201")

    page.get_by_label("Segments shown").select_option("1–100")
    editor.button("Next page").click()
    editor.expect_learned(99)
    assert b'"quimera 200"' in editor.save()[1]
