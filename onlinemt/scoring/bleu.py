"""BLEU, BLEUMIX and edit distance of a translation against its reference, by sacrebleu."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from statistics import fmean

import msgspec
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.helpers import extract_all_word_ngrams

from onlinemt.languages import bleu_tokenizer

ORDER = 4  # BLEU's longest n-gram.


class Score(msgspec.Struct, frozen=True):
    """One translation against one reference. All but `bleumix` add up over segments."""

    bleumix: float
    statistics: tuple[int, ...]  # Both lengths, then matches and totals by n-gram order.
    edits: int  # Words inserted, deleted or replaced.

    @property
    def reference_words(self) -> int:
        return self.statistics[1]


@cache
def bleu_metric(language: str = "") -> BLEU:
    return BLEU(lowercase=True, tokenize=bleu_tokenizer(language))


def bleu_words(text: str, language: str = "") -> list[str]:
    """The words that BLEU sees in `text`."""
    return bleu_metric(language).tokenizer(text.lower().rstrip()).split()


@lru_cache(4)  # A post-edit is scored twice, and a suggestion often equals its baseline.
def _words_and_ngrams(text: str, language: str) -> tuple[list[str], Counter[tuple[str, ...]]]:
    words = bleu_words(text, language)
    return words, extract_all_word_ngrams(" ".join(words), 1, ORDER)[0]


def score(translation: str, reference: str, language: str = "") -> Score:
    """BLEUMIX, BLEU's statistics and the edit distance in words, all without regard to case."""
    (words, ngrams), (wanted, wanted_ngrams) = (
        _words_and_ngrams(text, language) for text in (translation, reference)
    )
    matches = [0] * ORDER
    for ngram in ngrams.keys() & wanted_ngrams.keys():
        matches[len(ngram) - 1] += min(ngrams[ngram], wanted_ngrams[ngram])
    totals = [max(0, len(words) - n) for n in range(ORDER)]
    mix = fmean(
        BLEU.compute_bleu(
            matches[:n], totals[:n], len(words), len(wanted), "none", None, True, n
        ).score
        for n in range(1, ORDER + 1)
    )
    statistics = (len(words), len(wanted), *matches, *totals)
    return Score(min(mix, 100.0), statistics, Levenshtein.distance(words, wanted))


def bleumix(translation: str, reference: str, language: str = "") -> float:
    """The mean of unsmoothed sentence BLEU of orders 1 to 4, from 0 to 100.

    >>> bleumix("Se levanta la sesión.", "se levanta la sesión.")
    100.0
    """
    return score(translation, reference, language).bleumix


def corpus_bleu(statistics: Sequence[int]) -> float:
    """BLEU from the sum of the segments' `Score.statistics`."""
    length, reference_length, *counts = map(int, statistics)
    return BLEU.compute_bleu(counts[:ORDER], counts[ORDER:], length, reference_length, "exp").score
