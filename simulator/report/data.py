"""All that a report needs of a run's rows, gathered in one pass and a few bytes a row."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from onlinemt.scoring.analysis import band
from simulator.results.records import Row

CLOSE_MATCH = 75  # Below this, translation tools offer nothing from a memory.
EXAMPLES = 4
EXAMPLE_WORDS = range(4, 61)  # Shorter segments swing by 100 points and show little.


def numbers() -> "array[float]":
    return array("d")


@dataclass(slots=True)
class Effort:
    """The editing that a group of segments needed, with learning and without."""

    kind: str = ""
    differences: "array[float]" = field(default_factory=numbers)
    words: int = 0
    edits_baseline: int = 0
    edits_suggestion: int = 0

    def add(self, row: Row) -> None:
        self.kind = row.kind
        self.differences.append(row.difference)
        self.words += row.words
        self.edits_baseline += row.edits_baseline
        self.edits_suggestion += row.edits_suggestion

    @property
    def segments(self) -> int:
        return len(self.differences)

    @property
    def difference(self) -> float:
        return sum(self.differences)

    @property
    def saved(self) -> float | None:
        """The share of the baseline's edits that learning spared; None if it needed none."""
        return 1 - self.edits_suggestion / self.edits_baseline if self.edits_baseline else None


@dataclass(slots=True)
class TimeSeries:
    times: "array[float]" = field(default_factory=numbers)
    values: "array[float]" = field(default_factory=numbers)

    def add(self, time: float, value: float) -> None:
        self.times.append(time)
        self.values.append(value)


class ReportData:
    """Curves cover every mode. The rest covers `mode`, as the summary's own totals do."""

    def __init__(self, rows: Iterable[Row], mode: str) -> None:
        self.mode = mode
        self.curves: defaultdict[tuple[str, str], TimeSeries] = defaultdict(TimeSeries)
        self.blocks: defaultdict[str, defaultdict[str, array[float]]] = defaultdict(
            lambda: defaultdict(numbers)
        )
        self.latencies = TimeSeries()
        self.effort = Effort()
        self.bands: defaultdict[str, Effort] = defaultdict(Effort)
        self.fuzzy = Effort()  # The bands between no close match and an exact one.
        self.translators: defaultdict[str, Effort] = defaultdict(Effort)
        self.updates = self.phrases_added = 0
        self.best: list[Row] = []
        self.worst: list[Row] = []
        for row in rows:
            self._add(row)

    def _add(self, row: Row) -> None:
        self.curves[row.mode.value, row.kind].add(row.time, row.difference)
        self.blocks[row.mode.value][row.translator].append(row.difference)
        self.latencies.add(row.time, row.latency_ms)
        if row.mode != self.mode:
            return
        for effort in (self.effort, self.bands[band(row.match)], self.translators[row.translator]):
            effort.add(row)
        if CLOSE_MATCH <= row.match < 100:
            self.fuzzy.add(row)
        self.updates += row.step > 0
        self.phrases_added += row.phrases_added
        # An exact match shows recall, which needs no example.
        if row.words in EXAMPLE_WORDS and row.difference > 0 and row.match < 100:
            self.best = extremes(self.best, row)
        elif row.words in EXAMPLE_WORDS and row.difference < 0:
            self.worst = extremes(self.worst, row)


def extremes(kept: list[Row], row: Row) -> list[Row]:
    if any(other.source == row.source for other in kept):
        return kept
    return heapq.nlargest(EXAMPLES, [*kept, row], key=lambda each: abs(each.difference))
