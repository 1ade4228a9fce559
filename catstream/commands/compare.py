from pathlib import Path
from typing import Annotated

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from onlinemt.errors import InputError
from simulator.analysis.folder import REPORT
from simulator.report import comparison
from simulator.report.comparison import findings


def compare(
    folders: Annotated[list[Path], Argument(metavar="RUN RUN...", help="Run folders.")],
    out: Annotated[Path | None, Option(help="Also write an HTML page, with curves.")] = None,
) -> None:
    """Say which run is better on the segments they share, and set their figures side by side."""
    if len(folders) < 2:
        raise InputError("Name at least two runs to compare.")
    if out and (out.suffix != ".html" or out.name == REPORT):
        raise InputError(f"--out needs a name that ends in .html, other than {REPORT}.")
    runs = comparison.read_runs(folders)
    print(*findings(runs), sep="\n")
    sections = [comparison.side_by_side(runs), comparison.against_first(runs)]
    sections.append([row for row in comparison.settings_table(runs) if row[0] != "mode"])
    table = Table("", box=SIMPLE_HEAD)
    for run in runs:
        table.add_column(Text(run.name), justify="right", overflow="fold")
    for section in sections:
        for row in section:
            table.add_row(*map(Text, row))
        table.add_section()
    Console().print(table)
    if out:
        comparison.write_page(runs, out)
        print(f"Wrote {out}")
