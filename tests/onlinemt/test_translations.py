"""What must come through translation, with and without a profile."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt import InputError, Profile
from onlinemt.text.marks import in_capitals
from onlinemt.text.tokens import detokenize, tokenize
from tests import toy

WHOLE = ["%s", "%(name)s", "{0}", "https://example.org/a?b=1&c=2", "&amp;", "<s>"]
WHOLE += ["150 000", "3.5", "2016/679", "|||", "[]", "((("]


@pytest.fixture(scope="module", params=["baseline", "profile"])
def translate(request, toy_model):
    if request.param == "baseline":
        return toy_model.translate
    profile = Profile(toy_model)
    for source, post_edit in [*toy.document(0), ("The %d law 7 is <i>new</i>.", "La ley nueva 8.")]:
        profile.learn(profile.translate(source), post_edit)
    return lambda source: profile.translate(source).text


@pytest.mark.parametrize("piece", WHOLE)
def test_it_appears_once_and_unchanged(translate, piece):
    text = translate(f"The council supports the new law {piece} today.")
    assert text.count(piece) == 1
    assert text.startswith("El consejo apoya la ley")


def test_numbers_keep_their_order(translate):
    assert re.findall(r"\d+", translate("The law 1 2 changes the report 3.")) == ["1", "2", "3"]


def test_markup_keeps_its_words(translate):
    assert re.search("<b>nuev[ao]</b>", translate("The <b>new</b> law is long."))
    assert "<b>ley nueva</b>" in translate("The council needs the <b>new law</b> now.")


def test_capitals_come_back(translate):
    assert translate("THE NEW LAW IS LONG.") == translate("The new law is long.").upper()
    assert translate("the new law") == "la ley nueva"
    assert translate("The law needs McDonald.") == "La ley necesita McDonald."


@pytest.mark.parametrize("text", ["ANNEX 12", "<b>NAME</b> %s", "BUDGET 2016"])
def test_a_heading_is_in_capitals(text):
    assert in_capitals(tokenize(text))


@pytest.mark.parametrize("text", ["46 CFR 164.107", "ISO 22090-3:2014", "EUR 1 000", "A", "EU law"])
def test_an_acronym_makes_no_heading(text):
    assert not in_capitals(tokenize(text))


def test_decomposed_accents_read_as_composed(translate):
    assert translate("The cafe\u0301 is new.") == translate("The caf\u00e9 is new.")


def test_a_long_segment_is_translated_in_pieces(translate):
    assert translate("The law is long. " * 300) == "La ley está larga. " * 300


def test_past_the_limit_it_is_refused(translate):
    with pytest.raises(InputError, match="20,000"):
        translate("law " * 1_000_000)


def test_nothing_translates_to_nothing(translate):
    assert [translate(""), translate(" \t")] == ["", " \t"]


@settings(max_examples=1_000)
@given(st.lists(st.text("absÉ1 .,'’\"()-¿%<>/{}&;", min_size=1, max_size=6)))
def test_tokenising_is_reversible(pieces):
    text = " ".join("".join(pieces).split())
    assert detokenize(tokenize(text).forms) == text
