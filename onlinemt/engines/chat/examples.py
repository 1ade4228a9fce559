"""Chooses the post-edits that a prompt shows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from math import log

from onlinemt.arrays.storable import Storable
from onlinemt.text.tokens import GLUE, Sentence

LATEST = 50  # Of an n-gram's occurrences, only so many are read, so an old profile is no slower.
# What an n-gram still counts for once an example has it. Halving is the usual choice in feature
# decay selection (Biçici and Yuret), and makes the examples cover different parts of the source.
DECAY = 0.5
OCCURRENCE_BYTES, NGRAM_BYTES = 8, 200  # Roughly what Python takes for each.


class ExampleIndex(Storable):
    """An inverted index from the words and word pairs of sources to positions in the history."""

    _occurrences: dict[str, list[int]]
    _retired: set[int]
    _size: int
    _total: int

    def __init__(self) -> None:
        self._occurrences, self._retired = {}, set()
        self._size = self._total = 0

    @property
    def nbytes(self) -> int:
        return NGRAM_BYTES * len(self._occurrences) + OCCURRENCE_BYTES * self._total

    def add(self, source: Sentence, is_usable: bool) -> None:
        for ngram in _ngrams(source) if is_usable else ():
            self._occurrences.setdefault(ngram, []).append(self._size)
            self._total += 1
        self._size += 1

    def retire(self, position: int) -> None:
        self._retired.add(position)

    def closest(self, source: Sentence) -> Iterator[int]:
        """The positions that best cover its rare n-grams, best first; of equals, the latest."""
        weights: dict[str, float] = {}
        shared: defaultdict[int, list[str]] = defaultdict(list)
        for ngram in _ngrams(source):
            if positions := self._occurrences.get(ngram):
                weights[ngram] = log(1 + self._size / len(positions))
                current = (each for each in reversed(positions) if each not in self._retired)
                for position in islice(current, LATEST):
                    shared[position].append(ngram)
        while shared:
            best = max(shared, key=lambda each: (sum(map(weights.__getitem__, shared[each])), each))
            yield best
            for ngram in shared.pop(best):
                weights[ngram] *= DECAY


def _ngrams(sentence: Sentence) -> list[str]:
    words = [word for word in sentence.words if word.strip(GLUE).isalnum()]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))
