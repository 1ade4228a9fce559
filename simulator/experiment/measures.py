"""The figures of one mode's segments."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from statistics import fmean

import numpy as np
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from onlinemt.scoring import analysis, corpus_bleu
from onlinemt.scoring.significance import p_value
from simulator.experiment.blocks import PlayedSegment

CHRF_METRIC, TER_METRIC = CHRF(), TER(normalized=True, asian_support=True)


def bleu(statistics: Iterable[Sequence[int]]) -> float:
    return corpus_bleu(np.sum(list(statistics), axis=0))


def chrf(translations: Sequence[str], references: Sequence[str]) -> float:
    return CHRF_METRIC.corpus_score(translations, [references]).score


def ter(translations: Sequence[str], references: Sequence[str]) -> float:
    edits, words = np.sum(list(map(_ter_statistics, translations, references)), axis=0)
    return float(100 * edits / max(1, words))


@lru_cache(maxsize=100_000)
def _ter_statistics(translation: str, reference: str) -> tuple[float, float]:
    """TER is slow, and the modes often agree on a translation."""
    result = TER_METRIC.sentence_score(translation, [reference])
    return result.num_edits, result.ref_length


class Measures:
    def __init__(self, played: Sequence[PlayedSegment], language: str = "") -> None:
        self.played, self.language = played, language
        self.rows = [each.row for each in played]
        self.blocks = [list(rows) for _, rows in groupby(self.rows, lambda row: row.translator)]
        self._curves = [[row.difference for row in block] for block in self.blocks]

    def matching(self, *bands: str) -> "Measures":
        played = [each for each in self.played if analysis.band(each.row.match) in bands]
        return Measures(played, self.language)

    @property
    def gain(self) -> float:
        """In BLEUMIX a segment."""
        return fmean(row.difference for row in self.rows)

    @property
    def gain_over_memory(self) -> float:
        return fmean(each.row.bleumix_suggestion - each.recalled.bleumix for each in self.played)

    @property
    def bleu(self) -> float:
        return bleu(row.statistics_suggestion for row in self.rows)

    @property
    def bleu_baseline(self) -> float:
        return bleu(row.statistics_baseline for row in self.rows)

    @property
    def bleu_memory(self) -> float:
        return bleu(each.recalled.statistics for each in self.played)

    def p_values(self, seed: int = 0) -> list[float]:
        return [p_value(curve, seed) for curve in self._curves]

    @property
    def largest_fall(self) -> float:
        return max(map(analysis.largest_fall, self._curves))

    @property
    def losing_windows(self) -> float:
        """In percent."""
        return 100 * fmean(map(analysis.losing_windows, self._curves))

    @property
    def pseudo_targets(self) -> tuple[float, float] | None:
        """Their mean quality, which is the N-best oracle's score, and the mean regret."""
        updates = [each.update for each in self.played if each.update]
        if not updates:
            return None
        best = fmean(update.best_quality for update in updates)
        return best, best - fmean(update.shown_quality for update in updates)

    def term_recall(self, system: str = "suggestion") -> float:
        """In percent, of the rows' `suggestion` or `baseline`."""
        counts = [
            analysis.second_occurrences(
                (getattr(row, system) for row in block),
                (row.reference for row in block),
                self.language,
            )
            for block in self.blocks
        ]
        recalled, total = np.sum(counts, axis=0)
        return float(100 * recalled / max(1, total))
