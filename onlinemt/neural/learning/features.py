"""The features of a candidate for the next token, with their weights in a new profile."""

from typing import NamedTuple

from onlinemt.profile.settings import Part


class TokenFeature(NamedTuple):
    name: str
    prior: float  # Fitted to development text by benchmarks/neural_priors.py.
    part: Part | None  # The part of `full` without which the feature is unused.


# The gap is how far the model's logit for the candidate is below its best. A feature that is
# multiplied by it overrules the model in proportion, as interpolating two distributions would.
FEATURES = (
    TokenFeature("gap", 0.59, None),
    TokenFeature("linear score", 0.47, Part.LINEAR_UPDATES),
    TokenFeature("kernel score", 0.79, Part.KERNEL_UPDATES),
    TokenFeature("wide kernel score", -0.13, Part.KERNEL_UPDATES),
    TokenFeature("nearest key", 1.03, Part.NEIGHBOURS),
    TokenFeature("vote", 0.71, Part.NEIGHBOURS),
    TokenFeature("recent key", 0.33, Part.NEIGHBOURS),
    TokenFeature("key of a close match", 1.12, Part.NEIGHBOURS),
    TokenFeature("gap × nearest key", 0.13, Part.NEIGHBOURS),
    TokenFeature("gap that was closed before", 2.87, Part.NEIGHBOURS),
    TokenFeature("n-gram of a close match", 1.0, Part.LANGUAGE_MODEL),
    TokenFeature("gap × n-gram length", -0.14, Part.LANGUAGE_MODEL),
    TokenFeature("gap × trigram frequency", 0.89, Part.LANGUAGE_MODEL),
)
COUNT = len(FEATURES)
(
    GAP,
    LINEAR,
    KERNEL,
    WIDE_KERNEL,
    NEAREST,
    VOTE,
    RECENT,
    CLOSE_KEY,
    GAP_NEAREST,
    EARLIER_GAP,
    CLOSE_NGRAM,
    GAP_LENGTH,
    GAP_FREQUENCY,
) = range(COUNT)
