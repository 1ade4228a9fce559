"""The published experiment's oracular table: aligned on the training and the test text together.

It has seen every post-edit in advance, so it serves as a yardstick in experiments and nowhere else.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from onlinemt.arrays.hashing import mixed, table_of
from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.decoding.inputs import SCORED
from onlinemt.phrase_based.training.pipeline import Progress, align, is_alignable, read_pairs
from onlinemt.text.tokens import Sentence


class Oracle:
    """The alignments and phrase scores of the test text, as training on it would give them."""

    def __init__(
        self,
        training: Iterable[Sequence[str]],
        test: Iterable[Sequence[str]],
        progress: Progress = lambda stage: None,
    ) -> None:
        played = [pair for pair in read_pairs(test) if is_alignable(pair)]
        corpus = played + read_pairs(training)
        source, target, _, links, pairs = align(
            corpus, Text.of(t.words for _, t in corpus), progress
        )
        sentences = np.searchsorted(source.starts, links[:, 0], side="right") - 1
        local = links - np.column_stack([source.starts[sentences], target.starts[sentences]])
        parts = np.split(local, np.searchsorted(sentences, np.arange(1, len(played) + 1)))
        self._links = {
            _pair_key(*pair): part.copy() for pair, part in zip(played, parts, strict=False)
        }
        # Pairs are numbered by first appearance, and the test text comes first.
        pairs = pairs[pairs["source_start"] < source.starts[len(played)]]
        scored = np.zeros(len(pairs), SCORED)
        scored["key"], scored["scores"] = (
            mixed(pairs["source_key"], pairs["target_key"]),
            pairs["scores"],
        )
        self.scores = table_of(scored)

    def links(self, source: Sentence, target: Sentence) -> Array:
        return self._links.get(_pair_key(source, target), np.empty((0, 2), np.int64))


def _pair_key(source: Sentence, target: Sentence) -> tuple[str, str]:
    return " ".join(source.words), " ".join(target.words)
