import numpy as np
import pytest

from onlinemt.neural.learning.passive_aggressive import FULL_STEPS, MARGIN, token_steps


def steps_for(seed, length, c):
    random = np.random.default_rng(seed)
    scores, target = 5 * random.normal(size=(length, 6)), random.integers(6, size=length)
    own, tokens = scores[np.arange(length), target], np.tile(np.arange(6), (length, 1))
    return own, scores, token_steps(own, tokens, scores, target, c)


@pytest.mark.parametrize("seed", range(5))
def test_an_unlimited_step_just_reaches_the_margin(seed):
    own, scores, (rivals, losses, steps) = steps_for(seed, 20, c=1000)
    margins = (own + steps) - (scores[np.arange(20), rivals] - steps)
    assert margins[losses > 0] == pytest.approx(MARGIN)
    assert not steps[losses == 0].any()


def test_c_limits_each_step_and_their_sum():
    assert steps_for(0, 10, c=0.5)[2].steps.max() == 0.5
    assert steps_for(0, 500, c=0.5)[2].steps.sum() == pytest.approx(FULL_STEPS * 0.5)
