from random import Random
from statistics import fmean

import pytest

from simulator.translators.load import MEAN_SECONDS, first_request_seconds, think_seconds


@pytest.mark.parametrize(("wrong", "per_word"), [(0, 1.25), (2, 2.35), (4, 4.01), (10, 5.73)])
def test_think_time_grows_with_the_edits_as_published(wrong, per_word):
    random, shown = Random(0), "x " * wrong + "a " * (10 - wrong)
    seconds = [think_seconds("word " * 20, shown, "a " * 10, random) for _ in range(3000)]
    assert fmean(seconds) == pytest.approx(20 * per_word, rel=0.05)


def test_many_translators_start_at_their_steady_rate():
    random, translators = Random(0), 20_000
    early = sum(first_request_seconds(translators, random) < 10 for _ in range(translators))
    assert early / 10 == pytest.approx(translators / MEAN_SECONDS, rel=0.1)
