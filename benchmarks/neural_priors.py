"""Fits the weights that the neural learner's gate starts with, and prints them for features.py.

    python benchmarks/neural_priors.py CORPORA

It needs no search: the features come from forced passes over the development streams.
"""

import argparse
from pathlib import Path

import neural_texts
import numpy as np
from figures import table
from neural_runs import load_model
from neural_texts import NeuralStream

from onlinemt import Mode, Settings
from onlinemt.history import HistoryEntry
from onlinemt.kernels import Array
from onlinemt.learner import LearnerConfig
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.gate import Choices
from onlinemt.neural.learning.learner import NeuralLearner
from onlinemt.neural.learning.updates import NeuralUpdate

SEGMENTS = 400
NEWTON_STEPS = 12
RIDGE = 30.0


def collect(stream: NeuralStream) -> Choices:
    """Repeated sources are left out, for the translation memory answers those."""
    learner = NeuralLearner(LearnerConfig(load_model(stream.language), Mode.FULL, Settings()))
    choices = []
    for source, post_edit in {pair.source: pair.target for pair in stream.pairs[:SEGMENTS]}.items():
        studied = learner.study_sentences(entry := HistoryEntry(source, post_edit))
        learner.apply(entry, NeuralUpdate([each.example for each in studied]).to_bytes(), None)
        choices += [each.choices for each in studied]
    return Choices.joined(choices)


def fit(streams: list[Choices]) -> Array:
    weights = np.array([feature.prior for feature in f.FEATURES])
    for _ in range(NEWTON_STEPS):
        slope, curvature = map(sum, zip(*(s.derivatives(weights) for s in streams), strict=True))
        change = np.linalg.solve(curvature + RIDGE * np.eye(f.COUNT), slope - RIDGE * weights)
        change[f.GAP_CORRECTED] = 0
        weights += change / max(1, np.linalg.norm(change))
    return weights


def accuracy(choices: Choices, weights: Array) -> float:
    return float(100 * np.mean(choices.probabilities(weights).argmax(axis=1) == choices.chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    streams = neural_texts.development(parser.parse_args().corpora)
    found = {name: collect(stream) for name, stream in streams.items()}
    weights = fit(list(found.values()))
    table(["Feature", "Prior"], zip((each.name for each in f.FEATURES), weights, strict=True))
    rows = [
        [name, accuracy(own, 0 * weights), accuracy(own, weights)] for name, own in found.items()
    ]
    table(["Accuracy among the candidates, %", "Static", "With the priors"], rows)


if __name__ == "__main__":
    main()
