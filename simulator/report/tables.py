"""An experiment's tables, as `summary.json` stores them, and as CSV and LaTeX."""

import csv
from collections.abc import Iterator
from io import StringIO
from typing import TypedDict

import msgspec

from onlinemt.scoring.significance import Estimate
from simulator.analysis.summary import Summary
from simulator.report.spreadsheet import escape_formula
from simulator.report.wording import cell

Cell = str | int | float | Estimate | None

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}"}  # After the end of a row, these would be its options.
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "\n": " "}
)


class ResultTable(TypedDict):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]  # The first cell names its row.


def stored_tables(summary: Summary, key: str) -> list[ResultTable]:
    """Those under `intervals` or `tables` in the summary's details."""
    return msgspec.convert(summary.details.get(key, []), list[ResultTable])


def as_csv(table: ResultTable) -> str:
    """A figure with an interval takes three columns: itself, and the interval's ends."""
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
    """A `tabular` for the package booktabs, with the table's note as a comment."""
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
