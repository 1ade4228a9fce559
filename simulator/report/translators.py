"""What a report says of each translator, and the points of the curves that it can open."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from onlinemt.scoring.totals import ScoreSeries
from simulator.analysis.rows import Row

MAX_POINTS = 100  # Of one curve that open their segment, so that the file stays fit for mail.


@dataclass(slots=True)
class Translator:
    """One translator's totals."""

    name: str
    kind: str
    scores: ScoreSeries = field(default_factory=ScoreSeries)
    altered: int = 0  # Post-edits that differ from the corpus's own translation.

    def add(self, row: Row) -> None:
        self.scores.add(row.scores)
        self.altered += row.altered

    @property
    def altered_share(self) -> float:
        return self.altered / self.scores.segments


class Point(NamedTuple):
    """A segment, and the part of its curve's width, from 0 to 1, that opens it."""

    row: Row
    left: float
    width: float


def points_of(translators: Sequence[Translator], rows: Iterable[Row]) -> dict[str, list[Point]]:
    """Each one's segments in order: all, or those at which their curve moves most."""
    kept = {each.name: _largest_steps(each.scores.differences) for each in translators}
    points: dict[str, list[Point]] = {each.name: [] for each in translators}
    seen: Counter[str] = Counter()
    for row in rows:
        if span := kept.get(row.translator, {}).get(seen[row.translator]):
            points[row.translator].append(Point(row, *span))
        seen[row.translator] += 1
    return points


def _largest_steps(differences: Sequence[float]) -> dict[int, tuple[float, float]]:
    """Their places, each with the span that is nearer to it than to another."""
    count = len(differences)
    places = sorted(heapq.nlargest(MAX_POINTS, range(count), key=lambda at: abs(differences[at])))
    edges = [0, *((a + b + 1) / 2 / count for a, b in pairwise(places)), 1]
    spans = ((left, right - left) for left, right in pairwise(edges))
    return dict(zip(places, spans, strict=True))
