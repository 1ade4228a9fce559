import numpy as np
import pytest

from onlinemt import Mode, Model, Settings
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.gate import LONGEST_CHANGE, Choices, Gate
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Part


def gate_without(*parts):
    return Gate(LearnerConfig(Model, Mode.FULL, Settings(without=frozenset(parts))))


def choices_by(weights, seed):
    """Those of a translator who follows a log-linear model with these weights."""
    random = np.random.default_rng(seed)
    logits, features = random.normal(size=(40, 6)), random.normal(size=(40, 6, f.COUNT))
    noisy = logits + features @ weights + random.gumbel(size=logits.shape)
    return Choices(logits, features.astype(np.float32), noisy.argmax(axis=1))


def test_it_finds_the_weights_that_the_post_edits_follow():
    gate, wanted = gate_without(), np.linspace(-0.5, 0.5, f.COUNT)
    for seed in range(200):
        gate.apply(gate.study(choices_by(wanted, seed)))
    assert gate.weights[:-1] == pytest.approx(wanted[:-1], abs=0.15)


def test_one_post_edit_moves_it_only_so_far():
    gate = gate_without()
    before = gate.weights
    gate.apply(gate.study(choices_by(-100 * before, 0)))
    assert np.linalg.norm(gate.weights - before) == pytest.approx(LONGEST_CHANGE)


def test_the_weights_of_a_part_that_is_left_out_stay_zero():
    gate = gate_without(Part.NEIGHBOURS)
    gate.apply(gate.study(choices_by(np.ones(f.COUNT), 0)))
    assert (gate.weights == 0).tolist() == [each.part is Part.NEIGHBOURS for each in f.FEATURES]


def test_the_slope_is_that_of_the_log_likelihood():
    choices, weights = choices_by(np.ones(f.COUNT), 0), np.full(f.COUNT, 0.1)

    def likelihood(at):
        return np.log(choices.probabilities(at)[np.arange(40), choices.chosen]).sum()

    steps = 0.01 * np.eye(f.COUNT)
    expected = [(likelihood(weights + step) - likelihood(weights - step)) / 0.02 for step in steps]
    assert choices.derivatives(weights)[0] == pytest.approx(expected, abs=0.05)
