"""The figures of one variant's segments."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from statistics import fmean

import numpy as np

from onlinemt.scoring.significance import p_value
from onlinemt.scoring.totals import ScoreTotals
from simulator.analysis import figures as analysis
from simulator.experiment.scores import PlayedSegment


def mean_over_seeds(differences: Iterable[tuple[int, float]]) -> list[float]:
    """One for each position. Another seed plays the same segment, which is no new evidence."""
    by_position = defaultdict(list)
    for position, difference in differences:
        by_position[position].append(difference)
    return list(map(fmean, by_position.values()))


class Measures:
    """What an experiment reports of one variant's segments, over all its blocks and seeds."""

    def __init__(self, played: Sequence[PlayedSegment], language: str = "") -> None:
        self.played, self.language = played, language
        self.rows = [each.row for each in played]
        self.totals = ScoreTotals.of(row.scores for row in self.rows)
        self._over_memory = ScoreTotals.of(each.over_memory for each in played)
        self.blocks = [list(rows) for _, rows in groupby(self.rows, lambda row: row.translator)]
        self._curves = [[row.difference for row in block] for block in self.blocks]

    def matching(self, *bands: str) -> "Measures":
        """The measures of the segments in those fuzzy-match bands."""
        played = [each for each in self.played if analysis.band(each.row.match) in bands]
        return Measures(played, self.language)

    @property
    def gain(self) -> float:
        """The BLEUMIX difference per segment."""
        return self.totals.mean_difference

    @property
    def gain_over_memory(self) -> float:
        """`gain`, with a translation memory in front of the baseline."""
        return self._over_memory.mean_difference

    @property
    def bleu(self) -> float:
        return self.totals.adaptive.bleu

    @property
    def bleu_baseline(self) -> float:
        return self.totals.baseline.bleu

    @property
    def bleu_memory(self) -> float:
        return self._over_memory.baseline.bleu

    @property
    def cased_bleus(self) -> list[float | None]:
        """`bleu`, `bleu_baseline` and `bleu_memory`, where case counts."""
        systems = self.totals.adaptive, self.totals.baseline, self._over_memory.baseline
        return [system.cased_bleu for system in systems]

    def p_value(self, seed: int = 0, positions: Container[int] | None = None) -> float | None:
        """Of all the segments, or of those at some positions. None if none of those was scored."""
        differences = mean_over_seeds(
            (each.position, each.row.difference)
            for each in self.played
            if positions is None or each.position in positions
        )
        return p_value(differences, seed) if differences else None

    @property
    def max_drawdown(self) -> float:
        """The most that any block's cumulative curve drops from a peak."""
        return max(map(analysis.max_drawdown, self._curves))

    @property
    def losing_windows(self) -> float:
        """The percentage of windows of 100 segments over which a block's curve drops."""
        return 100 * fmean(map(analysis.losing_windows, self._curves))

    @property
    def pseudo_targets(self) -> tuple[float, float] | None:
        """The pseudo-targets' mean quality, which is the N-best oracle's, and the mean regret."""
        qualities = [each.qualities for each in self.played if each.qualities]
        if not qualities:
            return None
        best = fmean(each.best for each in qualities)
        return best, best - fmean(each.shown for each in qualities)

    def term_recall(self, system: str = "suggestion") -> float:
        """In percent, of the rows' `suggestion` or `baseline`."""
        counts = [
            analysis.recalled_terms(
                (getattr(row, system) for row in block),
                (row.reference for row in block),
                self.language,
            )
            for block in self.blocks
        ]
        recalled, total = np.sum(counts, axis=0)
        return float(100 * recalled / max(1, total))
