import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.text import tokens
from onlinemt.text.sentences import pieces, shortened, split
from onlinemt.text.tokens import detokenize, tokenize

PROTECTED = ['<a title="Stop. Go">', "`a. B`", "https://x.org/a.B?c"]
PARTS = ["Stop", "go", "Mr.", ".", "!", "?", ",", " ", " ", "\n", '"', ")", "</b>", "5", "。", "好"]
texts = st.lists(st.sampled_from(PARTS + [f" {each} " for each in PROTECTED])).map("".join)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Warning! ", "This cannot be undone. ", "Are you sure?"]),
        ("en", ["2. Mr. Smith cites Art. 5, e.g. here."]),
        ("en", ['He said "Stop. ', 'Go home." ', "She left (at once. ", "Really)."]),
        ("en", ['Click "Save?" to go on.']),
        ("en", ["<p>It is lost.</p>", "<p>Try again.</p>"]),
        ("en", ["It failed.\n\n", "%s is gone. 12."]),
        ("en", ["A line that is<br/>wrapped.\n", "another line"]),
        ("fr", ["M. Dupont est là ! ", "« Êtes-vous sûr ? » ", "Oui."]),
        ("de_DE", ["Am 3. Mai kam z. B. Dr. Weber. ", "Er blieb."]),
        ("zh", ["你好。", "再见！"]),
    ],
)
def test_where_sentences_end(language, sentences):
    assert split("".join(sentences), language) == sentences


@settings(max_examples=200)
@given(texts | st.text(max_size=40))
def test_the_sentences_are_the_whole_text_and_protected_text_is_never_cut(text):
    sentences = split(text, "en")
    parts = [part for each in sentences for part in shortened(each, lambda part: len(part) < 8)]
    assert "".join(parts) == unicodedata.normalize("NFC", text).strip()
    for protected in PROTECTED:
        assert sum(part.count(protected) for part in parts) == text.count(protected)


@given(st.text("aÉw1' .,;:?!)(-%", max_size=12))
def test_the_quick_way_to_tokenise_agrees_with_the_pattern(text):
    assert tokenize(text) == tokens._tokens(text.strip())


def test_a_long_sentence_is_cut_at_a_clause_near_its_middle():
    parts = shortened("So, one two three four, five six seven", lambda part: len(part) < 30)
    assert parts == ["So, one two three four, ", "five six seven"]


def test_an_address_does_not_hide_the_end_of_a_chinese_sentence():
    text = "请访问https://example.org/a。然后删除用户。"
    assert split(text, "zh") == ["请访问https://example.org/a。", "然后删除用户。"]


@pytest.mark.parametrize("space", "\xa0\u202f\u3000\x85")
def test_any_space_may_stand_before_a_stop(space):
    assert "".join(split(f"A{space}. A", "en")) == f"A{space}. A"


def test_long_thai_is_cut_between_words():
    text, starts = "ภาษาทั้งหมดเปลี่ยน" * 40, ("ภาษา", "ทั้งหมด", "เปลี่ยน")
    parts = shortened(text, lambda part: len(part) < 50)
    parts += [detokenize(piece.forms) for piece in pieces(tokenize(text))]
    assert "".join(parts) == text * 2 and all(part.startswith(starts) for part in parts)


def test_a_long_text_is_split_as_a_short_one_is():
    sentences = [
        "Mr. Lee came. ",
        "It is " + "very " * 1_500 + "long. ",
        *["Dr. Li left at 5. "] * 900,
    ]
    assert split("".join(sentences) + "End.", "en") == [*sentences, "End."]
