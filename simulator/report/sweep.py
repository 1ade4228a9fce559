"""Writes a sweep's table and its plot."""

from collections import defaultdict
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from onlinemt.scoring.significance import Estimate
from simulator.analysis.summary import ResultTable
from simulator.report.exports import as_csv, as_latex
from simulator.report.plots import COLOURS, FILE_STYLE, SERIES, draw

PANELS_ACROSS = 3
LABEL_CHARACTERS = 44  # That fit under a panel.


def write_sweep(table: ResultTable, keys: int, folder: Path) -> None:
    """Write the table, whose first `keys` columns hold what was varied, and its plot."""
    path = folder / "sweep"
    path.with_suffix(".csv").write_text(as_csv(table), encoding="utf-8", newline="")
    path.with_suffix(".tex").write_text(as_latex(table), encoding="utf-8")
    with rc_context(FILE_STYLE), rc_context({"text.parse_math": False}):
        figure = plot_sweep(table, keys)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # It has been laid out.
        figure.savefig(path.with_suffix(".svg"), metadata={"Date": None})
        figure.savefig(path.with_suffix(".png"), dpi=150)


def plot_sweep(table: ResultTable, keys: int) -> Figure:
    """Draw a panel for each estimate over the first key, with a series for the other keys."""
    columns, rows = table["columns"], table["rows"]
    panels = [at for at in range(len(columns)) if any(isinstance(r[at], Estimate) for r in rows)]
    series: defaultdict[str, list[Any]] = defaultdict(list)
    for row in rows:
        series[", ".join(f"{columns[at]} = {row[at]}" for at in range(1, keys))].append(row)
    values = list(dict.fromkeys(str(row[0]) for row in rows))
    try:
        places, is_scale = {value: float(value) for value in values}, True
    except ValueError:
        places, is_scale = {value: place for place, value in enumerate(values)}, False
    low, high = min(places.values()), max(places.values())
    width = high - low or 1

    across = 2 if len(panels) == 4 else min(PANELS_ACROSS, len(panels) or 1)
    down = -(-len(panels) // across)
    figure = Figure(figsize=(3.8 * across, 2.8 * down + 0.2 * len(series)), layout="constrained")
    for number, column in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, number)
        for index, ((name, own), colour) in enumerate(zip(series.items(), cycle(SERIES))):
            shift = 0.015 * width * (index - (len(series) - 1) / 2)  # Keeps the intervals apart.
            found = [(places[row[0]] + shift, row[column]) for row in own if row[column]]
            found.sort(key=lambda point: point[0])
            x, y = [place for place, _ in found], [each.value for _, each in found]
            margins = [float("nan") if e.margin is None else e.margin for _, e in found]
            line = "o-" if is_scale else "o"
            axes.errorbar(
                x, y, margins, fmt=line, color=colour, capsize=3, markersize=4, label=name
            )
        draw(axes, [], fill(columns[0], LABEL_CHARACTERS))
        margin = 0.08 * width if is_scale else 0.5
        axes.set_xlim(low - margin, high + margin)
        if not is_scale:
            labels = [fill(value, LABEL_CHARACTERS // 2, max_lines=2) for value in values]
            axes.set_xticks([*places.values()], labels, rotation=30, ha="right")
        axes.set_title(columns[column], loc="left", fontsize=10, color=COLOURS["muted"])
        if keys > 1 and number == 1:
            figure.legend(loc="outside lower center", frameon=False, fontsize=9)
    return figure
