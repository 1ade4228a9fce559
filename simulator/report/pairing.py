"""Tests one run's suggestions against another's, on the segments that they share."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from math import fsum
from pathlib import Path
from typing import NamedTuple

from onlinemt.scoring.significance import p_value
from simulator.analysis.folder import read_rows, read_summary
from simulator.analysis.summary import Summary


class Played(NamedTuple):
    """One segment of a run, and its BLEUMIX."""

    translator: str
    seq: int
    position: int  # Among the run's rows.
    baseline: float
    suggestion: float


class ComparedRun:
    """One run's last mode, which its summary's totals describe."""

    def __init__(self, folder: Path, name: str = "") -> None:
        self.name = name or str(folder)
        self.summary: Summary = read_summary(folder)
        self.mode = next(reversed(self.summary.modes), "")
        self.differences = array("d")
        self.segments: defaultdict[int, list[Played]] = defaultdict(list)
        for position, row in enumerate(read_rows(folder)):
            if row.label == self.mode:
                self.differences.append(row.difference)
                scores = row.bleumix_baseline, row.bleumix_suggestion
                played = Played(row.translator, row.seq, position, *scores)
                self.segments[hash((row.source, row.reference))].append(played)


@dataclass(frozen=True)
class PairedTest:
    """One run's suggestions against another's, in BLEUMIX."""

    differences: list[float]  # In the order in which the run played the segments.
    has_same_baseline: bool
    by_text: list[float]  # Their sums, since a text that is played again is no new evidence.

    @property
    def segments(self) -> int:
        return len(self.differences)

    @property
    def mean(self) -> float:
        return fsum(self.differences) / self.segments

    @cached_property
    def p_value(self) -> float:
        """Two-sided, since neither run is known to be the better one."""
        sign = 1 if self.mean >= 0 else -1
        return min(1.0, 2 * p_value(sorted(sign * each for each in self.by_text)))


@cache
def paired_test(run: ComparedRun, other: ComparedRun) -> PairedTest | None:
    """Tests `run` against `other` on the segments that they share; None if there are none.

    Segments are shared if source and post-edit agree. Repeats pair up in their order.
    """
    repeats = [
        list(zip(sorted(run.segments[text]), sorted(other.segments[text]), strict=False))
        for text in run.segments.keys() & other.segments.keys()
    ]
    if not repeats:
        return None
    pairs = sorted(chain.from_iterable(repeats), key=lambda pair: pair[0].position)
    return PairedTest(
        [ours.suggestion - theirs.suggestion for ours, theirs in pairs],
        has_same_baseline=all(ours.baseline == theirs.baseline for ours, theirs in pairs),
        by_text=[fsum(a.suggestion - b.suggestion for a, b in each) for each in repeats],
    )
