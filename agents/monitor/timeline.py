"""A run's whole history in bounded memory: as the run grows longer, its slices grow wider."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from agents.monitor.latency import Waits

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
    """A run's slices, all `width` seconds wide and numbered from the epoch."""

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
        """The narrowest width at which `count` slices cover the run."""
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
        """Every slice of that width, empty ones too, with its end in seconds from the start."""
        slices = self.slices if width == self.width else self.merged(width)
        indices = range(int(self.start // width), int(self.end // width) + 1)
        return [
            (min((index + 1) * width, self.end) - self.start, slices.get(index) or TimeSlice())
            for index in indices
        ]
