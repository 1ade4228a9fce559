"""Fits the weights that the neural learner's gate starts with, and prints them for features.py.

    python benchmarks/neural_priors.py CORPORA

It needs no search: the features come from forced passes over the development streams. It also
fits them without each part in turn, and prints how often the next token is then predicted.
"""

import argparse
from pathlib import Path

import neural_texts
import numpy as np
from figures import table
from neural_runs import load_model
from neural_texts import NeuralStream

from onlinemt import Mode, Settings
from onlinemt.arrays.kernels import Array
from onlinemt.memory.history import HistoryEntry
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.datastore import NeuralUpdate
from onlinemt.neural.learning.gate import Choices
from onlinemt.neural.learning.learner import NeuralLearner
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Part

SEGMENTS = 400
NEWTON_STEPS = 12
TOLERANCE = 0.01
RIDGE = 30.0
ABLATIONS = {
    "Full": (),
    "Without the linear updates": (Part.LINEAR_UPDATES,),
    "Without the kernel updates": (Part.KERNEL_UPDATES,),
    "Without either": (Part.LINEAR_UPDATES, Part.KERNEL_UPDATES),
    "Without the neighbours": (Part.NEIGHBOURS,),
    "Without the n-grams": (Part.LANGUAGE_MODEL,),
}


def collect(stream: NeuralStream) -> Choices:
    """Repeated sources are left out, for the translation memory answers those."""
    learner = NeuralLearner(LearnerConfig(load_model(stream.language), Mode.FULL, Settings()))
    choices = []
    for source, post_edit in {pair.source: pair.target for pair in stream.pairs[:SEGMENTS]}.items():
        studied = learner.study_sentences(entry := HistoryEntry(source, post_edit))
        learner.apply(entry, NeuralUpdate([each.example for each in studied]).to_bytes())
        choices += [each.choices for each in studied]
    return Choices.joined(choices)


def fit(streams: list[Choices], without: tuple[Part, ...] = ()) -> Array:
    used = np.array([each.part not in without for each in f.FEATURES])
    weights = np.array([each.prior for each in f.FEATURES]) * used
    for _ in range(NEWTON_STEPS):
        slope, curvature = map(sum, zip(*(s.derivatives(weights) for s in streams), strict=True))
        precision = (curvature + RIDGE * np.eye(f.COUNT))[np.ix_(used, used)]
        change = np.linalg.solve(precision, (slope - RIDGE * weights)[used])
        weights[used] += change / max(1, np.linalg.norm(change))
        if np.linalg.norm(change) < TOLERANCE:
            break
    return weights


def accuracy(choices: Choices, weights: Array) -> float:
    return float(100 * np.mean(choices.probabilities(weights).argmax(axis=1) == choices.chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    streams = neural_texts.development(parser.parse_args().corpora)
    found = {name: collect(stream) for name, stream in streams.items()}
    fitted = {name: fit(list(found.values()), parts) for name, parts in ABLATIONS.items()}
    names = (each.name for each in f.FEATURES)
    table(["Feature", "Prior"], list(zip(names, fitted["Full"], strict=True)))
    rows = [
        [name, *(accuracy(choices, weights) for choices in found.values())]
        for name, weights in ({"Static": np.zeros(f.COUNT)} | fitted).items()
    ]
    table(["Next-token accuracy, %", *found], rows)


if __name__ == "__main__":
    main()
