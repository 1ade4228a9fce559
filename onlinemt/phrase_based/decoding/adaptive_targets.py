"""Scores a target phrase with a profile's language model, out of context.

Many options of a sentence begin with the same words, so each prefix is scored once and cached.
"""

import numpy as np

from onlinemt.arrays.hashing import SEED, mix
from onlinemt.arrays.kernels import Array, Records, inlined, record
from onlinemt.phrase_based.lm.adaptive import Mixture, advance_mixture, recent_share
from onlinemt.phrase_based.lm.ngrams import ROOT, LanguageModel, advance

TOPICAL = 0.2  # The share of words that are taken to follow the latest post-edits.
PREFIXES = 4096  # A prefix takes the place of an earlier one with the same remainder.
PREFIX = record(
    key=np.int64, adaptive_state=np.int64, state=np.int32, gain=np.float32, topic=np.float32
)


@inlined
def forget_prefixes(prefixes: Records) -> None:
    for prefix in prefixes:
        prefix.key = 0


@inlined
def score_target(
    lm: LanguageModel, mixture: Mixture, words: Array, prefixes: Records
) -> tuple[float, float]:
    """Return what the mixture adds to the words' log probability, and their `TOPIC` feature."""
    key, state, adaptive_state, gain, topic = SEED, ROOT, ROOT, 0.0, 0.0
    for word in words:
        key = mix(key, word)
        prefix = prefixes[(key >> 1) % PREFIXES]
        if prefix.key != key:
            log_p, prefix.state = advance(lm, state, word)
            added, prefix.adaptive_state = advance_mixture(mixture, adaptive_state, word, log_p)
            prefix.key, prefix.gain = key, gain + added
            prefix.topic = topic + _topic(lm, mixture, word)
        state, adaptive_state = prefix.state, prefix.adaptive_state
        gain, topic = prefix.gain, prefix.topic
    return gain, topic


@inlined
def _topic(lm: LanguageModel, mixture: Mixture, word: int) -> float:
    ratio = recent_share(mixture, word)
    if not ratio:
        return 0.0
    ratio *= np.exp(np.float32(min(-advance(lm, ROOT, word)[0], 15.0)))
    return np.log(np.float32(1 + TOPICAL * ratio))
