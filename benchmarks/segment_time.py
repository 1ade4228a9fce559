"""CPU time per segment against another checkout.

    python benchmarks/segment_time.py CORPORA MODEL CHECKOUT

Both checkouts must be able to load MODEL. They take turns, so that a change in the machine's speed
affects both.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import texts
from figures import heading, machine, row
from texts import BLOCK, DOMAINS

from onlinemt import Model
from onlinemt.corpora import Pair

HERE = Path(__file__).parents[1]
STREAMS = "europarl-en-{}/test", *(f"domains-en-{{}}/{name}" for name in DOMAINS)
TURN = 50  # Segments.
# For each line of pairs, it prints the seconds that one profile takes to translate and learn them.
PLAY = """
import json, sys, time
from onlinemt import Model, Profile, warm_up

warm_up(model := Model.load(sys.argv[1]))
profile = Profile(model)
for pairs in map(json.loads, sys.stdin):
    start = time.process_time()
    for source, post_edit, _ in pairs:
        profile.learn(profile.translate(source), post_edit)
    print(time.process_time() - start, flush=True)
"""


def player(checkout: Path, model: Path) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-c", PLAY, model.resolve()],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds(process: subprocess.Popen[str], pairs: list[Pair]) -> float:
    print(json.dumps(pairs), file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "corpora", "model", "checkout":
        parser.add_argument(name, type=Path)
    asked = parser.parse_args()
    print(machine())
    heading("Stream", "The other checkout, ms", "This one", "Ratio")
    language = Model.load(asked.model).target_language
    for name in (each.format(language) for each in STREAMS):
        pairs = texts.read(asked.corpora, name)[:BLOCK]
        with player(asked.checkout, asked.model) as other, player(HERE, asked.model) as own:
            turns = [
                [seconds(each, pairs[start : start + TURN]) for each in (other, own)]
                for start in range(0, BLOCK, TURN)
            ]
        theirs, ours = (1000 * sum(each) / BLOCK for each in zip(*turns, strict=True))
        row(name, theirs, ours, ours / theirs)


if __name__ == "__main__":
    main()
