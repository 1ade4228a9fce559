"""The release's models and profiles open whole, and go on learning as they did."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from onlinemt import Model, Profile
from tests.release.library_use import contents, go_on, open_profile, use_model
from tests.release.recorded import assert_kept, released

pytestmark = pytest.mark.usefixtures("stored")
MODELS, PROFILES = released("models"), released("profiles")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_its_fingerprint_and_its_translations(name):
    assert_kept(MODELS[name], use_model(name))


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_opens_whole_and_goes_on_learning(name):
    profile = open_profile(name)
    assert_kept(PROFILES[name]["contents"], contents(profile))
    assert_kept(PROFILES[name]["going on"], go_on(profile, Path(name).parent.name))


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_loses_nothing_when_it_is_stored_again(name):
    model = Path(name).parent.name
    profile = Profile.from_bytes(Model.load(f"models/{model}"), open_profile(name).to_bytes())
    assert_kept(PROFILES[name]["contents"], contents(profile))
    assert_kept(PROFILES[name]["going on"], go_on(profile, model))


@pytest.mark.integration
@pytest.mark.skipif(not find_spec("transformers"), reason="the extra `neural` is absent")
def test_a_profile_on_a_neural_model_keeps_its_terms_and_goes_on_learning():
    """The engine's own output is free to improve, so it is not compared."""
    then, model = released("t5"), Model.load("t5/model")
    profile = Profile.from_bytes(model, Path("t5/profile").read_bytes())
    assert_kept(then, {"fingerprint": model.fingerprint, "contents": contents(profile)})
    assert "demeure" in profile.translate("The house is small.").text
    assert profile.translate("The sitting is closed.").text == "La séance est levée."

    source, post_edit = "The debate is closed.", "La discussion est terminée."
    profile.learn(profile.translate(source), post_edit)
    profile = Profile.from_bytes(model, profile.to_bytes())
    assert profile.segments == then["contents"]["segments"] + 1
    assert profile.translate(source).text == post_edit
    assert "demeure" in profile.translate("The house is small.").text
