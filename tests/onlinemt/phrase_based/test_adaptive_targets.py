import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.arrays.hashing import word_keys
from onlinemt.phrase_based.decoding.adaptive_targets import PREFIX, PREFIXES, score_target
from onlinemt.phrase_based.indexed_text import Sentences, TextIndex
from onlinemt.phrase_based.lm.adaptive import AdaptiveLanguageModel
from onlinemt.text.tokens import Sentence

phrases = st.lists(st.sampled_from(["la", "ley", "nueva", "bakiwu"]), min_size=1, max_size=4)


@settings(deadline=None)
@given(st.lists(phrases, min_size=1, max_size=10), st.lists(phrases, max_size=10))
def test_kept_prefixes_change_no_score(toy_model, post_edits, targets):
    lm, text, kept = toy_model.parts.lm, TextIndex(), np.zeros(PREFIXES, PREFIX)
    text.add(Sentences.of([Sentence(words, words) for words in post_edits]))
    mixture = AdaptiveLanguageModel(text)
    mixture.learn(0, lm)
    for words in map(word_keys, targets):
        afresh = score_target(lm, mixture.mixture, words, np.zeros_like(kept))
        assert score_target(lm, mixture.mixture, words, kept) == afresh
