"""BLEU, BLEUMIX and edit distance of a translation against its reference, by sacrebleu."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from statistics import fmean

import msgspec
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics.bleu import BLEU

from onlinemt.text.languages import bleu_tokenizer

ORDER = 4  # BLEU's longest n-gram.


class Score(msgspec.Struct, frozen=True):
    """How close one translation is to its reference. All but `bleumix` add up over segments."""

    bleumix: float
    statistics: tuple[int, ...]  # Both lengths, then matches and totals by n-gram order.
    edits: int  # Words inserted, deleted or replaced.
    # The oldest stored events and runs have neither of these.
    cased_matches: tuple[int, ...] | None = None  # By n-gram order, where case counts.
    failed_checks: tuple[str, ...] | None = None  # Each `Check` that it fails, once.
    clean_edits: int | None = None  # To reach the clean reference, if `edits` are to another text.

    @property
    def reference_words(self) -> int:
        return self.statistics[1]

    @property
    def cased_statistics(self) -> tuple[int, ...] | None:
        """The statistics for cased BLEU, laid out as `statistics` is."""
        if self.cased_matches is None:
            return None
        return *self.statistics[:2], *self.cased_matches, *self.statistics[2 + ORDER :]


@cache
def bleu_metric(language: str = "") -> BLEU:
    return BLEU(lowercase=True, tokenize=bleu_tokenizer(language))


def bleu_words(text: str, language: str = "") -> list[str]:
    """Split a text into the words that lower-cased BLEU sees."""
    return _cased_words(text.lower(), language)


def _cased_words(text: str, language: str) -> list[str]:
    tokenize, text = bleu_metric(language).tokenizer, text.rstrip()
    # The tokeniser caches its results, so it is several times faster on one word at a time.
    parts = text.split(" ") if tokenize.signature() == "13a" else [text]
    return " ".join(map(tokenize, parts)).split()


@lru_cache(8)  # A post-edit is scored twice, and a suggestion often equals its baseline.
def _words_and_ngrams(text: str, language: str) -> tuple[list[str], Counter[tuple[str, ...]]]:
    words = _cased_words(text, language)
    shifted = [words[start:] for start in range(ORDER)]
    orders = (zip(*shifted[: n + 1], strict=False) for n in range(ORDER))
    return words, Counter(chain.from_iterable(orders))


def _compare(
    translation: str, reference: str, language: str
) -> tuple[list[str], list[str], list[int]]:
    """Return the words of both texts, and how many n-grams of each order match."""
    words, ngrams = _words_and_ngrams(translation, language)
    wanted, wanted_ngrams = _words_and_ngrams(reference, language)
    matches = [0] * ORDER
    for ngram in ngrams.keys() & wanted_ngrams.keys():
        matches[len(ngram) - 1] += min(ngrams[ngram], wanted_ngrams[ngram])
    return words, wanted, matches


def score(translation: str, reference: str, language: str = "") -> Score:
    """Measure BLEUMIX, BLEU's statistics and the edit distance in words, ignoring case.

    The matches are counted with regard to case too, for cased BLEU.
    """
    words, wanted, matches = _compare(translation.lower(), reference.lower(), language)
    *_, cased_matches = _compare(translation, reference, language)
    totals = [max(0, len(words) - n) for n in range(ORDER)]
    mix = fmean(
        BLEU.compute_bleu(
            matches[:n], totals[:n], len(words), len(wanted), "none", None, True, n
        ).score
        for n in range(1, ORDER + 1)
    )
    statistics = (len(words), len(wanted), *matches, *totals)
    edits = Levenshtein.distance(words, wanted)
    return Score(min(mix, 100.0), statistics, edits, tuple(cased_matches))


def bleumix(translation: str, reference: str, language: str = "") -> float:
    """Score a translation from 0 to 100: the mean of unsmoothed sentence BLEU of orders 1 to 4.

    >>> bleumix("Se levanta la sesión.", "se levanta la sesión.")
    100.0
    """
    return score(translation, reference, language).bleumix


def corpus_bleu(statistics: Sequence[int]) -> float:
    """Compute BLEU from the sum of the segments' `Score.statistics` or `cased_statistics`."""
    length, reference_length, *counts = map(int, statistics)
    return BLEU.compute_bleu(counts[:ORDER], counts[ORDER:], length, reference_length, "exp").score
