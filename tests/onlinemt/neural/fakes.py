"""A model small enough to search by brute force."""

import numpy as np

from onlinemt.neural.network import Description, Output
from onlinemt.neural.vocabulary import Vocabulary

PIECES = ["<pad>", "</s>", "<unk>", "a", "b", "c"]
DESCRIPTION = Description(
    revision=None,
    is_quantized=True,
    width=len(PIECES),
    outputs=len(PIECES),
    positions=5,
    before_source=[],
    after_source=[1],
    before_target=[0],
    end=1,
    unknown=2,
    special=[0, 1, 2],
    language_tokens={},
    source_language="",
    target_language="",
    task_prefixes={},
)


class Letters:
    join = "".join
    piece = PIECES.__getitem__

    def split(self, text):
        return [(PIECES.index(letter) if letter in PIECES else None, letter) for letter in text]


def vocabulary():
    return Vocabulary(Letters(), DESCRIPTION)


def logits_after(tokens):
    return np.random.default_rng(tokens).normal(0, 2, len(PIECES)).astype(np.float32)


class RandomNetwork:
    """Its output is a random function of the source and the inputs so far."""

    is_batch_invariant = True
    rows_computed = 0

    def start(self, sources):
        return RandomDecoding(self, sources)


class RandomDecoding:
    def __init__(self, network, sources):
        self._network, self._rows = network, list(sources)

    def step(self, parents, tokens):
        self._rows = [(*self._rows[p], t) for p, t in zip(parents, tokens, strict=True)]
        self._network.rows_computed += len(tokens)
        logits = np.array([logits_after(row) for row in self._rows])
        return Output(logits.copy(), logits)
