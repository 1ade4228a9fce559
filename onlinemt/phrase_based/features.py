"""The dense features of a translation. Its score is their weighted sum, plus its pairs' weights."""

import numpy as np

from onlinemt.arrays.kernels import Array

# Stored with each phrase pair:
INVERSE_PHRASE = 0  # log p(source | target)
INVERSE_LEXICAL = 1
DIRECT_PHRASE = 2  # log p(target | source)
DIRECT_LEXICAL = 3
RARITY = 4  # One over the pair's count.
DROPPED = 5  # Source words without a partner.
INSERTED = 6  # Target words without one.
BEFORE = 7  # Three log probabilities of the orientation to the phrase before...
AFTER = 10  # ...and three to the phrase after.
STORED = 13

# Counted by the search:
PHRASES = 13
WORDS = 14
COPIED = 15  # Source words passed through for want of a translation.
DISTORTION = 16
LANGUAGE_MODEL = 17
STATIC = 18

# Adaptive: from a profile's post-edits, and zero while it has none:
ADAPTIVE_LANGUAGE_MODEL = 18  # What mixing in its n-grams adds to the log probability.
ADAPTIVE_PHRASE = 19  # What mixing in its counts adds to log p(target | source).
POOLED = 20  # The same, with recent counts set against the training corpus's.
SEEN = 21  # The pair occurs in them.
SEEN_WORDS = 22  # The source words of such a pair.
NEW = 23  # It does, and the model lacks it.
NEW_WORDS = 24
REPEATED = 25  # The logarithm of how often it occurs.
LATEST = 26  # Its source words, if that is how they were last translated.
RECENT = 27  # Its source words, decaying with the segments since.
SIMILAR = 28  # Its source words, scaled by how closely that segment matches this one.
CONTEXT = 29  # How many of its two neighbours it had there too.
PASSED_OVER = 30  # The source occurs in them, but never with this target.
AGREEMENT = 31  # For each source word, how often of late it was translated by one of these words.
RARE_AGREEMENT = 32  # The same, counting less the more often training met the word.
TOPIC = 33  # How much more frequent the target words have been of late than in training.
COUNT = 34

NAMES = (
    *("inverse_phrase", "inverse_lexical", "direct_phrase", "direct_lexical"),
    *("rarity", "dropped", "inserted"),
    *(f"{side}_{how}" for side in ("before", "after") for how in ("monotone", "swapped", "apart")),
    *("phrases", "words", "copied", "distortion", "language_model"),
    *("adaptive_language_model", "adaptive_phrase", "pooled"),
    *("seen", "seen_words", "new", "new_words"),
    *("repeated", "latest", "recent", "similar", "context", "passed_over"),
    *("agreement", "rare_agreement", "topic"),
)


def vector(weights: dict[str, float]) -> Array:
    """Put named weights in the features' order, with zero for a missing one."""
    return np.array([weights.get(name, 0.0) for name in NAMES], np.float32)


def named(weights: Array) -> dict[str, float]:
    return dict(zip(NAMES, map(float, weights), strict=False))


def normalised(weights: Array) -> Array:
    """Scale weights so that those of the language and translation models sum to one.

    A score is then a weighted mean of log probabilities, so one step size suits any model.
    """
    total = np.abs(weights[[LANGUAGE_MODEL, *range(RARITY)]]).sum()
    return weights / total if total else weights


UNTUNED = vector(
    {"inverse_phrase": 0.24, "inverse_lexical": 0.13, "direct_phrase": 0.2, "direct_lexical": 0.09}
    | {"rarity": -0.2, "dropped": 0.0, "inserted": 0.1}
    | dict.fromkeys(NAMES[BEFORE:STORED], 0.2)
    | {"phrases": 0.2, "words": 0.7, "copied": -10.0, "distortion": -0.1, "language_model": 0.34}
)
