"""Writes `report.html`."""

from pathlib import Path

from onlinemt.scoring.analysis import BANDS, band
from simulator.report.data import CLOSE_MATCH, ReportData
from simulator.report.render import render
from simulator.results.folder import REPORT, read_rows, read_summary

MAX_TRANSLATORS = 20


def write_report(folder: Path) -> Path:
    """Write the report of the run in `folder`, and return its path."""
    folder = Path(folder)
    summary = read_summary(folder)
    data = ReportData(read_rows(folder), mode=next(reversed(summary.modes), ""))
    worst_first = sorted(data.translators.items(), key=lambda item: item[1].difference)
    page = render(
        "report.html",
        name=summary.run or folder.resolve().name,
        summary=summary,
        data=data,
        experiment="kafka" not in summary.settings,  # An experiment has no transport.
        bands=[(label, data.bands[label]) for label in BANDS],
        repeated=data.bands[band(100)],
        unmatched=data.bands[band(CLOSE_MATCH - 1)],
        translators=worst_first[:MAX_TRANSLATORS],
        losing=sum(effort.difference < 0 for _, effort in worst_first),
        marks=[mark for mark in summary.notices if mark.kind in ("stage", "fault")],
    )
    path = folder / REPORT
    path.write_text(page, encoding="utf-8")
    return path
