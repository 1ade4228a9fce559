"""7aef060 seeded a pair with inline codes twice: with its tags and without."""

from pathlib import Path

from onlinemt import Model, Profile
from tests.release.recorded import FIXTURES

PAIRS = {"A red car": "Un coche rojo", "A <1>red</1> car": "Un coche <1>rojo</1>"}


def test_a_profile_that_holds_a_pair_twice_opens_whole():
    stored = (Path(__file__).parent / "fixtures/pair-held-twice").read_bytes()
    profile = Profile.from_bytes(Model.load(FIXTURES / "7aef060/models/plain"), stored)
    assert {entry.source: entry.post_edit for entry in profile.history} == PAIRS
    assert {source: profile.translate(source).text for source in PAIRS} == PAIRS


def test_a_pair_that_is_held_once_answers_with_and_without_its_tags(toy_model):
    profile, source = Profile(toy_model), "A <1>red</1> car"
    for target in "Un <1>carro</1>", PAIRS[source]:
        profile.apply(profile.study_pair(source, target, segment=1, kind="memory"))
    for each in profile, Profile.from_bytes(toy_model, profile.to_bytes()):
        assert each.segments == 1
        assert {source: each.translate(source).text for source in PAIRS} == PAIRS
        assert each.translate("A red car").match == 100
