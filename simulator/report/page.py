"""Writes `report.html`."""

from pathlib import Path

from onlinemt.scoring.analysis import BANDS
from onlinemt.scoring.totals import ScoreTotals
from simulator.report.data import ReportData
from simulator.report.render import render
from simulator.report.tables import stored_tables
from simulator.report.variants import best_of
from simulator.results.folder import REPORT, read_rows, read_summary

MAX_TRANSLATORS = 20  # Rows of their table, so that the file stays small.


def write_report(folder: Path) -> Path:
    """Write the report of the run in `folder`, and return its path."""
    folder = Path(folder)
    summary = read_summary(folder)
    data = ReportData(read_rows(folder), mode=best_of(summary.modes))
    worst_first = sorted(data.translators.items(), key=lambda item: item[1].difference)
    repeated, *fuzzy, unmatched = (data.bands[label] for label in BANDS)
    page = render(
        "report.html",
        name=summary.run or folder.resolve().name,
        summary=summary,
        data=data,
        experiment="kafka" not in summary.settings,  # An experiment has no transport.
        intervals=stored_tables(summary, "intervals"),
        bands=[(label, data.bands[label]) for label in BANDS],
        repeated=repeated,
        fuzzy=ScoreTotals.merged(fuzzy),
        unmatched=unmatched,
        translators=worst_first[:MAX_TRANSLATORS],
        losing=sum(totals.difference < 0 for _, totals in worst_first),
        marks=[mark for mark in summary.notices if mark.kind in ("stage", "fault")],
    )
    path = folder / REPORT
    path.write_text(page, encoding="utf-8")
    return path
