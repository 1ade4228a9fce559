"""Writes `report.html`: one file, with its plots inside, that needs nothing else."""

import heapq
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from agents.monitor.totals import OFTEN
from agents.monitor.views import word_diff
from onlinemt.scoring.totals import ScoreTotals
from simulator.analysis.figures import Figures
from simulator.analysis.folder import REPORT, read_rows, read_summary
from simulator.analysis.rows import Row
from simulator.analysis.summary import main_variant
from simulator.report import plots, wording

EXAMPLES = 4  # Of the best segments, of the worst, and of those that fail a check.
# Short segments swing by 100 points and would crowd out the rest, so they have places of their own.
SHORT_WORDS, SHORT_EXAMPLES = 3, 3
# These keep the file small enough to send by mail.
MAX_TRANSLATORS = 20  # Rows of the table of translators.
OPENED_CURVES = 3  # Translators whose curves open their segments.
OPENED_SEGMENTS = 100  # Segments that one such curve opens.
SPARKLINE_POINTS = 60
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


class Point(NamedTuple):
    """A segment, and the part of its curve's width, from 0 to 1, that opens it."""

    row: Row
    left: float
    width: float


def write_report(folder: Path) -> Path:
    """Write the report of the run in `folder`, and return its path.

    The curves and tables cover every variant. The bands, translators and examples are those of
    the main variant.
    """
    summary, whole = read_summary(folder), Figures(read_rows(folder))
    variants, label = whole.by(lambda row: row.label), main_variant(summary.modes)
    main = variants.get(label, whole)
    bands = {name: part.totals for name, part in main.by_band().items()}
    repeated, *fuzzy, unmatched = bands.values()
    translators = main.by(lambda row: row.translator)
    worst_first = sorted(translators, key=lambda n: (translators[n].totals.clean_difference, n))
    altered = {
        n: sum(row.altered for row in each.rows) / len(each) for n, each in translators.items()
    }
    page = render(
        "report.html",
        name=summary.run or folder.resolve().name,
        summary=summary,
        experiment="kafka" not in summary.settings,  # An experiment has no transport.
        variants=variants,
        label=label,
        main=main,
        curves=whole.by(lambda row: (row.label, row.kind)),
        marks=[mark for mark in summary.notices if mark.kind in ("stage", "fault")],
        bands=bands,
        repeated=repeated,
        fuzzy=ScoreTotals.merged(fuzzy),
        unmatched=unmatched,
        translators=translators,
        worst_first=worst_first[:MAX_TRANSLATORS],
        points={name: _points(translators[name]) for name in worst_first[:OPENED_CURVES]},
        losing=sum(each.totals.clean_difference < 0 for each in translators.values()),
        altered=altered,
        altering=sorted(name for name, share in altered.items() if share > OFTEN),
        # An exact match shows recall, which needs no example.
        best=_extremes(row for row in main.rows if row.difference > 0 and row.match < 100),
        worst=_extremes(row for row in main.rows if row.difference < 0),
        harmed=list(filter(_fails_a_new_check, main.rows))[:EXAMPLES],
    )
    path = folder / REPORT
    path.write_text(page, encoding="utf-8")
    return path


def _extremes(rows: Iterable[Row]) -> list[Row]:
    """Pick the long and the short segments with the largest differences, no source twice."""
    by_source: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: -abs(row.difference)):
        by_source.setdefault(row.source, row)
    long = [row for row in by_source.values() if row.words > SHORT_WORDS]
    short = [row for row in by_source.values() if row.words <= SHORT_WORDS]
    return long[:EXAMPLES] + short[:SHORT_EXAMPLES]


def _fails_a_new_check(row: Row) -> bool:
    return not set(row.failed_checks_suggestion or ()) <= set(row.failed_checks_baseline or ())


def _points(translator: Figures) -> list[Point]:
    """Pick the segments at which a curve moves most. Each opens from the span nearest to it."""
    count, steps = len(translator), translator.differences
    places = sorted(heapq.nlargest(OPENED_SEGMENTS, range(count), key=lambda at: abs(steps[at])))
    edges = [0, *((a + b + 1) / 2 / count for a, b in pairwise(places)), 1]
    return [
        Point(translator.rows[place], left, right - left)
        for place, (left, right) in zip(places, pairwise(edges), strict=True)
    ]


def render(template: str, **values: Any) -> str:
    """Fill in a template, which may use the functions of `wording` and `plots`."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    drawing = svg, sparkline, plots.by_time, plots.by_segment
    environment.filters |= wording.FILTERS | {function.__name__: function for function in drawing}
    theme = (files("agents.monitor") / "static" / "theme.css").read_text(encoding="utf-8")
    environment.globals |= {"theme": Markup(theme), "word_diff": word_diff, "plots": plots}
    return environment.get_template(template).render(values)


def svg(figure: Figure) -> Markup:
    """Draw a figure as inline SVG that takes its colours and its font from the page."""
    text = StringIO()
    with rc_context(plots.FILE_STYLE):
        figure.savefig(text, format="svg", transparent=True, metadata=NO_METADATA)
    drawing = text.getvalue()
    drawing = drawing[drawing.index("<svg") :]
    for name, colour in plots.COLOURS.items():
        drawing = drawing.replace(colour, f"var(--{name})")
    return Markup(re.sub(r'font-family: [^;"]*;?', "", drawing))


def sparkline(differences: Sequence[float], points: int = SPARKLINE_POINTS) -> str:
    """Return the points of a small cumulative curve, in a box 100 wide and 20 high."""
    curve = np.cumsum([0.0, *differences])
    curve = curve[np.linspace(0, len(curve) - 1, min(len(curve), points)).astype(int)]
    heights = 19 - 18 * (curve - curve.min()) / (np.ptp(curve) or 1)
    across = np.linspace(0, 100, len(curve))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True))
