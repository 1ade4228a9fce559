import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import InputError
from onlinemt.formats.document import State, Target
from onlinemt.formats.opening import open_document
from tests.programs import output_of

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset={}\\n"\n"Language: {}\\n"\n\n'
FILES = '#, c-format\nmsgid "{}"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def catalogue(body, language="es", charset="UTF-8"):
    data = (HEADER.format(charset, language) + body).encode(charset)
    return open_document("a.po", data, "en", language)


def check_format(data):
    """Without `--use-fuzzy`, msgfmt would pass over all that is marked for review."""
    output_of(
        "msgfmt", "--check-format", "--use-fuzzy", "-o", "/dev/null", "-", input=data.decode()
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_filled_entries_change(newline):
    before = """# Ana's note
#: a.c:1   b.c:2
#, c-format
#| msgid "Old"
msgctxt "menu"
msgid   "\\tOpen %s\\n"
msgstr ""
msgid "Close"
msgstr   "Ce" "rrar"

#~ msgid "Gone"
#~ msgstr ""
msgid "Say \\"no\\""
msgstr ""
"""
    after = before.replace("#, c-format", "#, fuzzy, c-format")
    after = after.replace('\\n"\nmsgstr ""', '\\n"\nmsgstr "\\tAbrir %s\\n"')
    after = after.replace('no\\""\nmsgstr ""', 'no\\""\nmsgstr "Di \\"no\\""')
    document = catalogue(before.replace("\n", newline))
    first = document.segments[0]
    assert (first.source, first.context, first.note) == ("Open %s", "menu", "Ana's note")
    written = document.write({0: Target("Abrir %s"), 2: Target('Di "no"', confirmed=True)})
    assert written.decode() == HEADER.format("UTF-8", "es") + after.replace("\n", newline)
    check_format(written)


@pytest.mark.parametrize(
    ("language", "singular", "forms"),
    [
        ("es", "One file", [("One file", ""), ("%d files", "")]),
        ("ja", "One file", [("%d files", "")]),
        ("uk", "%d file", [("%d file", ""), ("%d files", "[form 1]"), ("%d files", "")]),
        ("uk", "A file", [("%d files", "[form 0]"), ("%d files", "[form 1]"), ("%d files", "")]),
        ("es", "%d files", [("%d files", "[form 0]"), ("%d files", "")]),
    ],
)
def test_every_plural_form_of_the_language_is_a_segment(language, singular, forms):
    document = catalogue(FILES.format(singular), language)
    assert [(each.source, each.context) for each in document.segments] == forms
    written = document.write({n: Target(source) for n, (source, _) in enumerate(forms)})
    assert f"nplurals={len(forms)};".encode() in written
    assert written.count(b"msgstr[") >= len(forms)
    check_format(written)


def test_forms_that_the_language_lacks_are_dropped_if_empty():
    written = catalogue(FILES.format("One file"), "ja").write({0: Target("%d ファイル")})
    assert written.decode().endswith('msgstr[0] "%d ファイル"\n')


def test_an_entry_is_fuzzy_until_all_its_forms_are_confirmed():
    document = catalogue(FILES.format("One file"))
    assert b"fuzzy" in (half := document.write({0: Target("Un archivo", True)}))
    both = {0: Target("Un archivo", True), 1: Target("%d archivos", True)}
    assert b"fuzzy" not in open_document("a.po", half, "en", "es").write(both)


@pytest.mark.parametrize(
    ("flag", "source", "good", "bad"),
    [
        ("c-format", "%s of %d", "%2$d de %1$s", "%d de %s"),
        ("c-format", "%d percent", "%d %%", "%d %"),
        ("python-format", "%(a)s and %(b)d", "%(b)d y %(a)s", "%(a)s"),
        ("python-brace-format", "{a} and {b}", "{b} y {a}", "{a} y {c}"),
        ("qt-format", "%1 of %2", "%2 de %1", "%1 de"),
        ("lisp-format", "~A has ~D", "~A tiene ~D", "~A tiene"),
        ("sh-format", "Hello $USER", "Hola ${USER}", "Hola $USUARIO"),
    ],
)
def test_what_msgfmt_would_refuse_is_not_written(flag, source, good, bad):
    document = catalogue(f'#, {flag}\nmsgid "{source}"\nmsgstr ""\n')
    check_format(written := document.write({0: Target(good)}))
    with pytest.raises(InputError, match=f"segment 1: .*{flag}"):
        document.write({0: Target(bad)})
    with pytest.raises(AssertionError, match="fatal error"):
        check_format(written.replace(good.encode(), bad.encode()))


def test_the_flag_tells_a_directive_before_a_word_from_a_named_placeholder():
    entry = '#, {}\nmsgid "%sfailed"\nmsgstr ""\n'
    flagged, named = (catalogue(entry.format(flag)) for flag in ("c-format", "no-c-format"))
    assert [each.segments[0].source for each in (flagged, named)] == ["<1/>failed", "%sfailed"]
    assert b'msgstr "%sfallido"' in flagged.write({0: Target("<1/>fallido")})


def test_a_template_gets_a_language_and_a_charset():
    template = HEADER.format("CHARSET", "") + 'msgid "Year"\nmsgstr ""\n'
    for data in template, 'msgid "Year"\nmsgstr ""\n':
        written = open_document("a.pot", data.encode(), "en", "es-MX").write({0: Target("Año")})
        assert b"Language: es_MX" in written
        assert b"charset=UTF-8" in written
        check_format(written)


def test_the_charset_stays_unless_it_lacks_a_letter():
    document = catalogue('# é\nmsgid "Year"\nmsgstr ""\n', charset="ISO-8859-1")
    assert document.write({0: Target("Año")}).decode("latin-1").endswith('"Año"\n')
    widened = document.write({0: Target("Año €")}).decode()
    assert all(text in widened for text in ("# é", "charset=UTF-8", "Año €"))


def test_credits_are_locked():
    (segment,) = catalogue('msgid "translator-credits"\nmsgstr ""\n').segments
    assert segment.state is State.LOCKED


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'msgid "a"\nmsgstr ""\n\nmsgid "b\n', "line 4: not a valid PO entry"),
        (b'msgid "\xe9"\nmsgstr ""\n', "not UTF-8 text"),
        (HEADER.format("UTF-8", "fr").encode(), "is for en to fr"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        open_document("a.po", data, "en", "es")


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)).filter(str.strip))
def test_any_translation_reads_back(text):
    written = catalogue('msgid "a"\nmsgstr ""\n').write({0: Target(text)})
    assert open_document("a.po", written, "en", "es").segments[0].target == text.strip()


def test_a_message_that_was_blanked_with_a_space_is_not_untranslated():
    assert catalogue('msgid "the"\nmsgstr " "\n').segments[0].state is State.FOR_REVIEW


@pytest.mark.parametrize("marks", [("js-lingui-explicit-id", ""), ("", "js-lingui-generated-id")])
def test_linguis_keys_are_neither_translated_nor_learned(read, marks):
    text = '#. {}\nmsgid "welcome"\nmsgstr "Hola"\n\n#. {}\nmsgid "Bye"\nmsgstr "Adiós"\n'
    document = catalogue(text := text.format(*marks))
    assert [each.state for each in document.segments] == [State.LOCKED, State.CONFIRMED]
    assert "Left unchanged as keys, whose text is in another file: 1" in document.notes()
    assert read("a.po", text, "en", "es") == [("Bye", "Adiós")]


def test_plones_default_text_is_the_source():
    (segment,) = catalogue('#. Default: "Save"\nmsgid "label_save"\nmsgstr ""\n').segments
    assert (segment.source, segment.context) == ("Save", "label_save")


def test_a_terminals_colours_are_written_as_they_were():
    document = catalogue('msgid "\\033[1mStop\\x1b[0m\\a"\nmsgstr ""\n')
    assert document.segments[0].source == "\x1b[1mStop\x1b[0m\a"
    written = document.write({0: Target("\x1b[1mAlto\x1b[0m\a")})
    assert written.endswith(b'msgstr "\\033[1mAlto\\033[0m\\a"\n')


def test_the_first_entry_of_a_file_without_a_header_is_marked():
    document = open_document("a.po", b'msgid "Year"\nmsgstr ""\n', "en", "es")
    assert b'#, fuzzy\nmsgid "Year"' in document.write({0: Target("Año")})
