"""Exports a run's segments and tables as CSV that is safe in a spreadsheet, and as LaTeX."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.formats.table_files import escape_formula
from onlinemt.scoring.significance import Estimate
from simulator.analysis.folder import REPORT, SEGMENTS, SUMMARY, read_rows, read_summary
from simulator.analysis.rows import Row
from simulator.analysis.summary import Cell, ResultTable
from simulator.report.wording import cell

COLUMNS = (
    *("mode", "translator", "profile", "kind", "document", "seq"),
    *("source", "baseline", "suggestion", "reference", "match"),
    *("bleumix_baseline", "bleumix_suggestion", "difference", "clean_difference"),
    *("edits_baseline", "edits_suggestion", "words", "time", "latency_ms"),
    *("failed_checks_baseline", "failed_checks_suggestion", "variant", "clean", "method"),
)

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}"}  # After the end of a row, these would be its options.
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "\n": " "}
)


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


def write_tables(folder: Path) -> Path:
    """Write a run's tables as CSV and LaTeX, and return the folder that holds them."""
    summary = read_summary(folder)
    (out := folder / "tables").mkdir(exist_ok=True)
    for suffix in (
        ".csv",
        ".tex",
    ):  # An earlier experiment may have had this table, and this one not.
        (out / "against-the-first").with_suffix(suffix).unlink(missing_ok=True)
    for table in summary.tables("intervals") + summary.tables("tables"):
        path = out / re.sub(r"\W+", "-", table["title"].lower())
        path.with_suffix(".csv").write_text(as_csv(table), encoding="utf-8", newline="")
        path.with_suffix(".tex").write_text(as_latex(table), encoding="utf-8")
    return out


def as_csv(table: ResultTable) -> str:
    """Format a table as CSV. A figure with an interval gets two more columns, for its ends."""
    columns = [list(column) for column in zip(table["columns"], *table["rows"], strict=True)]
    text = StringIO()
    csv.writer(text).writerows(zip(*(each for c in columns for each in _flat(c)), strict=True))
    return text.getvalue()


def _flat(column: list[Cell]) -> Iterator[list[str | float]]:
    name, *cells = column
    values = [each.value if isinstance(each, Estimate) else each for each in column]
    yield ["" if value is None else escape_formula(value) for value in values]
    if any(isinstance(each, Estimate) for each in cells):
        for end, sign in ("low", -1), ("high", 1):
            yield [f"{name}, {end}", *(_end(each, sign) for each in cells)]


def _end(figure: Cell, sign: int) -> str | float:
    if not isinstance(figure, Estimate) or figure.margin is None:
        return ""
    return round(figure.value + sign * figure.margin, 4)


def as_latex(table: ResultTable) -> str:
    """Format a table as a `tabular` for booktabs, with the table's note as a comment."""
    header, *rows = (
        " & ".join(cell(value).translate(LATEX) for value in row) + r" \\"
        for row in [list[Cell](table["columns"]), *table["rows"]]
    )
    lines = (
        f"% {table['title']}. {' '.join(table['note'].split())}",
        rf"\begin{{tabular}}{{l{'r' * (len(table['columns']) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    )
    return "".join(f"{line}\n" for line in lines)
