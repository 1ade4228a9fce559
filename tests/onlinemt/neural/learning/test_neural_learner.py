"""The learner on real networks. tests/onlinemt/test_learners.py has what every learner must do."""

import pytest

from onlinemt import Mode, Profile, Settings, wrap_engine

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def t5(tiny, tmp_path_factory):
    return wrap_engine(
        "huggingface:google-t5/t5-small", "en", "fr", tmp_path_factory.mktemp("t5") / "m"
    )


def corrected(model, source, old, new, settings=None):
    profile = Profile(model, Mode.FULL, settings)
    suggestion = profile.translate(source)
    assert old in suggestion.text
    lesson = profile.study(suggestion, suggestion.text.replace(old, new))
    effect = profile.describe(suggestion, lesson)
    profile.apply(lesson)
    return profile, lesson, effect


def test_a_correction_at_the_end_does_not_end_the_next_sentence(t5):
    profile, *_ = corrected(t5, "The council changes the file.", "dossier", "classeur")
    text = profile.translate("Please send me the file before Monday.").text
    assert "le classeur avant" in text


def test_it_learns_a_character_that_the_model_lacks(t5):
    profile, *_ = corrected(t5, "This is his best book of all.", "livre", "œuvre")
    assert "œuvre" in profile.translate("This is his best book of the year.").text


def test_a_close_match_keeps_its_own_numbers(t5):
    profile = Profile(t5)
    for n in range(3):
        source = f"Article {n + 4} shall apply from 1 May 2019."
        profile.learn(
            profile.translate(source), f"L'article {n + 4} est applicable dès le 1er mai 2019."
        )
    text = profile.translate("Article 12 shall apply from 1 May 2021.").text
    assert text == "L'article 12 est applicable dès le 1er mai 2021."


def test_it_describes_what_was_replaced_and_steps_no_further_than_c(t5):
    settings = Settings(aggressiveness=0.5)
    _, lesson, effect = corrected(t5, "Open the window now.", "fenêtre", "porte", settings)
    assert effect.learned == [("fenêtre", "porte")]
    assert ("fenêtre", "porte", 0.5) in effect.reweighted
    assert 0 < lesson.step <= 0.5 < lesson.loss


@pytest.mark.usefixtures("own_cache")
def test_it_learns_on_a_marian_model(tiny, tmp_path):
    (folder := tmp_path / "marian").mkdir()
    tiny.build(tiny.marian, folder, is_trained=True)
    profile = Profile(wrap_engine(f"huggingface:{folder}", "en", "fr", tmp_path / "model"))
    assert profile.translate("cat sees").text == "chat voit"
    for source, post_edit in ("cat red", "katze rouge"), ("cat small", "katze petit"):
        profile.learn(profile.translate(source), post_edit)
    assert profile.translate("cat sees").text == "katze voit"
    assert profile.translate("house green").text == "maison vert"


def test_a_loop_gives_way_to_the_baseline(t5):
    profile, source = Profile(t5), "The house is very small."
    (very,) = t5.engine.vocabulary.encode("très")

    def stuck(step):
        step.logits[:, very] += 100

    profile._learner.hook = lambda sentence: stuck
    assert "très très très très" in t5.engine.translate(source, 1, profile._learner.hook)[0].text
    assert profile.translate(source).text == "La maison est très petite."
