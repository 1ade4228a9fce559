from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simulator.report.exports import write_csv
from simulator.report.wording import counted


def export(
    folder: Annotated[Path, Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path | None, Option(help="The file.", show_default="RUN/segments.csv")] = None,
) -> None:
    """Write a run's segments as CSV that is safe to open in a spreadsheet."""
    out = out or folder / "segments.csv"
    print(f"Wrote {counted(write_csv(folder, out), 'segment')} to {out}")
