from zlib import crc32

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.arrays.hashing import ShortSums
from onlinemt.engines.reranking import RERANKING_FEATURES
from onlinemt.phrase_based.learning.priors import (
    DECODER_FEATURES,
    DenseFeatures,
    Feature,
    feature_keys,
)
from onlinemt.phrase_based.learning.weights import WeightChanges

names = st.lists(st.sampled_from("abcdefg"), min_size=1, unique=True)


@given(names, names)
def test_stored_values_keep_their_names_when_features_come_go_or_move(then, now):
    features = DenseFeatures(dict.fromkeys(now, Feature()))
    placed = features.in_columns(feature_keys(then), np.array([ord(name) for name in then]))
    assert placed.tolist() == [ord(name) * (name in then) for name in now]


def test_a_renamed_feature_keeps_its_values():
    features = DenseFeatures(dict.fromkeys("ab", Feature()), former_names={"x": "b"})
    assert features.in_columns(feature_keys("xa"), np.array([[1, 2]])).tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("features", "checksum"), [(DECODER_FEATURES, 2942054985), (RERANKING_FEATURES, 4180000274)]
)
def test_the_columns_of_stored_updates_stay_as_they_are(features, checksum):
    assert crc32(features.keys) == checksum, "Other columns need a new update format."


def test_changes_that_earlier_releases_stored_are_read_alike():
    keys, changes = np.array([-3, 2**40 + 5]), np.float32([0.5, -1]).tobytes()
    features = DenseFeatures({"a": Feature(), "b": Feature()})
    old = WeightChanges(keys.tobytes(), changes, feature_keys("ba"), np.float32([2, 1]).tobytes())
    new = WeightChanges(keys.astype("<u4").tobytes(), changes, b"", np.float16([1, 2]).tobytes())
    for each in old, new:
        weights = ShortSums()
        weights.add(*each.pairs)
        assert (weights[keys].tolist(), each.dense(features).tolist()) == ([0.5, -1], [1, 2])
