"""A training corpus, read and aligned."""

from collections.abc import Callable, Iterable, Sequence
from sys import intern
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, MAX_TRAINING_WORDS, InputError
from onlinemt.phrase_based.alignment.aligner import Aligner, align_corpus
from onlinemt.phrase_based.phrases.estimation import aligned_corpus, estimate_pairs
from onlinemt.text.corpus import Text
from onlinemt.text.tokens import Sentence, tokenize

SentencePair = tuple[Sentence, Sentence]
Progress = Callable[[str], None]


class Bitext(NamedTuple):
    source: Text
    target: Text
    aligner: Aligner
    links: Array
    pairs: Array  # The scored phrase pairs.


def read_pairs(pairs: Iterable[Sequence[str]]) -> list[SentencePair]:
    """Leaves out a pair with a side that is empty, or too long to be a segment."""
    usable = (p for p in pairs if all(0 < len(s.strip()) <= MAX_SEGMENT_CHARACTERS for s in p[:2]))
    return [(_compact(pair[0]), _compact(pair[1])) for pair in usable]


def _compact(text: str) -> Sentence:
    words, forms = tokenize(text)
    return Sentence(list(map(intern, words)), list(map(intern, forms)))


def is_alignable(pair: SentencePair) -> bool:
    return all(0 < len(side.words) <= MAX_TRAINING_WORDS for side in pair)


def align(pairs: list[SentencePair], target: Text, progress: Progress) -> Bitext:
    """Align those of `pairs` that are short enough. `target` holds the target sides of them all."""
    kept = np.array([is_alignable(pair) for pair in pairs], bool)
    if not kept.any():
        raise InputError(f"The corpus has no pair of 1 to {MAX_TRAINING_WORDS} words a side.")
    source, target = Text.of(side.words for side, _ in pairs).only(kept), target.only(kept)
    aligner, links = align_corpus(source, target, progress)
    progress("Extracting phrase pairs")
    scored = estimate_pairs(aligned_corpus(source, target, links), source, target)
    return Bitext(source, target, aligner, links, scored)
