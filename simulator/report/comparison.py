"""Sets runs side by side, each tested against the first on the segments that they share."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum
from pathlib import Path

from onlinemt.checks.failure import Check
from onlinemt.scoring.significance import p_value
from simulator.report.render import render
from simulator.report.wording import change, fixed, percent, probability, signed
from simulator.results.folder import read_rows, read_summary
from simulator.results.records import Summary

TextTable = list[list[str]]  # Each row is its name, then a cell per run.


class ComparedRun:
    """One run's last mode, which its summary's totals describe."""

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.summary: Summary = read_summary(folder)
        self.mode = next(reversed(self.summary.modes), "")
        self.differences = array("d")
        self.scores: defaultdict[int, list[tuple[str, int, float]]] = defaultdict(list)
        for row in read_rows(folder):
            if row.label == self.mode:
                self.differences.append(row.difference)
                segment = hash((row.source, row.reference))
                self.scores[segment].append((row.translator, row.seq, row.bleumix_suggestion))


@dataclass(frozen=True)
class PairedTest:
    """One run's suggestions against another's, in BLEUMIX."""

    segments: int
    mean: float
    p_value: float  # Two-sided, since neither run is known to be the better one.


def paired_test(run: ComparedRun, first: ComparedRun) -> PairedTest | None:
    """Tests `run` against `first` on the segments that they share; None if there are none.

    Segments are shared if source and post-edit agree. Repeats pair up in their order.
    """
    differences = sorted(
        ours[-1] - theirs[-1]
        for segment in run.scores.keys() & first.scores.keys()
        for ours, theirs in zip(
            sorted(run.scores[segment]), sorted(first.scores[segment]), strict=False
        )
    )
    if not differences:
        return None
    mean = fsum(differences) / len(differences)
    upward = differences if mean >= 0 else [-each for each in reversed(differences)]
    return PairedTest(len(differences), mean, min(1.0, 2 * p_value(upward)))


def figures(run: ComparedRun) -> dict[str, str]:
    summary = run.summary
    return {
        "Mode": run.mode + (" (interrupted)" if summary.interrupted else ""),
        "Segments": fixed(summary.segments),
        "Cumulative BLEUMIX difference": signed(summary.cumulative_bleumix_difference),
        "Difference per segment": signed(summary.gain, 2),
        "p against its baseline": probability(summary.p_value),
        "BLEU, baseline": fixed(summary.bleu_baseline, 2),
        "BLEU, adaptive": fixed(summary.bleu_adaptive, 2),
        "Cased BLEU, baseline": fixed(summary.cased_bleu_baseline, 2),
        "Cased BLEU, adaptive": fixed(summary.cased_bleu_adaptive, 2),
        **{f"Failures of {check}": change(summary.check_failures.get(check)) for check in Check},
        "Edit rate, baseline": percent(summary.edit_rate_baseline),
        "Edit rate, adaptive": percent(summary.edit_rate_adaptive),
        "Segments per second": fixed(summary.segments_per_second, 1),
        "Latency p50, ms": fixed(summary.latency_ms.p50, 1),
        "Latency p99, ms": fixed(summary.latency_ms.p99, 1),
    }


def side_by_side(runs: Sequence[ComparedRun]) -> TextTable:
    columns = [figures(run) for run in runs]
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def against_first(runs: Sequence[ComparedRun]) -> TextTable:
    tests = [paired_test(run, runs[0]) for run in runs[1:]]
    rows = {
        "Segments shared with the first": [fixed(t.segments) if t else "none" for t in tests],
        "BLEUMIX per segment against it": [signed(t.mean, 2) if t else "–" for t in tests],
        "p, paired and two-sided": [probability(t.p_value) if t else "–" for t in tests],
    }
    return [[name, "", *cells] for name, cells in rows.items()]


def write_page(runs: Sequence[ComparedRun], table: TextTable, out: Path) -> None:
    page = render("comparison.html", name="comparison", runs=runs, table=table)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")
