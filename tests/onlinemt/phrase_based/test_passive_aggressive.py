import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.phrase_based.learning.weights import passive_aggressive

seeds, cs = st.integers(0, 10**6), st.sampled_from([0.01, 0.3, 5.0])


def a_list(random):
    return random.integers(0, 3, (6, 5)).astype(float), random.normal(size=6), random.random(6) * 4


@given(seeds, cs)
def test_the_step_solves_its_optimisation_problem(seed, c):
    """It minimises half the squared change plus C times the loss that remains."""
    random = np.random.default_rng(seed)
    features, scores, qualities = a_list(random)
    shown, target = scores.argmax(), qualities.argmax()

    def objective(change):
        moved = scores + features @ change
        loss = qualities[target] - qualities[shown] - (moved[target] - moved[shown])
        return change @ change / 2 + c * max(0, loss)

    step = passive_aggressive(features, scores, qualities, shown, c)
    assert step.loss * c == pytest.approx(objective(np.zeros(5)))
    for other in random.normal(size=(200, 5)) * np.logspace(-4, 0, 200)[:, None]:
        assert objective(step.change) <= objective(step.change + other) + 1e-12


@given(seeds, cs, st.integers(1, 8))
def test_the_steps_are_never_longer_than_c(seed, c, constraints):
    features, scores, qualities = a_list(np.random.default_rng(seed))
    step = passive_aggressive(features, scores, qualities, scores.argmax(), c, constraints)
    longest = np.linalg.norm(features - features[qualities.argmax()], axis=1).max()
    assert step.size <= c + 1e-12
    assert np.linalg.norm(step.change) <= c * longest + 1e-12


def test_nothing_happens_without_a_loss_or_a_difference():
    qualities = np.array([1.0, 2.0])
    assert not passive_aggressive(np.eye(2), np.array([0.0, 1.0]), qualities, 1, 1).change.any()
    assert not passive_aggressive(np.ones((2, 2)), np.array([1.0, 0]), qualities, 0, 1).change.any()


def regret(stream, c):
    weights, lost = np.zeros(4), 0.0
    for features, qualities in stream:
        scores = features @ weights
        lost += qualities.max() - qualities[scores.argmax()]
        weights += passive_aggressive(features, scores, qualities, scores.argmax(), c).change
    return lost


def generated(seed, noise):
    """Scaled as the guarantees need: ‖Δf‖ ≤ 1, and qualities that are whole numbers.

    A step with a regret r then has a loss of at least r, and r² ≥ r. Without noise, `u` meets
    every constraint.
    """
    random = np.random.default_rng(seed)
    u, stream = random.normal(size=4) * 6, []
    while len(stream) < 300:
        features = random.normal(size=(4, 4))
        features /= 2 * np.linalg.norm(features, axis=1, keepdims=True)
        margins = (features @ u).max() - features @ u
        stream.append((features, -np.floor(margins) + noise * random.integers(0, 3, 4)))
    return u, stream


@given(seeds)
def test_a_separable_stream_loses_at_most_the_squared_norm(seed):
    u, stream = generated(seed, noise=0)
    # The pseudo-target is the first of equals, so only lists with one best entry are separable.
    stream = [(features, q) for features, q in stream if (q == q.max()).sum() == 1]
    assert regret(stream, c=np.inf) <= u @ u


@given(seeds, cs)
def test_any_stream_loses_at_most_the_bound_with_hinge_losses(seed, c):
    u, stream = generated(seed, noise=1)
    hinges = sum(
        (q.max() - q - (features[q.argmax()] - features) @ u).max() for features, q in stream
    )
    assert 0 < regret(stream, c) <= (1 + 1 / c) * (u @ u + c * hinges)
