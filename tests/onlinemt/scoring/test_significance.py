import numpy as np
import pytest

from onlinemt.scoring.significance import Sampling, jackknife, t_tails
from onlinemt.scoring.verdict import judge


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


def edits(random, documents, saving, repeats):
    """Draw `evidence` and its groups. Documents differ in length, difficulty and saving."""
    document = np.repeat(np.arange(documents), random.integers(10, 60, documents))
    needed = random.gamma(4, 1.5, documents)[document] * random.gamma(2, 0.5, len(document))
    sides = [random.lognormal(0, 0.15, documents)[document] * share for share in (1, 1 - saving)]
    before, after = (random.poisson(needed * side) for side in sides)
    rows = np.column_stack(
        [np.ones(len(document)), before, after, 1 + before, 1 + after, before - after, 0 * after]
    )
    sources, names = np.arange(len(rows)), [document + documents * n for n in range(repeats)]
    groups = Sampling.of(np.tile(sources, repeats), np.concatenate(names)).groups
    return np.tile(rows, (repeats, 1)), groups


@pytest.mark.parametrize(("documents", "repeats"), [(6, 1), (12, 3)])
@pytest.mark.parametrize("saving", [0, 0.2])
def test_false_alarms_and_misses_of_the_true_saving_are_one_in_twenty(documents, repeats, saving):
    random = np.random.default_rng(0)
    found = [judge(*edits(random, documents, saving, repeats)).saving for _ in range(1000)]
    assert 0.93 <= np.mean([abs(each.value - saving) <= each.margin for each in found]) <= 0.98
    assert all((each.p_value < 0.05) == (abs(each.value) > each.margin) for each in found)


def test_harm_is_significant_too():
    verdict = judge(*edits(np.random.default_rng(0), 20, -0.5, 1))
    assert (verdict.p_value < 0.05, verdict.is_harmful) == (True, True)


@pytest.mark.parametrize(
    ("t", "degrees", "p"), [(4.604, 4, 0.01), (2.015, 5, 0.1), (3.646, 30, 0.001)]
)
def test_p_values_are_those_of_students_table(t, degrees, p):
    assert t_tails(-2 * t, 2, degrees) == pytest.approx(p, rel=0.002)


def test_too_few_groups_give_no_interval():
    found = jackknife(np.array([[1, 2.0], [1, 4.0]]), np.array([0, 1]), mean)
    assert (found.value, found.margin) == (3, None)
