"""The release's models and profiles open whole, and go on learning."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from onlinemt import Model, Profile
from onlinemt.scoring import bleumix
from tests.release.library_use import TAUGHT, contents, go_on, open_profile, pairs, use_model
from tests.release.recorded import FIXED_MODES, assert_kept, released

pytestmark = pytest.mark.usefixtures("stored")
MODELS, PROFILES = released("models"), released("profiles")
PROBES = "at first", "after learning", "after forgetting"
# Suggestions change with the priors, and one word is 5% of so small a text's gain.
KEPT_GAIN = 0.75


def remembered(answers, mode):
    """The numbers of segments, every match, and the suggestions that come from the memory."""
    return [
        [size, *((match, mode == "full" and match == 100 and text) for text, match in suggestions)]
        for size, *suggestions in map(answers.get, PROBES)
    ]


def gain(answers, model):
    """Over the baseline, on the sources that are not in the memory."""
    work, probes = pairs("work", model), pairs("probes", model)
    texts = [text for when in PROBES for text, _ in answers[when][1 : 1 + len(probes)]]
    texts += [text for text, *_ in answers["learning"]]
    baseline = Model.load(f"models/{model}").translate
    return sum(
        bleumix(text, reference) - bleumix(baseline(source), reference)
        for text, (source, reference) in zip(texts, 3 * probes + work[TAUGHT:], strict=True)
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_its_fingerprint_and_its_translations(name):
    assert_kept(MODELS[name], use_model(name))


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_opens_whole_and_goes_on_learning(name):
    profile = open_profile(name)
    assert_kept(PROFILES[name]["contents"], contents(profile))
    model = Path(name).parent.name
    then, now = PROFILES[name]["going on"], go_on(profile, model)
    if profile.mode in FIXED_MODES:
        assert_kept(then, now)
    else:
        assert remembered(now, profile.mode) == remembered(then, profile.mode)
        afresh = go_on(Profile(profile.model, profile.mode, profile.settings), model)
        assert gain(now, model) > max(gain(afresh, model), KEPT_GAIN * gain(then, model))


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_loses_nothing_when_it_is_stored_again(name):
    model = Path(name).parent.name
    profile = Profile.from_bytes(Model.load(f"models/{model}"), open_profile(name).to_bytes())
    assert_kept(PROFILES[name]["contents"], contents(profile))
    assert go_on(profile, model) == go_on(open_profile(name), model)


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
