"""Writes an experiment's tables and plots as files for a paper."""

import re
from pathlib import Path
from typing import Any

from matplotlib import rc_context

from simulator.analysis.folder import read_rows, read_summary
from simulator.report import variant_plots
from simulator.report.plots import plot_blocks
from simulator.report.tables import as_csv, as_latex, stored_tables

TABLES, PLOTS = "tables", "plots"
# Publishers refuse Matplotlib's default of Type 3 fonts. Fixed ids make the files repeatable.
STYLE: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "catstream"}


def write_exports(folder: Path) -> None:
    """Each table as CSV and LaTeX, and each plot as PDF and SVG, in the experiment's folder."""
    summary = read_summary(folder)
    intervals = stored_tables(summary, "intervals")
    for name in TABLES, PLOTS:
        (folder / name).mkdir(exist_ok=True)
    for suffix in ".csv", ".tex":  # An earlier experiment may have had it, and this one not.
        (folder / TABLES / "against-the-first").with_suffix(suffix).unlink(missing_ok=True)
    for table in intervals + stored_tables(summary, "tables"):
        path = folder / TABLES / re.sub(r"\W+", "-", table["title"].lower())
        path.with_suffix(".csv").write_text(as_csv(table), encoding="utf-8", newline="")
        path.with_suffix(".tex").write_text(as_latex(table), encoding="utf-8")
    rows = list(read_rows(folder))
    figures = {
        "gains": variant_plots.gains(intervals[0]),
        "curves": variant_plots.curves(rows),
        "blocks": plot_blocks(rows),
    }
    with rc_context(STYLE):
        for name, figure in figures.items():
            figure.savefig(folder / PLOTS / f"{name}.pdf", metadata={"CreationDate": None})
            figure.set_layout_engine("none")  # It has been laid out.
            figure.savefig(folder / PLOTS / f"{name}.svg", metadata={"Date": None})
