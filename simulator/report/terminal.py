"""Prints a run's summary: results on standard output, warnings on standard error."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from simulator.analysis.folder import REPORT
from simulator.analysis.summary import Cell, ResultTable, Summary, SummaryTotals
from simulator.analysis.tables import BY_BLOCK, CORPUS_SCORES
from simulator.report.wording import (
    against_memory,
    cell,
    fixed,
    harmed_kinds,
    headline,
    measured,
    quality,
    ranking,
    saved,
    significance,
    time_saved,
)

UNLIMITED = 10_000  # Columns. A table that is squeezed into the terminal loses digits.

# Users' text and paths pass through these, so nothing is taken for markup.
results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def show_summary(summary: Summary, folder: Path) -> None:
    """Print the main tables, the headline and the totals, and then any warnings."""
    main_tables = [t for t in summary.tables("tables") if t["title"] in (BY_BLOCK, CORPUS_SCORES)]
    for table in main_tables + summary.tables("intervals"):
        # Where post-edits depart from the clean reference, the note says what flatters learning.
        show_table(table, with_note="Clean gain" in table["columns"])
    results.print(headline(summary.modes))
    if len(summary.modes) > 1:
        results.print(ranking(summary.modes))
    elif summary.segments:
        sentences = (
            significance(summary.verdict),
            time_saved(summary.verdict),
            measured(summary.method),
            quality(summary),
            harmed_kinds(summary),
        )
        results.print("\n".join(filter(None, sentences)))
        _show_totals(summary)
    for check in summary.thresholds:
        verdict = "passed" if check.passed else "FAILED"
        results.print(f"Threshold {check.name} = {check.limit:g}: {verdict} at {check.value:.6g}")
    for warning in summary.warnings:
        messages.print(f"Warning: {warning}", style="yellow")
    results.print(f"Report: {folder / REPORT}")


def _show_totals(summary: Summary) -> None:
    latency = summary.latency_ms
    cased = f"{fixed(summary.cased_bleu_baseline, 1)} and {fixed(summary.cased_bleu_adaptive, 1)}"
    results.print(
        f"{summary.segments:,} segments in {summary.seconds:,.1f} s "
        f"({summary.segments_per_second:,.1f} per second); "
        f"suggestions took {latency.p50:,.0f} ms, p99 {latency.p99:,.0f} ms\n"
        f"Cumulative BLEUMIX difference: {summary.cumulative_bleumix_difference:+,.1f} "
        "against the suggestions' post-edits, as BLEU is\n"
        f"BLEU: {summary.bleu_baseline:.1f} baseline, {summary.bleu_adaptive:.1f} adaptive "
        f"(cased: {cased})\n"
        f"Edits per 100 words: {100 * summary.edit_rate_baseline:.1f} baseline, "
        f"{100 * summary.edit_rate_adaptive:.1f} adaptive"
    )
    if summary.memory_baseline:
        results.print(against_memory(summary.memory_baseline, summary.edit_rate_adaptive))
    if summary.check_failures:
        counts = (f"{check} {a:,} → {b:,}" for check, (a, b) in summary.check_failures.items())
        results.print(f"Check failures, baseline → adaptive: {', '.join(counts)}")
    if summary.kinds.keys() - {"faithful"}:
        columns = "Segments", "Editing saved", "Gain per segment", "Clean gain", "Taught errors"
        rows = [_kind_row(kind, totals) for kind, totals in summary.kinds.items()]
        _show_table(["Kind", *columns, ""], rows)


def _kind_row(kind: str, totals: SummaryTotals) -> list[Cell]:
    verdict, gains = totals.verdict, (f"{totals.gain:+.2f}", f"{totals.clean_gain:+.2f}")
    harm = "harmful" * verdict.is_harmful
    return [kind, totals.segments, saved(verdict), *gains, verdict.taught_errors, harm]


def show_table(table: ResultTable, with_note: bool = False) -> None:
    results.print(table["title"], style="bold")
    if with_note:
        results.print(table["note"])
    _show_table(table["columns"], table["rows"])


def _show_table(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    table = Table(columns[0], box=None, pad_edge=False)
    for column in columns[1:]:
        table.add_column(column, justify="right")
    for row in rows:
        table.add_row(*("" if value is None else cell(value) for value in row))
    table.width = results.measure(table, options=results.options.update_width(UNLIMITED)).maximum
    results.print(table, "", crop=False)
