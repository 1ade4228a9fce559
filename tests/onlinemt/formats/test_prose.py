import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import InputError
from onlinemt.formats.document import Target
from onlinemt.formats.opening import open_document


def opened(name, text):
    return open_document(name, text.encode(), "en", "es")


def sources(name, text):
    return [segment.source for segment in opened(name, text).segments]


def test_wrapped_lines_are_joined_and_a_list_is_not():
    wrapped = "The U.S. Senate met on Monday to discuss the new law on\nWater. It passed."
    assert sources("a.txt", f"\ufeffTitle\r\n=====\r\n\r\n{wrapped}\n\napples\npears\n") == [
        "Title",
        "The U.S. Senate met on Monday to discuss the new law on Water.",
        "It passed.",
        "apples",
        "pears",
    ]


def test_an_empty_translation_joins_a_sentence_to_the_one_before():
    document = opened("a.txt", "  It rains. We stay.\r\n")
    assert document.write({0: Target("Llueve."), 1: Target("")}) == b"  Llueve.\r\n"


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize(
    ("text", "targets", "written"),
    [
        ("雨です。家にいます。", ["It rains.", "We stay."], "It rains. We stay."),
        ("雨です。家です。今です。", ["It rains here.", "", "Now."], "It rains here. Now."),
        ("雨です。\u3000家にいます。", ["비가 와요.", "집에 있어요."], "비가 와요. 집에 있어요."),
        ("It rains. We stay.", ["他说：“下雨了。”", "我们留下。"], "他说：“下雨了。”我们留下。"),
        ("It rains. We stay.", ["ฝนตก", "เราอยู่"], "ฝนตก เราอยู่"),
    ],
)
def test_sentences_are_parted_as_their_translations_script_does(name, text, targets, written):
    document = open_document(name, text.encode(), "en" if text.isascii() else "ja", "und")
    assert document.write(dict(enumerate(map(Target, targets)))).decode() == written


def test_wrapped_japanese_gains_no_space():
    assert sources("a.md", "パスワードを\n変更しました。") == ["パスワードを変更しました。"]


def test_other_files_are_refused():
    with pytest.raises(InputError, match=r"must end in \.po"):
        opened("a.docx", "")


PIECES = ["word", "The end.", " ", "  ", "\n", "\r\n", "\r", "\t", "> ", "- ", "|", "#", "`", "[a]"]
PIECES += [
    "e\u0301",
    "\u0301",
    "\xa0",
    "\u2028",
    "\x0c",
    "\x1c",
    "\\",
    "**",
    "---",
    "<b>",
    "\ufeff",
]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@given(text=st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_translating_changes_words_and_loses_none(name, text):
    document = opened(name, text)
    targets = {n: Target(s.source.replace("word", "mot")) for n, s in enumerate(document.segments)}
    written = document.write(targets).decode()
    assert written.count("word") + written.count("mot") == text.count("word")
    assert document.write({}) == text.encode()
