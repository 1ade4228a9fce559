"""Writes `report.html`."""

from pathlib import Path

from agents.monitor.totals import OFTEN
from onlinemt.scoring.totals import ScoreTotals
from simulator.analysis.figures import BANDS
from simulator.analysis.folder import REPORT, read_rows, read_summary
from simulator.report.data import ReportData
from simulator.report.render import render
from simulator.report.tables import stored_tables
from simulator.report.translators import points_of
from simulator.report.variants import best_of

MAX_TRANSLATORS = 20  # Rows of their table, so that the file stays small.
OPENED_CURVES = 3  # The translators whose segments it holds.


def write_report(folder: Path) -> Path:
    """Write the report of the run in `folder`, and return its path."""
    folder = Path(folder)
    summary = read_summary(folder)
    data = ReportData(read_rows(folder), mode=best_of(summary.modes))
    experiment = "kafka" not in summary.settings  # An experiment has no transport.
    worst_first = sorted(
        data.translators.values(), key=lambda t: (t.scores.clean_difference, t.name)
    )
    rows = (row for row in read_rows(folder) if row.label == data.mode)
    repeated, *fuzzy, unmatched = (data.bands[label] for label in BANDS)
    page = render(
        "report.html",
        name=summary.run or folder.resolve().name,
        summary=summary,
        data=data,
        intervals=stored_tables(summary, "intervals"),
        experiment=experiment,
        bands=[(label, data.bands[label]) for label in BANDS],
        repeated=repeated,
        fuzzy=ScoreTotals.merged(fuzzy),
        unmatched=unmatched,
        translators=worst_first[:MAX_TRANSLATORS],
        points={} if experiment else points_of(worst_first[:OPENED_CURVES], rows),
        losing=sum(each.scores.clean_difference < 0 for each in worst_first),
        altering=sorted(each.name for each in worst_first if each.altered_share > OFTEN),
        marks=[mark for mark in summary.notices if mark.kind in ("stage", "fault")],
    )
    path = folder / REPORT
    path.write_text(page, encoding="utf-8")
    return path
