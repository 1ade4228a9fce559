"""A list of translations that share their phrases."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from onlinemt.arrays.kernels import Array
from onlinemt.text.tokens import SLOTS, Sentence, joined

SLOT_WORDS = frozenset(SLOTS)


class Phrase(NamedTuple):
    """A phrase pair in use. Its slots are filled, and its other words are not cased yet."""

    start: int
    end: int
    key: int
    target: Sentence


def fill_slots(words: list[str], source: Sentence, start: int, end: int) -> Sentence:
    """A pair's sides hold the same slots in the same order."""
    if SLOT_WORDS.isdisjoint(words):
        return Sentence(words, words)
    fillings = (source.forms[i] for i in range(start, end) if source.words[i] in SLOTS)
    return Sentence(words, [next(fillings, word) if word in SLOTS else word for word in words])


@dataclass(frozen=True, slots=True)
class NBest:
    """Distinct translations of one source, the best first."""

    source: Sentence
    phrases: list[Phrase]
    paths: Array  # Every translation's phrases, end to end.
    starts: Array
    features: Array  # A row for each translation.
    scores: Array

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rank: int) -> Sentence:
        path = self.paths[self.starts[rank] : self.starts[rank + 1]]
        return joined(self.phrases[number].target for number in path.tolist())

    def __iter__(self) -> Iterator[Sentence]:
        targets = [phrase.target for phrase in self.phrases]
        paths = list(map(targets.__getitem__, self.paths.tolist()))
        return (joined(paths[start:end]) for start, end in pairwise(self.starts.tolist()))
