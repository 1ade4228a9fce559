"""How terms are taught, ranked, mended and removed, on every learner that heeds them."""

# ruff: noqa: F401, F811 (the fixtures are imported, and then named as arguments)
import pytest

from onlinemt import Profile
from onlinemt.profile.learner import Learner, Translation
from tests.onlinemt.test_learners import (
    chat_model,
    engine_model,
    every_learner_of_terms,
    model,
    plain_model,
    profile,
    t5_model,
)

FIRST, SECOND = "The council changes the {}.", "The market follows the {}."
LATER = "The law needs the {} today."


def noun(profile):
    """A learner without an aligner infers terms only for what its model copied."""
    return "zorblat" if type(profile._learner).align is Learner.align else "file"


@pytest.fixture
def usual(case, profile):
    return case.file if noun(profile) == "file" else noun(profile)


def suggest(profile, source):
    return profile.translate(source.format(noun(profile)))


def correct(profile, source, old, new):
    suggestion = suggest(profile, source)
    assert old in suggestion.text
    return profile.learn(suggestion, suggestion.text.replace(old, new))


def act(profile, *arguments):
    profile.apply(profile.study_term(*arguments))


def later(profile):
    return suggest(Profile.from_bytes(profile.model, profile.to_bytes()), LATER)


@every_learner_of_terms
def test_a_corrected_noun_brings_no_neighbour_along(profile):
    is_french = profile.model.target_language == "fr"
    post_edit, wording, verb = (
        ("La rondelle suinte.", "rondelle", "suinte")
        if is_french
        else ("La junta gotea.", "junta", "gotea")
    )
    profile.learn(profile.translate("The gasket leaks."), post_edit)
    text = profile.translate("The council needs the gasket.").text
    assert wording in text
    assert verb not in text
    assert all(verb not in term.target for term in profile.terms())


@every_learner_of_terms
@pytest.mark.parametrize("origin", ["glossary", "user"])
def test_a_slip_does_not_replace_a_given_term(profile, origin):
    pair = noun(profile), "recibo"
    profile.apply(
        profile.study_pair(*pair) if origin == "glossary" else profile.study_term("add", *pair)
    )
    correct(profile, FIRST, "recibo", "resibo")
    assert "recibo" in later(profile).text
    assert [(term.target, term.is_given) for term in profile.terms()] == [("recibo", True)]
    assert [warning.check for warning in suggest(profile, FIRST).warnings] == ["terms"]


@every_learner_of_terms
@pytest.mark.parametrize("way", ["add", "correct"])
def test_a_wording_can_be_mended_to_one_with_the_same_stem(usual, profile, way):
    old, new = ("cours", "course") if profile.model.target_language == "fr" else ("bolso", "bolsa")
    correct(profile, FIRST, usual, old)
    if way == "add":
        act(profile, "add", noun(profile), new)
    else:
        correct(profile, SECOND, old, new)
    assert [term.target for term in profile.terms()] == [new]
    assert new in later(profile).text


@every_learner_of_terms
@pytest.mark.parametrize("action", ["remove", "forbid"])
def test_a_wording_that_is_taken_out_does_not_return_through_the_learner(usual, profile, action):
    correct(profile, FIRST, usual, "bolso")
    for source in SECOND, "The debate needs the {} today.":
        correct(profile, source, "bolso", "bolso")
    act(profile, "add", "law", "estatuto")
    act(profile, action, noun(profile), "bolso")
    suggestion = later(profile)
    assert "bolso" not in suggestion.text
    assert "estatuto" in suggestion.text
    assert suggestion.warnings == ()


@every_learner_of_terms
def test_a_removed_wording_goes_also_where_the_model_has_no_other(profile):
    source = "The council needs the zorblat."
    correct(profile, "The law changes the zorblat.", "zorblat", "grifo")
    assert "grifo" in profile.translate(source).text
    act(profile, "remove", "zorblat")
    assert "zorblat" in profile.translate(source).text


@every_learner_of_terms
def test_removing_the_models_own_wording_does_not_ban_it(usual, profile):
    act(profile, "add", noun(profile), usual)
    act(profile, "remove", noun(profile))
    assert usual in suggest(profile, FIRST).text


@every_learner_of_terms
def test_confirming_a_suggestion_that_is_older_than_a_term_leaves_the_term(usual, profile):
    older = [suggest(profile, each) for each in (SECOND, "The debate needs the {}.")]
    correct(profile, FIRST, usual, "legajo")
    taught = profile.terms()
    for suggestion in older:
        profile.apply(profile.study(suggestion, suggestion.text, "bo"))
    assert profile.terms() == taught
    assert "legajo" in later(profile).text


def test_a_term_goes_if_its_warning_is_declined(toy_model, monkeypatch):
    profile = Profile(toy_model)
    correct(profile, FIRST, "archivo", "legajo")
    monkeypatch.setattr(
        profile._learner, "translate", lambda text, _: Translation(toy_model.best(text))
    )
    suggestion = suggest(profile, LATER)
    assert [warning.check for warning in suggestion.warnings] == ["terms"]
    profile.learn(suggestion, suggestion.text)
    assert profile.terms() == []
