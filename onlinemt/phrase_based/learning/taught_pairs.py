"""Finds the post-edit from which each phrase pair of a translation was learned."""

from collections.abc import Iterator

import numpy as np

from onlinemt.arrays.hashing import word_keys
from onlinemt.phrase_based.decoding.adaptive_options import TRANSLATIONS_PER_PLACE, first_segment
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.phrases.bitext_index import IndexedBitext
from onlinemt.phrase_based.phrases.extraction import OCCURRENCE
from onlinemt.profile.learner import TaughtPair
from onlinemt.text.tokens import Sentence, detokenize, plain

PLACES = 1024  # Of a source phrase, at most this many of the latest occurrences are read.


def taught_pairs(
    bitext: IndexedBitext,
    candidates: Candidates,
    source: Sentence,
    shown: Sentence,
    baseline: Sentence,
    size: int,
) -> Iterator[TaughtPair]:
    """The shown entry's pairs that the baseline lacks and the first `size` segments have."""
    scratch = np.zeros(PLACES, np.int32), np.zeros(TRANSLATIONS_PER_PLACE, OCCURRENCE)
    sources, targets, usual = map(_plain_words, (source, shown, baseline))
    first, last = candidates.starts[candidates.shown : candidates.shown + 2]
    for number in dict.fromkeys(candidates.paths[first:last].tolist()):
        target = candidates.targets[number]
        if _span_of(target, usual):
            continue
        here, there = _span_of(candidates.sources[number], sources), _span_of(target, targets)
        if here and there:
            words, key = word_keys(source.words[here]), candidates.keys[number]
            if (position := first_segment(bitext, words, key, size, *scratch)) >= 0:
                texts = detokenize(source.forms[here]), detokenize(shown.forms[there])
                yield TaughtPair(*texts, position)


def _plain_words(sentence: Sentence) -> list[str]:
    return [plain([form]) for form in sentence.forms]


def _span_of(phrase: str, words: list[str]) -> slice | None:
    wanted = phrase.split()
    spans = (slice(start, start + len(wanted)) for start in range(len(words)))
    return next((span for span in spans if words[span] == wanted), None)
