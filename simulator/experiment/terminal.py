"""Prints an experiment's results."""

from pathlib import Path

from rich.table import Table

from simulator.analysis.folder import REPORT
from simulator.analysis.summary import Summary
from simulator.report.exports import PLOTS, TABLES
from simulator.report.tables import ResultTable, stored_tables
from simulator.report.terminal import messages, results, show_summary
from simulator.report.variants import headline, ranking
from simulator.report.wording import cell

UNLIMITED = 10_000  # Columns. A table that is squeezed into the terminal loses digits.


def show_experiment(summary: Summary, folder: Path) -> None:
    for table in stored_tables(summary, "tables")[:2] + stored_tables(summary, "intervals"):
        _show(table)
    if len(summary.modes) == 1:
        show_summary(summary, folder)
    else:
        results.print(headline(summary.modes), ranking(summary.modes), sep="\n")
        for warning in summary.warnings:
            messages.print(f"Warning: {warning}", style="yellow")
        results.print(f"Report: {folder / REPORT}")
    results.print(f"Tables and plots: {folder / TABLES} and {folder / PLOTS}")


def _show(table: ResultTable) -> None:
    first, *others = table["columns"]
    drawn = Table(first, box=None, pad_edge=False)
    for column in others:
        drawn.add_column(column, justify="right")
    for row in table["rows"]:
        drawn.add_row(*("" if value is None else cell(value) for value in row))
    drawn.width = results.measure(drawn, options=results.options.update_width(UNLIMITED)).maximum
    results.print(table["title"], style="bold")
    results.print(drawn, "", crop=False)
