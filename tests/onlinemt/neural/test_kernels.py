import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.neural.int8.linear import Linear
from onlinemt.neural.mathematics import largest, log_sum_exp, maximum

DIGEST = """
import numpy as np, xxhash
from onlinemt.neural.int8.operations import Visible, attend, normalize
from onlinemt.neural.int8.linear import Linear
from onlinemt.neural.mathematics import log_sum_exp
x, matrix = np.split(np.random.default_rng(0).standard_normal((289, 140), np.float32), [9])
x = normalize(x, matrix[0], matrix[1], 1e-6, True)
visible = Visible(np.tile(np.arange(9), (9, 1)), np.arange(9) + 1, np.arange(9))
x = attend(x / 99, Linear.of(matrix)(x), visible, matrix[:2])
print(xxhash.xxh3_64_hexdigest(x.tobytes()), log_sum_exp(x.ravel()))
"""


@given(st.integers(1, 30), st.integers(1, 70), st.integers(1, 200), st.integers(1, 4))
def test_the_product_of_whole_numbers_is_exact_at_any_size(rows, inputs, outputs, threads):
    chance = np.random.default_rng(0)
    x, matrix = (chance.integers(-127, 128, (size, inputs)) for size in (rows, outputs))
    x[:, 0], matrix[:, -1] = 127, -127  # Makes every scale 1.
    bias = np.arange(outputs)
    linear = Linear.of(matrix, bias)._replace(threads=threads)
    assert (linear(x.astype(np.float32)) == x @ matrix.T + bias).all()
    assert (linear.rows(bias)[:, :inputs] == matrix).all()


def test_rows_of_zeros_give_zeros():
    assert not Linear.of(np.zeros((3, 5)))(np.zeros((2, 5), np.float32)).any()


@given(st.lists(st.floats(-500, 500, width=32) | st.just(-np.inf), max_size=99))
def test_the_maximum_and_the_log_of_summed_exponentials(values):
    values = np.array([*values, -3], np.float32)
    assert maximum(values) == values.max()
    assert log_sum_exp(values) == pytest.approx(np.logaddexp.reduce(values, dtype=float), abs=1e-4)


@given(st.integers(0, 500), st.integers(1, 20), st.integers(-60, 60))
def test_the_largest_values_are_those_that_sorting_finds(size, count, floor):
    values = np.random.default_rng(size).integers(-50, 50, size).astype(np.float32)
    expected = [k for k in np.argsort(-values, kind="stable")[:count] if values[k] > floor]
    places, found = largest(values, count, float(floor))
    assert (places.tolist(), found.tolist()) == (expected, values[expected].tolist())


@pytest.mark.integration
def test_a_cpu_without_wide_vectors_gives_the_same_bits(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    own, other = (
        subprocess.check_output([sys.executable, "-c", DIGEST], env=os.environ | settings)
        for settings in ({}, plain)
    )
    assert own == other
