"""Measures of a stream of scored segments."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from onlinemt.scoring import ORDER, bleu_words

# The fuzzy-match bands by which CAT tools price a translation, each with its lowest match.
LEAST_MATCH = {"100": 100, "95-99": 95, "85-94": 85, "75-84": 75, "below 75": 0}
BANDS = tuple(LEAST_MATCH)
WINDOW = 100  # Segments: a tenth of an experiment's block.
REPETITION_WINDOW = 1_000  # Words, as in Cettolo et al.
TERM_LETTERS = 5  # Leaves out most function words, in place of a stop list for each language.


def band(match: float) -> str:
    """The fuzzy-match band of a match in percent."""
    return next(name for name, least in LEAST_MATCH.items() if match >= least)


def max_drawdown(differences: Sequence[float]) -> float:
    """The most that the cumulative curve drops from a peak."""
    curve = np.cumsum([0.0, *differences])
    return float((np.maximum.accumulate(curve) - curve).max())


def losing_windows(differences: Sequence[float], size: int = WINDOW) -> float:
    """The share of all runs of `size` adjacent segments over which the curve drops."""
    curve, size = np.cumsum([0.0, *differences]), max(1, min(size, len(differences)))
    return float(np.mean(curve[size:] - curve[:-size] < -1e-9)) if len(differences) else 0.0


def repetition_rate(texts: Iterable[str], language: str = "") -> float:
    """Of Cettolo et al. (2014), in percent: the geometric mean, over orders 1 to 4, of the share
    of distinct n-grams that repeat within windows of 1,000 words."""
    words = [word for text in texts for word in bleu_words(text, language)]
    repeated, distinct = [0] * ORDER, [0] * ORDER
    for start in range(0, len(words), REPETITION_WINDOW):
        window = words[start : start + REPETITION_WINDOW]
        for n in range(ORDER):
            counts = Counter(zip(*(window[k:] for k in range(n + 1)), strict=False))
            repeated[n] += sum(count > 1 for count in counts.values())
            distinct[n] += len(counts)
    return 100 * prod(r / max(1, d) for r, d in zip(repeated, distinct, strict=True)) ** (1 / ORDER)


def recalled_terms(
    translations: Iterable[str], references: Iterable[str], language: str = "", occurrence: int = 2
) -> tuple[int, int]:
    """Term recall as in Simianer et al. (2019), taking words of five letters or more for terms.

    Returns how many were suggested at that occurrence in the references, and of how many.
    """
    seen: Counter[str] = Counter()
    recalled = total = 0
    for translation, reference in zip(translations, references, strict=True):
        terms = {
            w for w in bleu_words(reference, language) if len(w) >= TERM_LETTERS and w.isalpha()
        }
        seen.update(terms)
        wanted = {term for term in terms if seen[term] == occurrence}
        recalled += len(wanted.intersection(bleu_words(translation, language)))
        total += len(wanted)
    return recalled, total
