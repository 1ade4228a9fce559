import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.corpora import Corpus
from onlinemt.scoring.bleu import score
from onlinemt.text.languages import (
    LanguagePair,
    UnknownPairError,
    agree,
    closest,
    closest_pair,
    matches,
    normal,
    primary,
)


@pytest.mark.parametrize(
    ("code", "language"),
    [("spa", "es"), ("GER", "de"), ("deu-CH", "de"), ("cmn_Hans", "zh"), ("ast", "ast")],
)
def test_three_letter_codes(code, language):
    assert primary(code) == language


@pytest.mark.parametrize(("code", "short"), [("zho", "zh"), ("jpn_Jpan", "ja"), ("tha", "th")])
def test_text_without_spaces_is_scored_alike_under_either_code(code, short):
    texts = "会議は今日終了しました", "会議は昨日終了しました"
    assert score(*texts, code) == score(*texts, short) != score(*texts, "en")


@pytest.mark.parametrize(
    ("wanted", "offered", "expected"),
    [
        ("zh-TW", "zh-Hans zh-Hant", "zh-Hant"),
        ("zh_HK", "zh-CN zh-TW", "zh-TW"),
        ("zh-TW", "zh-Hans zh zh-CN cmn", None),
        ("zh-CN", "zh-Hant zh-TW", None),
        ("zh", "zh-Hant zh-Hans", "zh-Hans"),
        ("zh", "zh-Hant", "zh-Hant"),
        ("sr-Latn", "sr sr-Cyrl sr@latin", "sr@latin"),
        ("sr_RS.UTF-8@latin", "sr-RS srp_Latn", "srp_Latn"),
        ("sr@latin", "sr hr", None),
        ("sr", "sr-Latn sr-Cyrl", "sr-Cyrl"),
        ("pt-BR", "pt-PT pt por_br", "por_br"),
        ("pt-BR", "pt-PT pt", "pt"),
        ("pt-BR", "es pt-PT", "pt-PT"),
        ("es-MX", "es-ES es-AR", "es-AR"),
        ("ca@valencia", "ca ca@valencia", "ca@valencia"),
        ("ger", "nl deu", "deu"),
        ("nob", "da nn no", "no"),
        ("iw", "ar he", "he"),
        ("gl", "es pt", None),
        ("und", "en", None),
        ("en-x", "de en", "en"),
    ],
)
def test_the_closest_code(wanted, offered, expected):
    assert closest(wanted, offered.split()) == expected
    pairs = [LanguagePair("fi", code) for code in offered.split()]
    if expected:
        assert closest_pair(pairs, "fi", wanted).target == expected
    else:
        with pytest.raises(UnknownPairError):
            closest_pair(pairs, "fi", wanted)


codes = st.text(max_size=8) | st.from_regex(
    r"[a-z]{2,3}([-_@][A-Za-z0-9]{1,6}){0,3}", fullmatch=True
)


@given(codes, codes)
def test_any_text_can_be_compared_as_a_code(one, other):
    assert matches(one, one)
    assert closest(one, [one, other]) == one
    assert agree(one, other) == agree(other, one)


def test_the_spelling_in_stored_keys_is_unchanged():
    codes = "ENG_gb", "zh_TW", "sr@latin", "iw", "cmn-Hant"
    assert list(map(normal, codes)) == ["en-gb", "zh-tw", "sr@latin", "iw", "zh-hant"]


def test_a_gettext_modifier_names_the_script(tmp_path):
    for locale, text in ("sr", "Датотека"), ("sr@latin", "Datoteka"):
        header = f'msgid ""\nmsgstr "Language: {locale}\\n"\n\n'
        (tmp_path / f"{locale}.po").write_text(f'{header}msgid "File"\nmsgstr "{text}"\n', "utf-8")
    for code, text in ("sr", "Датотека"), ("sr-Latn", "Datoteka"):
        assert [pair.target for pair in Corpus([tmp_path], "en", code)] == [text]
