import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.phrase_based.learning.priors import DenseFeatures, Feature, feature_keys

names = st.lists(st.sampled_from("abcdefg"), min_size=1, unique=True)


@given(names, names)
def test_stored_values_keep_their_names_when_features_come_go_or_move(then, now):
    features = DenseFeatures(dict.fromkeys(now, Feature()))
    placed = features.in_columns(feature_keys(then), np.array([ord(name) for name in then]))
    assert placed.tolist() == [ord(name) * (name in then) for name in now]


def test_a_renamed_feature_keeps_its_values():
    features = DenseFeatures(dict.fromkeys("ab", Feature()), former_names={"x": "b"})
    assert features.in_columns(feature_keys("xa"), np.array([[1, 2]])).tolist() == [[2, 1]]
