"""The dense features that an engine's candidates are reranked by."""

import numpy as np

from onlinemt.phrase_based import features as decoder
from onlinemt.phrase_based.learning.priors import DenseFeatures, with_priors
from onlinemt.profile.settings import Part

# Sums over a candidate's phrase pairs, of what the profile's post-edits say about each.
PAIR_FEATURES = [name for name in decoder.NAMES[decoder.ADAPTIVE_PHRASE :] if name != "new"]

# A pair of `Feature.familiar` and `Feature.foreign` for each, as benchmarks/priors.py prints them.
TUNED = {
    "engine_score": (0.0, 0.64),
    "words": (0.0, 0.27),
    "language_model": (0.0, 0.29),
    "adaptive_language_model": (0.2, 0.21),
    "adaptive_phrase": (-0.09, 0.05),
    "pooled": (-0.26, -0.05),
    "seen": (0.01, -0.2),
    "seen_words": (0.25, -0.11),
    "substitutions": (0.1, 0.03),
    "new_words": (0.21, 0.05),
    "repeated": (-0.02, -0.12),
    "latest": (0.05, -0.14),
    "recent": (0.28, 0.16),
    "similar": (-0.01, 0.0),
    "context": (0.09, -0.01),
    "passed_over": (-0.16, 0.21),
    "agreement": (0.54, 0.2),
    "rare_agreement": (0.41, 0.17),
    "topic": (0.03, -0.31),
}

# `substitutions` counts the profile's pairs that were put in place of the engine's words.
RERANKING_FEATURES = DenseFeatures(
    with_priors(["engine_score", "words", "language_model"], TUNED)
    | with_priors(["adaptive_language_model"], TUNED, Part.LANGUAGE_MODEL)
    | with_priors(["substitutions", *PAIR_FEATURES], TUNED, Part.PHRASE_FEATURES),
    former_names={"direct_phrase": "engine_score", "new": "substitutions"},  # In version 1.
)
# The baseline is the engine's own ranking.
BASELINE_WEIGHTS = np.array([name == "engine_score" for name in RERANKING_FEATURES.names], "f4")
