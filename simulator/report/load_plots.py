"""A simulation's throughput, latency, lag and faults over time."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from simulator.analysis.summary import Summary
from simulator.report.data import ReportData
from simulator.report.plots import COLOURS, MAX_POINTS, Line, draw

LOAD_POINTS = 60  # The most time slices in the chart of throughput.
ERROR = "error"


def throughput(data: ReportData) -> list[Line]:
    times = np.concatenate([series.times for series in data.curves.values()])
    end = max(times.max(), 1e-3)
    count = int(np.clip(min(2 * end, len(times) // 10), 1, LOAD_POINTS))
    segments, edges = np.histogram(np.clip(times, 0, end), count, (0, end))
    return [((edges[:-1] + edges[1:]) / 2, segments * count / end)]


def latency(data: ReportData, summary: Summary) -> list[Line]:
    """By when each wait began. The summary has the requests that got no post-edit too."""
    slices = summary.latency or data.latencies.over_time()
    # None becomes NaN, which breaks the line where nobody waited.
    times, p50, p99 = np.array([(each.time, each.p50, each.p99) for each in slices], float).T
    return [(times, p50), (times, p99)]


def lag(summary: Summary) -> list[Line]:
    return [([time for time, _ in summary.lag], [events for _, events in summary.lag])]


def fault_times(summary: Summary) -> Mapping[str, Sequence[float]]:
    """Of the faults of single events, and of errors, by kind."""
    return summary.event_faults | ({ERROR: summary.error_times} if summary.error_times else {})


def faults(times: Mapping[str, Sequence[float]], end: float, width: float) -> Figure:
    """A row for each kind, with a tick wherever there was one."""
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
