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
    with pytest.raises(InputError, match=r"a\.po, line 5: not a valid PO entry"):
        read("a.po", HEADER + 'msgid "a"\nmsgstring "b"\n')


@pytest.mark.parametrize(
    ("language", "rule", "total", "forms"),
    [
        ("ja", "nplurals=1; plural=0;", 1, "00"),
        ("lv", "nplurals=3; plural=n==0 ? 0 : n%10==1 && n%100!=11 ? 1 : 2;", 3, "012"),
        ("ar", "", 6, "012345"),
        ("pl", "nplurals=INTEGER; plural=EXPRESSION;", 3, "012"),
        ("pl", "", 2, "01"),
    ],
)
def test_plurals_follow_the_rule_or_else_the_language(read, language, rule, total, forms):
    header = f'msgid ""\nmsgstr "Language: {language}\\nPlural-Forms: {rule}\\n"\n\n'
    entry = 'msgid "day"\nmsgid_plural "days"\n'
    entry += "".join(f'msgstr[{form}] "{form}"\n' for form in range(total))
    singular = "1" if language in ("lv", "ar") else "0"
    pairs = [("day" if form == singular else "days", form) for form in forms]
    assert read("a.po", header + entry) == ([pairs[0], ("days", "0")] if total == 1 else pairs)


def test_contexts_and_reasons(write):
    credits = '\nmsgid "translator-credits"\nmsgstr "Ana"\n'
    corpus = Corpus(write("a.po", HEADER + ENTRIES + credits))
    assert [pair.context for pair in corpus] == ["menu", "", ""]
    assert corpus.notes() == [
        "Skipped for an empty side: 1",
        "Skipped as fuzzy: 1",
        "Skipped as obsolete: 1",
        "Skipped as translators' credits: 1",
    ]
