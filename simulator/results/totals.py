"""Turns totals and latencies into the figures that `summary.json` stores."""

from collections.abc import Sequence

import numpy as np

from onlinemt.scoring.significance import TRIALS, p_value
from onlinemt.scoring.totals import ScoreSeries
from simulator.results.records import LatencyPercentiles, SummaryTotals

# A long run gets fewer trials of the significance test, so that it still ends promptly.
MOST_SWAPS = 200_000_000  # Trials times segments: the full 10,000 trials up to 20,000 segments.
FEWEST_TRIALS = 999  # The fewest that can give p = 0.001.


def summary_totals(series: ScoreSeries, seed: int = 0) -> SummaryTotals:
    # Sorted, because outcomes arrive in an order that differs from one run to the next.
    differences = sorted(series.differences)
    trials = min(TRIALS, max(FEWEST_TRIALS, MOST_SWAPS // max(1, series.segments)))
    return SummaryTotals(
        segments=series.segments,
        cumulative_bleumix_difference=series.difference,
        cumulative_clean_difference=series.clean_difference,
        bleu_baseline=series.baseline.bleu,
        bleu_adaptive=series.adaptive.bleu,
        edit_rate_baseline=series.baseline.edit_rate,
        edit_rate_adaptive=series.adaptive.edit_rate,
        wins=series.wins,
        ties=series.ties,
        losses=series.losses,
        p_value=p_value(differences, seed, trials),
        cased_bleu_baseline=series.baseline.cased_bleu,
        cased_bleu_adaptive=series.adaptive.cased_bleu,
        check_failures_baseline=series.baseline.check_failures,
        check_failures_adaptive=series.adaptive.check_failures,
    )


def percentiles(latencies: Sequence[float]) -> LatencyPercentiles:
    p50, p95, p99, most = np.percentile(latencies or [0.0], [50, 95, 99, 100]).round(3).tolist()
    return LatencyPercentiles(p50=p50, p95=p95, p99=p99, max=most)
