import numpy as np
import pytest

from onlinemt.neural.learning.vectors import key_matrix, pack_keys, unpack_keys


def unit_vectors(seed, count, width):
    vectors = np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_two_bits_keep_a_keys_direction():
    vectors = unit_vectors(0, 50, 512)
    packed = pack_keys(vectors)
    assert len(packed) == 50 * 128
    assert (unpack_keys(packed, 512) * vectors).sum(axis=1).min() > 0.9


@pytest.mark.parametrize(("count", "width"), [(0, 8), (1, 4), (64, 48), (131, 512)])
def test_the_key_matrix_gives_the_cosines(count, width):
    packed, queries = pack_keys(unit_vectors(1, count, width)), unit_vectors(2, 5, width)
    expected = queries @ unpack_keys(packed, width).T
    assert key_matrix(packed, width)(queries) == pytest.approx(expected, abs=0.01)
