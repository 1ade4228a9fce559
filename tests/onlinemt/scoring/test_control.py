"""The estimate of the saving, on simulated translators whose editing of both texts is known."""

import numpy as np
import pytest

from onlinemt.scoring.control import estimate_saving, is_control, source_hash


def trial(seed, saving, segments=1000, shares=(0.2,), translators=3, drift=0.0):
    """Return the estimate and the truth.

    Translators and documents differ in their editing and in their gain. A fifth of the segments
    repeat a few sentences, whose editing is the same each time, and where learning saves most.
    """
    random = np.random.default_rng(seed)
    order = np.arange(segments)
    is_repeat = random.random(segments) < 0.2
    texts = np.where(is_repeat, segments + random.zipf(1.3, segments) % 40, order)
    documents = order // 50
    people = documents % translators
    words = np.ceil(random.lognormal(2.5, 0.6, segments + 40))[texts]
    hardness = (random.gamma(2, 0.1, segments + 40) * (random.random(segments + 40) > 0.3))[texts]
    habits = random.lognormal(0, 0.4, translators)[people] * np.exp(drift * order / segments)
    rate = words * hardness * habits * random.lognormal(0, 0.4, segments)[documents]
    gain = saving * np.where(is_repeat, 2, random.uniform(0, 2, segments)[documents])
    share = np.array(shares)[order * len(shares) // segments]
    sources = [f"sentence {text}" for text in texts]
    arms = np.array([is_control(f"p{seed}", *each) for each in zip(sources, share, strict=True)])
    costs = random.poisson(np.where(arms, rate, rate * (1 - gain)))
    groupings = np.array(list(map(source_hash, sources))), people, documents
    truth = (rate * gain).sum() / rate.sum()
    return estimate_saving(costs, words, share, arms, groupings), truth


@pytest.mark.parametrize(
    "setting",
    [
        {"saving": 0.0},
        {"saving": 0.3},
        {"saving": -0.3},
        {"saving": 0.0, "segments": 350, "shares": (0.1,), "translators": 1},
        {"saving": 0.2, "translators": 10},
        {"saving": 0.0, "shares": (0.5, 0.1), "drift": -2.0},
    ],
    ids=["none", "saving", "harm", "little text", "a large team", "a changed share"],
)
def test_the_interval_covers_the_truth_in_nine_runs_of_ten(setting):
    runs = [trial(seed, **setting) for seed in range(100)]
    covered = sum(bool(found) and found.low <= truth <= found.high for found, truth in runs)
    errors = [found.share - truth for found, truth in runs if found]
    assert covered >= 90
    assert abs(np.median(errors)) < 0.08


def test_enough_text_shows_a_saving_and_a_harm():
    assert trial(0, 0.3, segments=10_000)[0].low > 0
    assert trial(0, -0.3, segments=10_000)[0].high < 0


def test_a_few_sentences_give_no_estimate_however_often_they_repeat():
    sources, ones = np.arange(3000) % 30, np.ones(3000)
    assert estimate_saving(1.0 + sources, ones, ones / 2, sources < 15, [sources]) is None


def test_translators_who_accept_everything_give_no_saving():
    sources, ones = np.arange(200), np.ones(200)
    assert estimate_saving(0 * ones, ones, ones / 2, sources < 100, [sources]) is None


def test_the_draw_goes_by_the_profile_and_the_words():
    def drawn(profile, form, share=0.5):
        return {n for n in range(200) if is_control(profile, form.format(n), share)}

    assert drawn("a", "Article {}") == drawn("a", " article  {}\n") != drawn("b", "Article {}")
    assert set() == drawn("a", "{}", 0) < drawn("a", "{}", 0.1) < drawn("a", "{}")
    assert len(drawn("a", "{}", 1)) == 200
