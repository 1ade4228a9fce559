import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.protection.masks import NumberSpelling, with_masks_of
from onlinemt.protection.source import ModelTraits, ProtectedSource

WORDS = ["take", "Open", "mg", "file", "5", "71", "0.5", "2024", ",", ".", ":", "/", "-", "(", ")"]
TAGS = ["<b>", "</b>", "<br/>", "%s", "%d"]
OTHERS = ["%(name)s", "{count}", "`os.path`", "&amp;", "≥", "😀"]
sources = st.lists(
    st.tuples(st.sampled_from(WORDS + TAGS + OTHERS), st.sampled_from(["", " ", " "])), max_size=12
).map(lambda parts: "".join(map("".join, parts)).strip())


def lacks(text):
    return not text.isascii() or text == "<"


def through_both(source, answer):
    """Read a model's answer, and restore it as a profile does."""
    protected = ProtectedSource(source, ModelTraits("en", "fr"))
    return protected.restore(NumberSpelling(protected.text, lacks).read(answer))


@pytest.mark.parametrize(
    ("source", "shown", "answer", "expected"),
    [
        ("Take <b>5</b> mg", "Take 71 mg", "Prenez 71 mg", "Prenez <b>5</b> mg"),
        ("<b>Save</b> it", "71 Save 72 it", "71 Gardez 72 -le", "<b>Gardez</b> -le"),
        ("If x < 5, stop", "If x 71, stop", "Si x 71, arrêtez", "Si x < 5, arrêtez"),
        ("By Dvořák.", "By 71.", "De 71.", "De Dvořák."),
        ("Page %d/%d", "Page 71", "Page 71", "Page %d/%d"),
        ("Room 71 of %s", "Room 71 of 72", "Salle 71 de 72", "Salle 71 de %s"),
        ("{a} of {b}", "71 of 72", "72 a 71", "{b} a {a}"),
        ("one\ntwo", "one 71 two", "un 71 deux", "un\ndeux"),
        ("请%s点击", "71", "71", "请%s点击"),
    ],
)
def test_what_an_engine_reads_and_what_comes_of_its_answer(source, shown, answer, expected):
    spelling = NumberSpelling(source, lacks)
    assert (spelling.text, spelling.read(answer)) == (shown, expected)


def test_tags_cling_to_what_they_enclose():
    assert through_both("It is <i>(so)</i>!", "C'est 71 (donc) 72 !") == "C'est <i>(donc)</i> !"


@settings(max_examples=300)
@given(sources)
def test_an_engine_that_copies_gives_the_source_back(source):
    masked = NumberSpelling(source, lacks)
    assert not lacks(masked.text)
    assert masked.read(masked.text) == source


@given(st.text(max_size=40))
def test_no_character_of_any_text_is_lost(source):
    masked = NumberSpelling(source, lacks)
    expected = unicodedata.normalize("NFC", source)
    assert "".join(masked.read(masked.text).split()) == "".join(expected.split())


@settings(max_examples=300)
@given(sources, st.lists(st.sampled_from(["71", "72", "73", "74", "mot", ",", "5", " ", " "])))
def test_whatever_the_answer_each_hidden_part_comes_back_once_and_tags_in_order(source, answer):
    text = through_both(source, "".join(answer))
    tags, others = (re.compile("|".join(map(re.escape, each))) for each in (TAGS, OTHERS))
    if not re.search(r"\d%", source):  # After a digit it is a percentage.
        assert tags.findall(text) == tags.findall(source)
    assert Counter(others.findall(text)) == Counter(others.findall(source))


@settings(max_examples=300)
@given(sources)
def test_a_post_edit_that_copies_the_source_is_masked_as_the_source_is(source):
    masked = NumberSpelling(source, lacks)
    assert masked.write(source) == masked.text


@pytest.mark.parametrize(
    ("source", "post_edit", "expected"),
    [
        ("{a} of {b}", "{b} a {a}", "72 a 71"),
        ("See `the list`.", "Voir `la liste`.", "Voir 71."),
        ("Stop now.", "Arrêtez <b>ici</b> à <i>5</i> h.", "Arrêtez ici à 5 h."),
        ("If x < 0.5, stop", "Si x < 0,5, arrêtez", "Si x 71, arrêtez"),
        ("Use %s on 5 days", "5 %s jours", "5 71 jours"),
        ("By Dvořák", "De Dvořák, à cœur", "De 71, à cœur"),
    ],
)
def test_a_post_edit_takes_the_sources_masks(source, post_edit, expected):
    assert NumberSpelling(source, lambda text: text in ("<", "Dvořák")).write(post_edit) == expected


def test_the_longest_segment_may_be_all_tags():
    source = "<b>a" * (MAX_SEGMENT_CHARACTERS // 4)
    masked = NumberSpelling(source)
    assert masked.read(masked.write(source)) == source


@pytest.mark.parametrize(
    ("answer", "errors"), [("71 *a*", 0), ("*a*", 1), ("71 71 *a*", 1), ("1971 a", 2)]
)
def test_dropped_and_repeated_masks_are_counted(answer, errors):
    assert NumberSpelling("Open %s <em>now</em>").errors(answer) == errors


def test_a_mask_is_not_found_inside_another_number():
    assert NumberSpelling("Open %s now").read("En 1971, ouvrez 71") == "En 1971, ouvrez %s"


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ("See https://a.org/en now.", "Vea https://a.org/es ya.", "Vea https://a.org/en ya."),
        ("Run `make all` now.", "Use `haz todo` ya.", "Use `make all` ya."),
        ("<i/> Hello, %(name)s", "Hola, %(nombre)s", "<i/> Hola, %(name)s"),
    ],
)
def test_a_changed_span_gives_its_place_to_the_sources(source, answer, expected):
    assert ProtectedSource(source, ModelTraits("en", "es")).restore(answer) == expected


def test_a_lost_mask_of_a_term_is_put_back():
    assert with_masks_of("Open the {term0}.", "Abra el.") == "Abra el {term0}."
