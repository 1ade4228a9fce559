"""The reports' figures, drawn with Matplotlib."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from simulator.analysis.rows import Row
from simulator.analysis.summary import TimedNotice
from simulator.report.data import ReportData, TimeSeries

# The light theme's colours. In a page, each is replaced by the CSS variable that it is named for.
SERIES = ("#0a9680", "#4263eb", "#e07b00", "#c2379b", "#7a4fd8", "#1a9ad0", "#7d8f12", "#9a6546")
COLOURS = {"line": "#e3e6eb", "muted": "#5b6575", "loss": "#c9304f"} | {
    f"series-{index}": colour for index, colour in enumerate(SERIES)
}
MAX_POINTS = 1200  # About one for each pixel of the widest chart.
MAX_NUMBERED_MARKS = 12  # More numbers would overlap.

Line = tuple[Any, Any]  # Its x and y values, as anything that Matplotlib takes.
Size = tuple[float, float]  # Inches.


def plot_blocks(rows: Iterable[Row]) -> Figure:
    """An experiment's cumulative BLEUMIX difference: a panel per mode, a curve per block.

    Save it with `plot_blocks(read_rows(folder)).savefig("blocks.png")`.
    """
    modes = ReportData(rows, mode="").blocks
    count = max(1, len(modes))
    columns = 2 if count == 4 else min(3, count)
    lines = -(-count // columns)
    figure = Figure(figsize=(4.2 * columns, 3.2 * lines), dpi=110, layout="constrained")
    for index, (mode, blocks) in enumerate(modes.items(), 1):
        axes = figure.add_subplot(lines, columns, index)
        draw(axes, [by_segment(block) for block in blocks.values()], "Segments")
        axes.set_title(mode, loc="left", fontsize=11, fontweight="bold", parse_math=False)
        if index == 1:
            legend = axes.legend(axes.lines[: len(blocks)], list(blocks), frameon=False, fontsize=8)
            for text in legend.get_texts():
                text.set_parse_math(False)
    figure.supylabel("Cumulative BLEUMIX difference", fontsize=10, color=COLOURS["muted"])
    return figure


def chart(
    lines: Sequence[Line],
    x_label: str,
    size: Size,
    marks: Sequence[TimedNotice] = (),
    end: float | None = None,
) -> Figure:
    """A line chart, with a dashed vertical line at each of `marks`."""
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot()
    draw(axes, lines, x_label, end)
    for number, mark in enumerate(marks, 1):
        colour = COLOURS["loss" if mark.kind == "fault" else "muted"]
        axes.axvline(mark.time, color=colour, linewidth=0.8, linestyle=(0, (4, 3)), alpha=0.8)
        if len(marks) <= MAX_NUMBERED_MARKS:
            top = axes.get_xaxis_transform()
            axes.text(mark.time, 1.02, str(number), transform=top, ha="center", size=8, c=colour)
    return figure


def draw(axes: Axes, lines: Sequence[Line], x_label: str, end: float | None = None) -> None:
    for (x, y), colour in zip(lines, cycle(SERIES)):
        has_dots = np.size(x) == 1 or np.isnan(y).any()  # A value between two gaps has no line.
        axes.plot(x, y, color=colour, linewidth=1.6, marker="." if has_dots else "", markersize=3)
        if len(lines) == 1:
            axes.fill_between(x, y, color=colour, alpha=0.1, linewidth=0)
    axes.axhline(0, color=COLOURS["muted"], linewidth=0.7, zorder=1.8)
    axes.set_xlim(0, end or None)
    axes.set_xlabel(x_label, color=COLOURS["muted"], fontsize=9)
    axes.grid(axis="y", color=COLOURS["line"], linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=COLOURS["muted"])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))


def by_segment(differences: Sequence[float]) -> Line:
    """The cumulative difference after each segment."""
    return downsampled(np.arange(len(differences) + 1), np.cumsum([0.0, *differences]))


def by_time(series: TimeSeries) -> Line:
    """The cumulative difference over the run's seconds."""
    order = np.argsort(series.times, kind="stable")
    times, values = np.take(series.times, order), np.take(series.values, order)
    return downsampled(np.append(0.0, times), np.append(0.0, np.cumsum(values)))


def downsampled(x: NDArray, y: NDArray) -> Line:
    kept = np.linspace(0, len(x) - 1, min(len(x), MAX_POINTS)).round().astype(int)
    return x[kept], y[kept]
