"""The decoder's dense features, and the weights that a `full` profile starts them from."""

from collections.abc import Iterable, Mapping

from onlinemt.phrase_based import features
from onlinemt.phrase_based.learning.dense import DenseFeatures, Feature
from onlinemt.settings import Part

# A pair of `Feature.familiar` and `Feature.foreign` for each, as benchmarks/priors.py prints them.
TUNED = {
    "inverse_phrase": (0.0, 0.19),
    "inverse_lexical": (0.0, 0.09),
    "direct_phrase": (0.0, 0.3),
    "direct_lexical": (0.0, 0.04),
    "rarity": (0.0, -0.2),
    "dropped": (0.0, 0.06),
    "inserted": (0.0, 0.29),
    "before_monotone": (0.0, 0.27),
    "before_swapped": (0.0, -0.02),
    "before_apart": (0.0, 0.21),
    "after_monotone": (0.0, 0.26),
    "after_swapped": (0.0, 0.1),
    "after_apart": (0.0, 0.13),
    "phrases": (0.0, 0.04),
    "words": (0.0, 0.22),
    "distortion": (0.0, -0.06),
    "language_model": (0.0, 0.35),
    "adaptive_language_model": (0.26, 0.31),
    "adaptive_phrase": (0.15, 0.24),
    "pooled": (0.1, -0.01),
    "seen": (-0.15, 0.01),
    "seen_words": (0.11, 0.16),
    "new": (-0.15, -0.06),
    "new_words": (-0.26, -0.05),
    "repeated": (-0.15, 0.03),
    "latest": (0.02, 0.13),
    "recent": (0.3, 0.08),
    "similar": (0.12, 0.11),
    "context": (0.17, 0.08),
    "passed_over": (0.09, -0.02),
    "agreement": (0.16, 0.08),
    "rare_agreement": (0.11, 0.04),
    "topic": (0.37, -0.01),
}
UNTUNED = {
    "copied": Feature(rate=0),  # Copying must stay the last resort.
}


def with_priors(
    names: Iterable[str], tuned: Mapping[str, tuple[float, float]], part: Part | None = None
) -> dict[str, Feature]:
    return {name: UNTUNED.get(name) or Feature(*tuned[name], part=part) for name in names}


DECODER_FEATURES = DenseFeatures(
    with_priors(features.NAMES[: features.STATIC], TUNED)
    | with_priors(["adaptive_language_model"], TUNED, Part.LANGUAGE_MODEL)
    | with_priors(features.NAMES[features.ADAPTIVE_PHRASE :], TUNED, Part.PHRASE_FEATURES)
)
