"""The decoder's dense features, and the weights that a `full` profile starts them from."""

from collections.abc import Iterable, Mapping

from onlinemt.phrase_based import features
from onlinemt.phrase_based.learning.dense import DenseFeatures, Feature
from onlinemt.profile.settings import Part

# A pair of `Feature.familiar` and `Feature.foreign` for each, as benchmarks/priors.py prints them.
TUNED = {
    "inverse_phrase": (0.0, 0.21),
    "inverse_lexical": (0.0, 0.1),
    "direct_phrase": (0.0, 0.23),
    "direct_lexical": (0.0, 0.02),
    "rarity": (0.0, -0.17),
    "dropped": (0.0, -0.03),
    "inserted": (0.0, 0.17),
    "before_monotone": (0.0, 0.38),
    "before_swapped": (0.0, -0.01),
    "before_apart": (0.0, 0.13),
    "after_monotone": (0.0, 0.34),
    "after_swapped": (0.0, 0.08),
    "after_apart": (0.0, 0.13),
    "phrases": (0.0, 0.02),
    "words": (0.0, 0.2),
    "distortion": (0.0, -0.06),
    "language_model": (0.0, 0.32),
    "adaptive_language_model": (0.32, 0.22),
    "adaptive_phrase": (0.13, 0.36),
    "pooled": (0.03, -0.02),
    "seen": (-0.24, -0.02),
    "seen_words": (0.21, 0.18),
    "new": (-0.19, -0.1),
    "new_words": (-0.16, -0.09),
    "repeated": (-0.16, 0.1),
    "latest": (-0.02, -0.02),
    "recent": (0.34, 0.1),
    "similar": (0.11, 0.07),
    "context": (0.1, 0.17),
    "passed_over": (-0.01, -0.04),
    "agreement": (0.1, 0.07),
    "rare_agreement": (0.12, 0.03),
    "topic": (0.32, -0.12),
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
