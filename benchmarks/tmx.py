"""Reads a small and a large TMX file, and one with dates, for their memory and CPU time.

    python benchmarks/tmx.py [MEGABYTES]

The baseline is lxml's streaming parser passing once over the same file and extracting nothing.
"""

import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from onlinemt.corpora import Pair, write_tmx

READERS = {
    "baseline": """
from lxml import etree
for units, (_, unit) in enumerate(etree.iterparse(sys.argv[1], tag="tu"), 1):
    unit.clear()
    while unit.getprevious() is not None:
        del unit.getparent()[0]
""",
    "catstream": """
from onlinemt.corpora import Corpus
units = sum(1 for _ in Corpus(sys.argv[1]))
""",
}
REPORT = """
usage = resource.getrusage(resource.RUSAGE_SELF)
print(units, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def pairs(is_dated: bool) -> Iterator[Pair]:
    for number in count():
        yield Pair(
            f"Article {number} applies to every product that is placed on the market. " * 2,
            f"El artículo {number} se aplica a todo producto que se comercialice. " * 2,
            f"regulation-{number // 500}",
            time=1.7e9 + number if is_dated else None,
        )


def generate(path: Path, megabytes: int, is_dated: bool) -> None:
    with path.open("wb") as file:
        enough = (pair if file.tell() < megabytes * 1e6 else None for pair in pairs(is_dated))
        for piece in write_tmx(iter(enough.__next__, None), "en", "es"):
            file.write(piece.encode())


def measure(reader: str, path: Path) -> list[float]:
    """Units read, CPU seconds and peak MiB, in a process of their own."""
    command = [sys.executable, "-c", f"import resource, sys{READERS[reader]}{REPORT}", str(path)]
    return [float(word) for word in subprocess.check_output(command).split()]


def main(megabytes: int) -> None:
    print("| File | Pairs | Peak memory | Baseline's | CPU time | Against baseline |")
    print("| ---: | ---: | ---: | ---: | ---: | ---: |")
    with TemporaryDirectory() as folder:
        path = Path(folder, "memory.tmx")
        for size, is_dated in (
            (max(1, megabytes // 100), False),
            (megabytes, False),
            (megabytes, True),
        ):
            generate(path, size, is_dated)
            units, base_seconds, base_memory = measure("baseline", path)
            read, seconds, memory = measure("catstream", path)
            assert read == units
            name = f"{size:,} MB, dated" if is_dated else f"{size:,} MB"
            print(
                f"| {name} | {read:,.0f} | {memory:.0f} MiB | {base_memory:.0f} MiB "
                f"| {seconds:.1f} s | {seconds / base_seconds:.1f}× |"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
