"""How the benchmarks print their tables."""

import os
import platform
from collections.abc import Iterable


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def row(*cells: object) -> None:
    shown = (f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def table(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    heading(*columns)
    for cells in rows:
        row(*cells)
