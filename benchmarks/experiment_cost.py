"""What `experiment` costs beyond translating and learning. Prints docs/experiments.md's table.

    python benchmarks/experiment_cost.py CORPUS MODEL [--blocks 5 --blocks 1]

Both are timed as whole programs, from start-up to exit. It fails unless the experiment's TER is
sacrebleu's.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import heading, machine, row
from pytest import approx
from sacrebleu.metrics import TER

BARE_LOOP = """
import sys, time
from itertools import islice
from onlinemt import Model, Profile, warm_up
from onlinemt.corpora import Corpus

model = Model.load(sys.argv[2])
pairs = iter(Corpus(sys.argv[1], model.source_language, model.target_language))
warm_up(model)
start = time.perf_counter()
for _ in range(int(sys.argv[3])):
    profile = Profile(model)
    for pair in islice(pairs, 1_000):
        profile.learn(profile.translate(pair.source), pair.target)
print(time.perf_counter() - start)
"""


def timed(*arguments: object) -> tuple[float, float, str]:
    """Seconds on the clock, CPU seconds in all its processes, and the output."""
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]), output


def check_ter(folder: Path) -> None:
    rows = list(map(json.loads, (folder / "segments.jsonl").read_text("utf-8").splitlines()))
    scores = json.loads((folder / "summary.json").read_bytes())["details"]["tables"][1]
    texts = [each["suggestion"] for each in rows], [[each["reference"] for each in rows]]
    theirs = TER(normalized=True, asian_support=True).corpus_score(*texts).score
    assert scores["rows"][-1][scores["columns"].index("TER")] == approx(theirs, abs=1e-9)
    print(f"\nTER is sacrebleu's on the last run: {theirs:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("model")
    parser.add_argument("--blocks", type=int, action="append")
    asked = parser.parse_args()
    print(machine())
    ratios = "Ratio", "Ratio to the loop alone", "Ratio of CPU time"
    heading("Blocks of 1,000", "Bare loop, s", "Experiment, s", *ratios)
    with TemporaryDirectory() as folder:
        for blocks in asked.blocks or (5, 1):
            bare, bare_cpu, loop = timed("-c", BARE_LOOP, asked.corpus, asked.model, blocks)
            flags = "--model", asked.model, "--blocks", blocks, "--out", folder
            whole, cpu, _ = timed("-m", "catstream", "experiment", asked.corpus, *flags)
            row(blocks, bare, whole, whole / bare, whole / float(loop), cpu / bare_cpu)
        check_ter(Path(folder))


if __name__ == "__main__":
    main()
