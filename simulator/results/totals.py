"""Running totals over rows, in a few bytes a row."""

from array import array
from collections.abc import Sequence
from math import fsum
from operator import add

import numpy as np

from onlinemt.scoring import ORDER, corpus_bleu
from onlinemt.scoring.significance import TRIALS, p_value
from simulator.results.records import LatencyPercentiles, Row, SummaryTotals

# A long run gets fewer trials of the significance test, so that it still ends promptly.
MOST_SWAPS = 200_000_000
FEWEST_TRIALS = 999


class Sums:
    def __init__(self) -> None:
        self.differences = array("d")
        self.latencies = array("d")
        self.clean_difference = 0.0
        self.baseline = self.suggestion = [0] * (2 + 2 * ORDER)
        self.edits_baseline = self.edits_suggestion = self.words = 0

    def add(self, row: Row) -> None:
        self.differences.append(row.difference)
        self.latencies.append(row.latency_ms)
        self.clean_difference += row.clean_difference
        self.baseline = list(map(add, self.baseline, row.statistics_baseline))
        self.suggestion = list(map(add, self.suggestion, row.statistics_suggestion))
        self.edits_baseline += row.edits_baseline
        self.edits_suggestion += row.edits_suggestion
        self.words += row.words

    def totals(self, seed: int = 0) -> SummaryTotals:
        # Sorted, because outcomes arrive in an order that differs from one run to the next.
        differences = sorted(self.differences)
        trials = min(TRIALS, max(FEWEST_TRIALS, MOST_SWAPS // max(1, len(differences))))
        return SummaryTotals(
            segments=len(differences),
            cumulative_bleumix_difference=fsum(differences),
            cumulative_clean_difference=self.clean_difference,
            bleu_baseline=corpus_bleu(self.baseline),
            bleu_adaptive=corpus_bleu(self.suggestion),
            edit_rate_baseline=self.edits_baseline / max(1, self.words),
            edit_rate_adaptive=self.edits_suggestion / max(1, self.words),
            wins=sum(difference > 0 for difference in differences),
            ties=differences.count(0),
            losses=sum(difference < 0 for difference in differences),
            p_value=p_value(differences, seed, trials),
        )


def percentiles(latencies: Sequence[float]) -> LatencyPercentiles:
    p50, p95, p99, most = np.percentile(latencies or [0.0], [50, 95, 99, 100]).round(3).tolist()
    return LatencyPercentiles(p50=p50, p95=p95, p99=p99, max=most)
