import numpy as np
import pytest

from onlinemt.scoring.significance import jackknife


def mean(total):
    return total[1] / total[0]


@pytest.mark.parametrize("documents", [5, 20])
def test_it_covers_the_truth_where_whole_documents_gain_or_lose(documents):
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        groups = np.repeat(np.arange(documents), random.integers(5, 100, documents))
        gains = random.normal(3, 4, documents)[groups] + random.normal(0, 8, len(groups))
        found = jackknife(np.column_stack([np.ones(len(gains)), gains]), groups, mean)
        covered.append(abs(found.value - 3) <= found.margin)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_too_few_groups_give_no_interval():
    found = jackknife(np.array([[1, 2.0], [1, 4.0]]), np.array([0, 1]), mean)
    assert (found.value, found.margin) == (3, None)
