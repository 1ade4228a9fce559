"""All that a report needs of a run's rows, gathered in one pass and a few bytes a row."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from onlinemt.scoring.totals import ScoreTotals
from simulator.analysis.figures import band
from simulator.analysis.rows import Row
from simulator.analysis.summary import Latencies
from simulator.report.translators import Translator

EXAMPLES = 4  # Of the best segments, of the worst, and of those that fail a check.
# Short segments swing by 100 points and would crowd out the rest, so they have places of their own.
SHORT_WORDS, SHORT_EXAMPLES = 3, 3


def numbers() -> "array[float]":
    return array("d")


@dataclass(slots=True)
class TimeSeries:
    """Values with their times in the run, in the order in which the rows were written."""

    times: "array[float]" = field(default_factory=numbers)
    values: "array[float]" = field(default_factory=numbers)

    def add(self, time: float, value: float) -> None:
        self.times.append(time)
        self.values.append(value)


class ReportData:
    """Curves, blocks and latencies cover every mode. The rest covers `mode`, like the summary."""

    def __init__(self, rows: Iterable[Row], mode: str) -> None:
        self.mode = mode
        # By mode and kind of translator: the differences over time, and their totals.
        self.curves: defaultdict[tuple[str, str], TimeSeries] = defaultdict(TimeSeries)
        self.curve_totals: defaultdict[tuple[str, str], ScoreTotals] = defaultdict(ScoreTotals)
        # By mode, and then by block: the differences in order.
        self.blocks: defaultdict[str, defaultdict[str, array[float]]] = defaultdict(
            lambda: defaultdict(numbers)
        )
        self.latencies = Latencies()
        self.bands: defaultdict[str, ScoreTotals] = defaultdict(ScoreTotals)  # By fuzzy match.
        self.translators: dict[str, Translator] = {}
        self.updates = self.phrases_added = 0
        self.best: list[Row] = []
        self.worst: list[Row] = []
        self.harmed: list[Row] = []  # The first that fail a check which their baseline passes.
        for row in rows:
            self._add(row)
        self.totals = ScoreTotals.merged(self.bands.values())

    def _add(self, row: Row) -> None:
        scores = row.scores
        self.curves[row.label, row.kind].add(row.time, scores.difference)
        self.curve_totals[row.label, row.kind].add(scores)
        self.blocks[row.label][row.translator].append(scores.difference)
        self.latencies.add(row.time if row.requested is None else row.requested, row.latency_ms)
        if row.label != self.mode:
            return
        self.bands[band(row.match)].add(scores)
        self.translators.setdefault(row.translator, Translator(row.translator, row.kind)).add(row)
        self.updates += row.step > 0
        self.phrases_added += row.phrases_added
        added = set(row.failed_checks_suggestion or ()).difference(row.failed_checks_baseline or ())
        if added and len(self.harmed) < EXAMPLES:
            self.harmed.append(row)
        # An exact match shows recall, which needs no example.
        if scores.difference > 0 and row.match < 100:
            self.best = extremes(self.best, row)
        elif scores.difference < 0:
            self.worst = extremes(self.worst, row)


def extremes(kept: list[Row], row: Row) -> list[Row]:
    """The rows with the largest differences, of `kept` and `row`, with no source twice."""
    if any(other.source == row.source for other in kept):
        return kept
    rows = sorted([*kept, row], key=lambda each: -abs(each.difference))
    short = [each for each in rows if each.words <= SHORT_WORDS]
    return [each for each in rows if each.words > SHORT_WORDS][:EXAMPLES] + short[:SHORT_EXAMPLES]
