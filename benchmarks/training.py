"""How training's time and memory grow with the corpus.

    python benchmarks/training.py TRAIN DEV --src en --tgt fr [--peer COMMAND]

Each size is set against the smallest. The peer's command is a whole pipeline on the whole corpus.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import heading, machine, row

from onlinemt.corpora import Corpus, write_tmx


def measure(command: list) -> list[float]:
    """Elapsed and CPU seconds, and the largest process's gigabytes."""
    start, process = time.monotonic(), subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return [time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train", type=Path)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--src", required=True)
    parser.add_argument("--tgt", required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[16_500, 165_000])
    parser.add_argument("--peer")
    asked = parser.parse_args()
    found = {}
    for size in asked.sizes:
        with TemporaryDirectory() as folder:
            pairs, corpus = (
                islice(Corpus(asked.train, asked.src, asked.tgt), size),
                Path(folder, "train.tmx"),
            )
            corpus.write_text("".join(write_tmx(pairs, asked.src, asked.tgt)), encoding="utf-8")
            flags = "--dev", asked.dev, "--out", Path(folder, "model")
            found[size] = measure([sys.executable, "-m", "catstream", "train", corpus, *flags])
    if asked.peer:
        found["Peer"] = measure(shlex.split(asked.peer))
    print(machine())
    heading("Pairs", "Seconds", "CPU time, s", "Largest memory, GB")
    for name, figures in found.items():
        smallest = zip(figures, found[asked.sizes[0]], strict=True)
        row(name, *(f"{this:,.1f} ({this / first:.1f} times)" for this, first in smallest))


if __name__ == "__main__":
    main()
