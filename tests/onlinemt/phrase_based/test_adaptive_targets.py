import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.arrays.hashing import word_keys
from onlinemt.phrase_based.decoding.adaptive_targets import PREFIX, PREFIXES, score_target
from onlinemt.phrase_based.lm.adaptive import AdaptiveLanguageModel

phrases = st.lists(st.sampled_from(["la", "ley", "nueva", "bakiwu"]), min_size=1, max_size=4)


@settings(deadline=None)
@given(st.lists(phrases, min_size=1, max_size=10), st.lists(phrases, max_size=10))
def test_kept_prefixes_change_no_score(toy_model, post_edits, targets):
    lm, mixture, kept = toy_model.parts.lm, AdaptiveLanguageModel(), np.zeros(PREFIXES, PREFIX)
    for words in post_edits:
        mixture.add(word_keys(words), lm)
    for words in map(word_keys, targets):
        afresh = score_target(lm, mixture.mixture, words, np.zeros_like(kept))
        assert score_target(lm, mixture.mixture, words, kept) == afresh
