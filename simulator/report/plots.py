"""Draws the plots of reports and experiments, with Matplotlib."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from statistics import fmean
from textwrap import fill
from typing import Any, Literal

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.typing import LineStyleType
from numpy.typing import NDArray

from onlinemt.scoring.significance import CONFIDENCE, Estimate
from simulator.analysis.figures import Figures
from simulator.analysis.folder import read_rows, read_summary
from simulator.analysis.rows import Row
from simulator.analysis.summary import ResultTable, Summary, TimedNotice

# The light theme's colours. In a page, each is replaced by the CSS variable that it is named for.
SERIES = ("#0a9680", "#4263eb", "#e07b00", "#c2379b", "#7a4fd8", "#1a9ad0", "#7d8f12", "#9a6546")
COLOURS = {"line": "#e3e6eb", "muted": "#5b6575", "loss": "#c9304f"} | {
    f"series-{index}": colour for index, colour in enumerate(SERIES)
}
# Publishers refuse Matplotlib's default of Type 3 fonts. Fixed ids make the files repeatable.
FILE_STYLE: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "catstream"}
MAX_POINTS = 1200  # About one for each pixel of the widest chart.
MAX_NUMBERED_MARKS = 12  # More numbers would overlap.

Line = tuple[Any, Any]  # The x and y values, as anything that Matplotlib takes.
Size = tuple[float, float]  # Inches.

CHARACTERS_PER_INCH = 6  # Of a figure's width, that a label may take in one line.
LOAD_POINTS = 60  # The most time slices in the chart of throughput.
ERROR = "error"


def save_plots(folder: Path) -> Path:
    """Save an experiment's plots as PDF and SVG, and return the folder that holds them."""
    (out := folder / "plots").mkdir(exist_ok=True)
    rows, against_baseline = list(read_rows(folder)), read_summary(folder).tables("intervals")[0]
    plots = {"gains": gains(against_baseline), "curves": curves(rows), "blocks": plot_blocks(rows)}
    with rc_context(FILE_STYLE):
        for name, figure in plots.items():
            figure.savefig(out / f"{name}.pdf", metadata={"CreationDate": None})
            figure.set_layout_engine("none")  # It has been laid out.
            figure.savefig(out / f"{name}.svg", metadata={"Date": None})
    return out


def plot_blocks(rows: Iterable[Row]) -> Figure:
    """Draw an experiment's cumulative BLEUMIX difference: a panel per variant, a curve per block.

    Save it with `plot_blocks(read_rows(folder)).savefig("blocks.png")`.
    """
    modes = Figures(rows).by(lambda row: row.label)
    count = max(1, len(modes))
    columns = 2 if count == 4 else min(3, count)
    lines = -(-count // columns)
    figure = Figure(figsize=(4.2 * columns, 3.2 * lines), dpi=110, layout="constrained")
    for index, (mode, figures) in enumerate(modes.items(), 1):
        blocks = by_block(figures)
        axes = figure.add_subplot(lines, columns, index)
        draw(axes, list(blocks.values()), "Segments")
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
    """Draw a line chart, with a dashed vertical line at each of `marks`."""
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
    _style(axes, grid="y")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−")))


def _style(axes: Axes, grid: Literal["x", "y"]) -> None:
    axes.grid(axis=grid, color=COLOURS["line"], linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=COLOURS["muted"])


def by_segment(differences: Sequence[float]) -> Line:
    """Return the curve of the cumulative difference after each segment."""
    return downsampled(np.arange(len(differences) + 1), np.cumsum([0.0, *differences]))


def by_time(figures: Figures) -> Line:
    """Return the curve of the cumulative difference over the run's seconds."""
    rows = sorted(figures.rows, key=lambda row: row.time)
    times, differences = [row.time for row in rows], [row.difference for row in rows]
    return downsampled(np.array([0.0, *times]), np.cumsum([0.0, *differences]))


def by_block(figures: Figures) -> dict[str, Line]:
    """Return the curve of the cumulative difference in each block."""
    blocks = figures.by(lambda row: row.translator)
    return {name: by_segment(block.differences) for name, block in blocks.items()}


def downsampled(x: NDArray, y: NDArray) -> Line:
    kept = np.linspace(0, len(x) - 1, min(len(x), MAX_POINTS)).round().astype(int)
    return x[kept], y[kept]


DASHES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.")  # For when the colours run out.


def gains(table: ResultTable, width: float = 6.0) -> Figure:
    """Draw each variant's gain with its interval, from the table against the baseline."""
    found = {str(label): gain for label, gain, *_ in table["rows"] if isinstance(gain, Estimate)}
    labels = [fill(label, int(CHARACTERS_PER_INCH * width)) for label in found]
    lines = 1 + max(label.count("\n") for label in labels)
    figure = Figure(figsize=(width, 0.7 + (0.12 + 0.15 * lines) * len(found)), layout="constrained")
    axes = figure.add_subplot()
    for place, (gain, colour) in enumerate(zip(found.values(), cycle(SERIES))):
        axes.errorbar(gain.value, place, xerr=gain.margin, fmt="o", color=colour, capsize=3)
    axes.axvline(0, color=COLOURS["muted"], linewidth=0.7, zorder=1)
    axes.set_yticks(range(len(found)), labels, parse_math=False)
    axes.set_ylim(len(found) - 0.5, -0.5)
    label = f"BLEUMIX gained per segment, with its {CONFIDENCE:.0%} interval"
    figure.supxlabel(label, color=COLOURS["muted"], fontsize=9)
    _style(axes, grid="x")
    return figure


def curves(rows: Iterable[Row]) -> Figure:
    """Draw each variant's cumulative BLEUMIX difference, as the mean over its blocks and seeds."""
    differences: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        differences[row.label][row.seq].append(row.difference)
    lines = [
        by_segment([fmean(by_seq.get(seq, [0])) for seq in range(max(by_seq) + 1)])
        for by_seq in differences.values()
    ]
    columns = 2 if max(map(len, differences)) <= 40 else 1
    figure = Figure(figsize=(6, 3.2 + 0.2 * len(lines) / columns), layout="constrained")
    axes = figure.add_subplot()
    draw(axes, lines, "Segments")
    drawn = axes.lines[: len(lines)]
    for index, line in enumerate(drawn):
        line.set_linestyle(DASHES[index // len(SERIES) % len(DASHES)])
    axes.set_ylabel("Cumulative BLEUMIX difference", fontsize=9, color=COLOURS["muted"])
    legend = figure.legend(
        drawn, differences, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def throughput(rows: Sequence[Row]) -> list[Line]:
    """Return the curve of scored segments per second."""
    times = np.array([row.time for row in rows])
    end = max(times.max(), 1e-3)
    count = int(np.clip(min(2 * end, len(times) // 10), 1, LOAD_POINTS))
    segments, edges = np.histogram(np.clip(times, 0, end), count, (0, end))
    return [((edges[:-1] + edges[1:]) / 2, segments * count / end)]


def latency(summary: Summary) -> list[Line]:
    """Return the curves of p50 and p99, over the times at which the waits began."""
    # None becomes NaN, which breaks the line where nobody waited.
    slices = np.array([(each.time, each.p50, each.p99) for each in summary.latency], float)
    times, p50, p99 = slices.reshape(-1, 3).T
    return [(times, p50), (times, p99)]


def lag(summary: Summary) -> list[Line]:
    return [([time for time, _ in summary.lag], [events for _, events in summary.lag])]


def fault_times(summary: Summary) -> Mapping[str, Sequence[float]]:
    """Return the times of the faults of single events, and of the errors, by kind."""
    return summary.event_faults | ({ERROR: summary.error_times} if summary.error_times else {})


def faults(times: Mapping[str, Sequence[float]], end: float, width: float) -> Figure:
    """Draw a row for each kind of fault, with a tick at each time that it happened."""
    figure = Figure(figsize=(width, 0.6 + 0.26 * len(times)), layout="constrained")
    axes = figure.add_subplot()
    end = max(end, 1e-3, *map(max, times.values()))
    draw(axes, [], "Seconds", end)
    axes.lines[0].remove()  # The line at zero.
    for row, (kind, each) in enumerate(times.items()):
        ticks = np.unique(np.round(np.divide(each, end) * MAX_POINTS)) * end / MAX_POINTS
        colour = COLOURS["loss" if kind == ERROR else "series-2"]
        axes.plot(ticks, np.full(len(ticks), row), "|", color=colour, markersize=9, clip_on=False)
    labels = [f"{kind.replace('_', ' ')} ({len(each):,})" for kind, each in times.items()]
    axes.set_yticks(range(len(times)))
    axes.yaxis.set_major_formatter(lambda row, _: labels[int(row)])
    axes.set_ylim(len(times) - 0.5, -0.5)
    return figure
