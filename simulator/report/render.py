"""Turns templates, figures and numbers into one HTML file that needs nothing else."""

import re
from collections.abc import Sequence
from importlib.resources import files
from io import StringIO
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from agents.monitor.word_diff import word_diff
from simulator.report import load_plots, plots, variant_plots, variants, wording

SPARKLINE_POINTS = 60
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= wording.FILTERS | {"svg": svg, "sparkline": sparkline}
    environment.filters |= {"by_time": plots.by_time, "by_segment": plots.by_segment}
    environment.filters |= variants.FILTERS | {"gains_plot": variant_plots.gains}
    theme = (files("agents.monitor") / "static" / "theme.css").read_text(encoding="utf-8")
    environment.globals |= {"theme": Markup(theme), "word_diff": word_diff, "plots": plots}
    environment.globals["load_plots"] = load_plots
    return environment.get_template(template).render(values)


def svg(figure: Figure) -> Markup:
    """The figure as inline SVG that takes its colours and its font from the page."""
    text = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "catstream"}):
        figure.savefig(text, format="svg", transparent=True, metadata=NO_METADATA)
    drawing = text.getvalue()
    drawing = drawing[drawing.index("<svg") :]
    for name, colour in plots.COLOURS.items():
        drawing = drawing.replace(colour, f"var(--{name})")
    return Markup(re.sub(r'font-family: [^;"]*;?', "", drawing))


def sparkline(differences: Sequence[float], points: int = SPARKLINE_POINTS) -> str:
    """The points of a small cumulative curve, in a box 100 wide and 20 high."""
    curve = np.cumsum([0.0, *differences])
    curve = curve[np.linspace(0, len(curve) - 1, min(len(curve), points)).astype(int)]
    heights = 19 - 18 * (curve - curve.min()) / (np.ptp(curve) or 1)
    across = np.linspace(0, 100, len(curve))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True))
