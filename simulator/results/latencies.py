"""How long each request of a run waited for its suggestion, and when."""

from array import array

import numpy as np

from simulator.results.records import LatencySlice

SLICE_SECONDS = 0.5  # Or wider, in a long run.
MAX_SLICES = 120  # About one for every three pixels of the report's chart.


class Latencies:
    """Milliseconds from request to suggestion, each with the request's time in the run."""

    def __init__(self) -> None:
        self.times, self.milliseconds = array("d"), array("d")

    def add(self, time: float, milliseconds: float) -> None:
        self.times.append(time)
        self.milliseconds.append(milliseconds)

    def __add__(self, other: "Latencies") -> "Latencies":
        both = Latencies()
        both.times = self.times + other.times
        both.milliseconds = self.milliseconds + other.milliseconds
        return both

    def over_time(self) -> list[LatencySlice]:
        """Equal slices from the run's start to its last request, the empty ones too."""
        if not self.times:
            return []
        width = max(SLICE_SECONDS, max(self.times) / (MAX_SLICES - 1))
        slots, values = np.maximum(self.times, 0) // width, np.asarray(self.milliseconds)
        slices = []
        for slot in range(int(slots.max()) + 1):
            part = values[slots == slot]
            figures = np.percentile(part, [50, 99]).round(3).tolist() if len(part) else []
            slices.append(LatencySlice(round((slot + 0.5) * width, 3), *figures))
        return slices
