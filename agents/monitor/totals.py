"""The sums that the monitor keeps in bounded memory: of latencies, of scores, and over time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate
from math import log
from typing import Self

from onlinemt.scoring.totals import ScoreTotals, SegmentScores
from onlinemt.scoring.verdict import Method
from streams.events import Outcome

# Seconds: close to Prometheus's default buckets, with more at both ends.
BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 30, 60)
BIN_RATIO = 1.04  # From one bin of a sketch to the next, so rounding errs by at most 2%.
SHORTEST_MS = 0.01  # Keeps zero out of the logarithm.


@dataclass(slots=True)
class Histogram:
    """Counts durations in seconds, in the buckets that Prometheus gets."""

    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    seconds: float = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.seconds += seconds

    def buckets(self) -> list[tuple[str, float]]:
        bounds = [*(str(float(bound)) for bound in BOUNDS), "+Inf"]
        return list(zip(bounds, accumulate(self.counts), strict=True))


class QuantileSketch(Counter[int]):
    """Counts durations in logarithmic bins, so fine that a quantile is right to 2%.

    >>> sketch = QuantileSketch()
    >>> for milliseconds in range(1, 101):
    ...     sketch.add(milliseconds)
    >>> round(sketch.quantile(0.5))
    51
    """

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


OFTEN = 0.25  # The share of altered post-edits above which a translator is pointed out.


def scores_of(outcome: Outcome) -> SegmentScores:
    scores = outcome.baseline_score, outcome.suggestion_score
    return SegmentScores(*scores, outcome.clean_difference, outcome.suggestion != outcome.baseline)


def waited_ms(outcome: Outcome) -> float:
    """Return the wait for the suggestion, as the translator saw it or else as the worker did."""
    stages = outcome.latency_ms
    return stages.get("request", stages.get("queue", 0.0) + stages.get("translate", 0.0))


def requested_at(outcome: Outcome) -> float:
    """Return when the segment was requested, which is well before its outcome's time."""
    return (outcome.shown_at or outcome.time) - waited_ms(outcome) / 1000


@dataclass(slots=True)
class OutcomeTotals:
    """Score totals, with the count and size of the learner's updates."""

    scores: ScoreTotals = field(default_factory=ScoreTotals)
    updates: int = 0  # Post-edits that moved the weights.
    loss: float = 0.0  # Summed over those updates, as `step` is.
    step: float = 0.0
    phrases_added: int = 0
    altered: int = 0  # Post-edits that differ from their clean reference.
    method: Method = Method.OWN

    @classmethod
    def merged(cls, parts: Collection[Self]) -> Self:
        return cls(
            ScoreTotals.merged(part.scores for part in parts),
            sum(part.updates for part in parts),
            sum(part.loss for part in parts),
            sum(part.step for part in parts),
            sum(part.phrases_added for part in parts),
            sum(part.altered for part in parts),
            Method.of(part.method for part in parts),
        )

    @property
    def is_comparable(self) -> bool:
        """Whether the baseline's edits are known. Nobody post-edits it where real people work."""
        return self.method is not Method.SHARED

    @property
    def altered_share(self) -> float:
        return self.altered / max(1, self.scores.segments)

    @property
    def is_often_altered(self) -> bool:
        return self.altered_share > OFTEN

    def add(self, outcome: Outcome) -> None:
        self.scores.add(scores_of(outcome))
        self.phrases_added += outcome.phrases_added
        self.altered += outcome.altered
        if outcome.method is not self.method:
            self.method = Method.of([self.method, outcome.method])
        if outcome.step > 0:
            self.updates += 1
            self.loss += outcome.loss
            self.step += outcome.step


MAX_SLICES = 600  # About one for every two pixels of the live page's main chart.
NARROWEST = 1 / 16  # Seconds. A power of two, so that doubling it is exact.

Group = tuple[str, str]  # A mode and a kind of translator.


@dataclass(slots=True)
class TimeSlice:
    """What happened in one interval of a run."""

    differences: defaultdict[Group, float] = field(default_factory=lambda: defaultdict(float))
    segments: int = 0
    latency: Waits = field(default_factory=Waits)  # Of the requests that were made in it.
    faults: Counter[str] = field(default_factory=Counter)  # Of single events, by kind.
    lag: int | None = None  # The highest seen.

    def record_lag(self, lag: int) -> None:
        self.lag = max(lag, self.lag or 0)

    def merge(self, other: "TimeSlice") -> None:
        for group, difference in other.differences.items():
            self.differences[group] += difference
        self.segments += other.segments
        self.latency.merge(other.latency)
        self.faults.update(other.faults)
        if other.lag is not None:
            self.record_lag(other.lag)


class Timeline:
    """A run's whole history in bounded memory: as the run grows longer, its slices grow wider.

    The slices are all `width` seconds wide, and are numbered from the epoch.
    """

    def __init__(self, time: float) -> None:
        self.start = self.end = time
        self.width = NARROWEST
        self.slices: defaultdict[int, TimeSlice] = defaultdict(TimeSlice)

    def extend_to(self, time: float) -> None:
        """Make the timeline cover `time`, and widen the slices if there are then too many."""
        self.start, self.end = min(self.start, time), max(self.end, time)
        if (width := self.width_for(MAX_SLICES)) > self.width:
            self.slices, self.width = self.merged(width), width

    def at(self, time: float) -> TimeSlice:
        self.extend_to(time)
        return self.slices[int(time // self.width)]

    def width_for(self, count: int) -> float:
        """Return the narrowest width at which `count` slices cover the run."""
        width = self.width
        while self.end - self.start > width * count:
            width *= 2
        return width

    def merged(self, width: float) -> defaultdict[int, TimeSlice]:
        wider: defaultdict[int, TimeSlice] = defaultdict(TimeSlice)
        for index, part in self.slices.items():
            wider[index // int(width / self.width)].merge(part)
        return wider

    def series(self, width: float) -> list[tuple[float, TimeSlice]]:
        """List every slice of that width, even if empty, with its end in seconds from the start."""
        slices = self.slices if width == self.width else self.merged(width)
        indices = range(int(self.start // width), int(self.end // width) + 1)
        return [
            (min((index + 1) * width, self.end) - self.start, slices.get(index) or TimeSlice())
            for index in indices
        ]
