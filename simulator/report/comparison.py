"""Sets runs side by side, each tested against the first on the segments that they share."""

from collections.abc import Sequence
from pathlib import Path

from onlinemt.checks import Check
from simulator.report.pairing import ComparedRun, paired_test
from simulator.report.ranking import differing_settings, findings
from simulator.report.render import render
from simulator.report.wording import cell, change, fixed, percent, probability, signed

TextTable = list[list[str]]  # Each row is its name, then a cell per run.


def read_runs(folders: Sequence[Path]) -> list[ComparedRun]:
    """They are called by their folders' own names, unless two have the same."""
    are_distinct = len({folder.name for folder in folders}) == len(folders)
    return [ComparedRun(folder, folder.name if are_distinct else "") for folder in folders]


def figures(run: ComparedRun) -> dict[str, str]:
    summary = run.summary
    return {
        "Mode": run.mode + (" (interrupted)" if summary.interrupted else ""),
        "Segments": fixed(summary.segments),
        "Cumulative BLEUMIX difference": signed(summary.cumulative_bleumix_difference),
        "Difference per segment": signed(summary.gain, 2),
        "Clean gain per segment": signed(summary.clean_gain, 2),
        "p against its baseline": probability(summary.p_value),
        "BLEU, baseline": fixed(summary.bleu_baseline, 2),
        "BLEU, adaptive": fixed(summary.bleu_adaptive, 2),
        "Cased BLEU, baseline": fixed(summary.cased_bleu_baseline, 2),
        "Cased BLEU, adaptive": fixed(summary.cased_bleu_adaptive, 2),
        **{f"Failures of {check}": change(summary.check_failures.get(check)) for check in Check},
        "Edit rate, baseline": percent(summary.edit_rate_baseline),
        "Edit rate, adaptive": percent(summary.edit_rate_adaptive),
        "Errors": fixed(summary.counts.get("errors", 0)),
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


def settings_table(runs: Sequence[ComparedRun]) -> TextTable:
    return [[name, *map(cell, values)] for name, values in differing_settings(runs).items()]


def write_page(runs: Sequence[ComparedRun], out: Path) -> None:
    page = render(
        "comparison.html",
        name="comparison",
        runs=runs,
        findings=findings(runs),
        leads=[test.differences if (test := paired_test(run, runs[0])) else [] for run in runs],
        settings=settings_table(runs),
        table=against_first(runs) + side_by_side(runs),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")
