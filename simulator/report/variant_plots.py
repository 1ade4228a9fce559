"""The figures that set an experiment's variants side by side."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import cycle
from statistics import fmean
from textwrap import fill

from matplotlib.figure import Figure
from matplotlib.typing import LineStyleType

from onlinemt.scoring.significance import CONFIDENCE, Estimate
from simulator.analysis.rows import Row
from simulator.report.plots import COLOURS, SERIES, by_segment, draw
from simulator.report.tables import ResultTable

DASHES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.")  # For when the colours run out.
CHARACTERS_PER_INCH = 6  # Of a figure's width, that a label may take in one line.


def gains(table: ResultTable, width: float = 6.0) -> Figure:
    """Each variant's gain with its confidence interval, from the table against the baseline."""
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
    axes.grid(axis="x", color=COLOURS["line"], linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=COLOURS["muted"])
    return figure


def curves(rows: Iterable[Row]) -> Figure:
    """Each variant's cumulative BLEUMIX difference, as the mean over its blocks and seeds."""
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
