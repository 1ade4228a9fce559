"""The pair of the memory that comes with a suggestion."""

import pytest

from onlinemt import Profile
from onlinemt.memory.translation_memory import MemoryMatch

SOURCE, NEAR = "The council changes the old law.", "The council changes the new law."


@pytest.fixture
def profile(toy_model):
    return Profile(toy_model)


def teach(profile, target, translator, source=SOURCE):
    profile.apply(profile.study(profile.translate(source), target, translator))


def test_the_closest_pair_comes_with_its_author(profile):
    assert profile.translate(NEAR).memory is None
    teach(profile, "Uno.", "ana")
    teach(profile, "Dos.", "bo", source="The council changes a debate.")
    assert profile.translate(NEAR).memory == MemoryMatch(SOURCE, "Uno.", "ana")
    assert profile.translate("zorblat").memory is None


def test_an_exact_match_is_the_one_that_is_suggested(profile):
    for target, translator in ("Uno.", "ana"), ("Uno.", "bo"), ("Dos.", "cy"):
        teach(profile, target, translator)
    suggestion = profile.translate(SOURCE)
    assert (suggestion.text, suggestion.memory) == ("Uno.", MemoryMatch(SOURCE, "Uno.", "bo"))


def test_what_was_replaced_or_forgotten_is_no_match(profile):
    teach(profile, "Uno.", "ana")
    teach(profile, "Dos.", "ana")
    assert profile.translate(NEAR).memory.target == "Dos."
    profile.forget("ana")
    assert profile.translate(NEAR).memory is None
