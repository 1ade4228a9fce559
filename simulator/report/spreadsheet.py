"""A run's segments as CSV that is safe to open in a spreadsheet."""

import csv
import unicodedata
from pathlib import Path

from onlinemt.errors import InputError
from simulator.analysis.folder import REPORT, SEGMENTS, SUMMARY, read_rows, read_summary
from simulator.analysis.rows import Row

COLUMNS = (
    *("mode", "translator", "profile", "kind", "document", "seq"),
    *("source", "baseline", "suggestion", "reference", "match"),
    *("bleumix_baseline", "bleumix_suggestion", "difference", "clean_difference"),
    *("edits_baseline", "edits_suggestion", "words", "time", "latency_ms"),
    *("failed_checks_baseline", "failed_checks_suggestion", "variant"),
)
FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(folder: Path, out: Path) -> int:
    """Write a line per segment, and return their number. A failure leaves `out` as it was."""
    read_summary(folder)
    if out.resolve() in [(folder / name).resolve() for name in (SEGMENTS, SUMMARY, REPORT)]:
        raise InputError(f"{out} is part of the run. Choose another name.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write.")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f"{out.name}.partial")
    count = 0
    try:
        # Excel reads UTF-8 only after a byte-order mark.
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(COLUMNS)
            for row in read_rows(folder):
                writer.writerow(escape_formula(_cell(row, column)) for column in COLUMNS)
                count += 1
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return count


def _cell(row: Row, column: str) -> str | float:
    value = getattr(row, column)
    return " ".join(value or ()) if isinstance(value, tuple | None) else value


def escape_formula(value: str | float) -> str | float:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return round(value, 4)
    start = unicodedata.normalize("NFKC", value.lstrip()[:1])
    return f"'{value}" if start.startswith(FORMULA_SIGNS) else value
