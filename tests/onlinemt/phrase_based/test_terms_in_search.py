import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt import InputError, Profile
from onlinemt.phrase_based.learning.growth import link_negations
from onlinemt.text.morphology import morphology_of
from onlinemt.text.tokens import tokenize
from tests import toy

SOURCES = [source for source, _ in toy.pairs(20, seed=5)]


@settings(max_examples=20)
@given(st.sampled_from(SOURCES), st.integers(0, 3), st.integers(1, 4), st.sampled_from([1, 45]))
def test_any_run_of_words_can_be_a_term_in_a_source_of_any_length(
    toy_model, source, start, length, repeats
):
    profile, term = Profile(toy_model), " ".join(source[:-1].lower().split()[start:][:length])
    profile.apply(profile.study_term("add", term, "tuerca de seguridad"))
    text = profile.translate(" ".join([source] * repeats)).text.lower()
    assert text.count("tuerca de seguridad") >= repeats


@pytest.mark.parametrize("source", ["needs", ""])
def test_a_forbidden_word_gives_way_to_another_translation(toy_model, source):
    profile, sentence = Profile(toy_model), "The council needs the law."
    profile.apply(profile.study_term("forbid", source, "necesita"))
    assert "necesita" in profile.translate(sentence).text  # It has no other yet.
    for noun, target in ("file", "El archivo requiere"), ("law", "La ley necesita"):
        profile.apply(profile.study_pair(f"The {noun} needs the report.", f"{target} el informe."))
    assert profile.translate(sentence).text == "El consejo requiere la ley."


def test_a_negation_that_the_source_lacks_is_linked_to_all_that_it_negates():
    source, target = tokenize("it is missing"), tokenize("eso no está instalado")
    languages = morphology_of("en"), morphology_of("es")
    links = link_negations(source, target, [(0, 0), (1, 2), (2, 3)], languages)
    assert set(links) == {(0, 0)} | {(i, j) for i in (1, 2) for j in (1, 2, 3)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("rename", "a", "b"), "none of add"),
        (("add", "law", " "), "source and a target"),
        (("forbid", "law"), "wording to forbid"),
        (("remove", "law"), "no term 'law'"),
    ],
)
def test_an_action_that_cannot_be_done_says_why(toy_model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        Profile(toy_model).study_term(*arguments)
