"""Where the adaptive features' weights start, and how fast each weight moves."""

import numpy as np

from onlinemt import features

# `benchmarks/priors.py` tunes these two. A profile starts from FAMILIAR, plus FOREIGN times the
# share of its text that the trained language model does not account for.
FAMILIAR = features.vector(
    {"own_language_model": 0.3, "own_phrase": 0.1, "pooled": 0.1, "new": -0.5, "term": 0.0}
)
FOREIGN = features.vector({"own_phrase": 0.2})

# A feature that varies less between a list's entries takes longer steps.
SCALES = np.full(features.COUNT, 0.1, np.float32)
SCALES[features.COPIED] = 0
