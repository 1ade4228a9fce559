from importlib.util import find_spec

import pytest

from onlinemt import InputError, Profile, wrap_engine

pytestmark = pytest.mark.skipif(
    not find_spec("transformers"), reason="the extra `neural` is absent"
)
ENGINE = "huggingface:google-t5/t5-small,beam=4"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return wrap_engine(ENGINE, "en", "fr", tmp_path_factory.mktemp("t5") / "model")


def test_it_gives_scored_candidates(model):
    texts, scores = zip(*model.candidates("The house is small."), strict=True)
    assert texts[0] == "La maison est petite."
    assert len(texts) == 4
    assert list(scores) == sorted(scores, reverse=True)


def test_tags_and_placeholders_come_through(model):
    text = model.translate("Save <b>%(name)s</b> to https://example.org/a_b today.")
    assert text.count("<b>%(name)s</b>") == text.count("https://example.org/a_b") == 1


def test_a_glossarys_term_wins(model):
    profile = Profile(model)
    for pair in ("house", "demeure"), ("the", "la"):
        profile.apply(profile.study_pair(*pair))
    assert profile.translate("The house is small.").text == "La demeure est petite."


def test_a_pair_of_languages_that_it_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="not en to es"):
        wrap_engine(ENGINE, "en", "es", tmp_path / "model")
