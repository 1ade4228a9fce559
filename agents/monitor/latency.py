"""Durations, counted in bins so that they take little memory and can be merged."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from math import log

# Seconds: close to Prometheus's default buckets, with more at both ends.
BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 30, 60)
BIN_RATIO = 1.04  # From one bin of a sketch to the next, so rounding errs by at most 2%.
SHORTEST_MS = 0.01  # Keeps zero out of the logarithm.


@dataclass(slots=True)
class Histogram:
    """Seconds, in the buckets that Prometheus gets."""

    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    seconds: float = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.seconds += seconds

    def buckets(self) -> list[tuple[str, float]]:
        bounds = [*(str(float(bound)) for bound in BOUNDS), "+Inf"]
        return list(zip(bounds, accumulate(self.counts), strict=True))


class QuantileSketch(Counter[int]):
    """Milliseconds, counted in logarithmic bins so fine that a quantile is right to 2%."""

    def add(self, milliseconds: float) -> None:
        self[round(log(max(milliseconds, SHORTEST_MS), BIN_RATIO))] += 1

    def quantile(self, share: float) -> float | None:
        left = share * self.total()
        for power in sorted(self):
            left -= self[power]
            if left <= 0:
                return BIN_RATIO**power
        return None


@dataclass(slots=True)
class Waits:
    """Milliseconds from request to suggestion, from the two sides that report them.

    A worker reports at once, and on every request, but misses the time in transit. A translator
    sees the whole wait, but reports it only with the post-edit. So the higher figure is taken.
    """

    by_workers: QuantileSketch = field(default_factory=QuantileSketch)
    by_translators: QuantileSketch = field(default_factory=QuantileSketch)

    def merge(self, other: "Waits") -> None:
        self.by_workers.update(other.by_workers)
        self.by_translators.update(other.by_translators)

    def quantile(self, share: float) -> float | None:
        figures = self.by_workers.quantile(share), self.by_translators.quantile(share)
        return max(filter(None, figures), default=None)
