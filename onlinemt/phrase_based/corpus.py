"""One language's half of a training corpus, as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from onlinemt.arrays.hashing import word_keys
from onlinemt.arrays.kernels import Array


@dataclass(frozen=True)
class Text:
    """Tokenised sentences, with each word as its place in a vocabulary."""

    vocabulary: list[str]
    ids: Array  # Every sentence's words, end to end, as places in the vocabulary.
    starts: Array  # Where each sentence starts in `ids`, and where the last one ends.

    @classmethod
    def of(cls, sentences: Iterable[list[str]]) -> "Text":
        sentences = list(sentences)
        vocabulary = list(dict.fromkeys(chain.from_iterable(sentences)))
        places = {word: place for place, word in enumerate(vocabulary)}
        ids = np.fromiter(map(places.__getitem__, chain.from_iterable(sentences)), np.int32)
        return cls(vocabulary, ids, np.cumsum([0, *map(len, sentences)]))

    @cached_property
    def keys(self) -> Array:
        """The key of each word in the vocabulary."""
        return word_keys(self.vocabulary)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def only(self, kept: Array) -> "Text":
        """Return the sentences for which `kept` is true, in the same vocabulary."""
        lengths = np.diff(self.starts)
        starts = np.concatenate([[0], np.cumsum(lengths[kept])])
        return Text(self.vocabulary, self.ids[np.repeat(kept, lengths)], starts)
