"""An engine's translation, cut into phrase pairs as the learner needs it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import pair_key
from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based.decoding.decoder import Phrase
from onlinemt.text.tokens import GLUE, SLOTS, Sentence, joined


class SegmentedCandidate(NamedTuple):
    phrases: list[Phrase]  # In the target's order. One that translates nothing spans 0 to 0.
    score: float  # The engine's, less that of its best.
    text: str = ""  # As it was written, until a phrase is replaced.
    replaced: int = 0

    @property
    def sentence(self) -> Sentence:
        return joined(phrase.target for phrase in self.phrases)

    def with_phrase(self, new: Phrase) -> "SegmentedCandidate | None":
        """With `new` in place of what translates its source, if that is one run of phrases."""
        inside = [k for k, old in enumerate(self.phrases) if _overlap(old, new)]
        if not inside:
            return None
        first, last = inside[0], inside[-1] + 1
        old = self.phrases[first:last]
        if any(p.start < p.end and not new.start <= p.start < p.end <= new.end for p in old):
            return None
        if slots_of(SegmentedCandidate(old, 0).sentence) != slots_of(new.target):
            return None
        phrases = [*self.phrases[:first], new, *self.phrases[last:]]
        return SegmentedCandidate(phrases, self.score, replaced=self.replaced + 1)


def _overlap(one: Phrase, other: Phrase) -> bool:
    return max(one.start, other.start) < min(one.end, other.end)


def slots_of(sentence: Sentence) -> list[str]:
    """Its tags, placeholders and numbers, which nothing may add or lose."""
    return sorted(form.strip(GLUE) for word, form in zip(*sentence, strict=True) if word in SLOTS)


def cut(source: Sentence, target: Sentence, links: Array) -> Iterator[Phrase]:
    """The shortest phrases: neighbours go together only where their partners overlap."""
    starts, ends = np.full(len(target.words), len(source.words)), np.zeros(len(target.words), int)
    np.minimum.at(starts, links[:, 1], links[:, 0])
    np.maximum.at(ends, links[:, 1], links[:, 0] + 1)
    runs: list[tuple[int, int, int, int]] = []
    for j, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        if runs and max(start, runs[-1][0]) < min(end, runs[-1][1]):
            runs[-1] = min(start, runs[-1][0]), max(end, runs[-1][1]), runs[-1][2], j + 1
        else:
            runs.append((min(start, end), end, j, j + 1))
    for start, end, low, high in runs:
        part = Sentence(target.words[low:high], target.forms[low:high])
        yield Phrase(start, end, pair_key(source.words[start:end], part.words), part)
