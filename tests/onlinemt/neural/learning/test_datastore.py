import numpy as np
import pytest

from onlinemt.neural.learning.datastore import MOST_KEYS, RECENT, VALUE, Datastore, Example

KEYS = 64


def datastore_of(sources):
    datastore = Datastore()
    for number, source in enumerate(sources):
        datastore.add(Example.of(np.array(source), np.array([number]), np.zeros(KEYS, VALUE), b""))
    return datastore


def numbers(retrieved):
    return [int(example.target[0]) for example in retrieved.examples]


def test_a_large_one_gives_the_latest_and_those_with_a_rare_word():
    common = np.random.default_rng(0).integers(20, size=(1000, 10)).tolist()
    found = numbers(datastore_of([[999, 30, 31], *common]).retrieve([1, 2, 3, 999]))
    assert len(found) == MOST_KEYS // KEYS
    assert found[0] == 0
    assert found[-RECENT:] == list(range(1001 - RECENT, 1001))


def test_similarity_goes_from_nothing_shared_to_the_same_source():
    retrieved = datastore_of([[7, 8], [1, 2, 9], [1, 2, 3]]).retrieve([1, 2, 3])
    none, some, same = retrieved.similarities
    assert none == 0 < some < same == pytest.approx(1)
    assert retrieved.ages.tolist() == [2, 1, 0]


def test_a_retired_example_is_not_retrieved():
    datastore = datastore_of([[1, 2], [1, 3]])
    datastore.retire(1)
    assert numbers(datastore.retrieve([1, 3])) == [0]
