import pytest

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: es_ES\\n"\n\n'
ENTRIES = r"""
msgctxt "menu"
msgid "Say \"yes\""
msgstr "Di "
"«sí»"

#, c-format, fuzzy
msgid "Guess"
msgstr "Quizá"

msgid "Untranslated"
msgstr ""

#~ msgid "Old"
#~ msgstr "Viejo"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d archivo"
msgstr[1] "%d archivos"
"""
PAIRS = [('Say "yes"', "Di «sí»"), ("%d file", "%d archivo"), ("%d files", "%d archivos")]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ENTRIES,
        "\ufeff" + (HEADER + ENTRIES).replace("\n", "\r\n").rstrip(),
        HEADER + ENTRIES + "\n# The end\n",
        ENTRIES,
    ],
)
def test_usable_entries(read, text):
    assert read("a.po", text, "en", "es") == PAIRS


def test_the_declared_charset(read):
    assert read("a.po", HEADER.replace("UTF-8", "CP1252") + ENTRIES, encoding="cp1252") == PAIRS
    with pytest.raises(InputError, match="not UTF-8 text"):
        read("a.po", HEADER + ENTRIES, encoding="cp1252")


def test_languages(write):
    path = write("a.po", HEADER + ENTRIES)
    assert (Corpus(path).source_language, Corpus(path).target_language) == ("en", "es_ES")
    assert [pair[1::-1] for pair in Corpus(path, "es", "en")] == PAIRS
    assert [pair[:2] for pair in Corpus(path, "de", "es")] == PAIRS
    with pytest.raises(InputError, match="has no fr; its languages are en, es_ES"):
        Corpus(path, "en", "fr")


def test_a_line_separator_stays_in_its_segment(read):
    assert read("a.po", 'msgid "a\u2028b"\nmsgstr "c\x85d"') == [("a\u2028b", "c\x85d")]


def test_a_syntax_error_names_its_line(read):
    with pytest.raises(InputError, match=r"a\.po, line 5: not valid PO"):
        read("a.po", HEADER + 'msgid "a"\nmsgstring "b"\n')
