"""What old and large profiles cost, against an earlier release. Prints tables of docs/capacity.md.

    python benchmarks/old_profiles.py MODEL CHECKOUT FOLDER --text CORPUS... --memory CORPUS

CHECKOUT first learns a profile of 30,000 post-edits, in about 15 minutes. That is kept in FOLDER
for later runs. The rest takes about as long again, and the machine must be doing nothing else.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import heading, machine, row
from old_profiles_capacity import compare_capacity
from old_profiles_tasks import read_pairs

HERE = Path(__file__).parents[1]
TASKS = Path(__file__).with_name("old_profiles_tasks.py")
PARTS = "load", "forget", "huge", "seed", "capacity"


def run(checkout: Path, task: str, model: Path, data: Path, segments: int, corpora: list) -> dict:
    command = [sys.executable, TASKS, task, model, data, str(segments), *corpora]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return json.loads(subprocess.check_output(command, env=environment))


def on_both(asked: argparse.Namespace, task: str, folders: list[Path]) -> list[dict]:
    """This checkout's figures and the other's, side by side on a core each."""
    size, corpora = (asked.pairs, [asked.memory]) if task == "seed" else (0, asked.text)
    with ThreadPoolExecutor() as pool:
        sides = zip((HERE, asked.checkout), folders, strict=True)
        jobs = [pool.submit(run, side, task, asked.model, at, size, corpora) for side, at in sides]
    return [job.result() for job in jobs]


def show(measure: str, ours: dict, theirs: dict) -> None:
    seconds = ours["seconds"], theirs["seconds"], theirs["seconds"] / ours["seconds"]
    row(measure, *seconds, ours["wait"], theirs["wait"])


def stored_profile(asked: argparse.Namespace, scratch: Path) -> None:
    aged = asked.folder / f"other-{asked.segments}"
    if not aged.exists():
        run(asked.checkout, "age", asked.model, aged, asked.segments, asked.text)
    folders = [shutil.copytree(aged, scratch / side) for side in ("ours", "theirs")]
    size = f"{asked.segments:,} segments"
    for task, measure in (
        ("load", f"First answer from {size}, just after the upgrade"),
        ("load", "The same from then on"),
        ("forget", f"Forgetting one of {size}"),
    ):
        if task in asked.only:
            show(measure, *on_both(asked, task, folders))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "model", "checkout", "folder":
        parser.add_argument(name, type=Path)
    parser.add_argument("--text", type=Path, nargs="+", required=True, help="to post-edit")
    parser.add_argument("--memory", type=Path, required=True, help="to seed")
    parser.add_argument("--segments", type=int, default=30_000)
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    asked = parser.parse_args()
    print(machine())
    heading("Measure", "Seconds", "The other's", "Times as fast", "Longest wait", "The other's")
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if {"load", "forget"} & {*asked.only}:
            stored_profile(asked, scratch)
        new = [scratch / "new ours", scratch / "new theirs"]
        if "huge" in asked.only:
            show("A segment of 19,000 characters", *on_both(asked, "huge", new))
        if "seed" in asked.only:
            show(f"Seeding {asked.pairs:,} pairs", *on_both(asked, "seed", new))
            show("First answer from that profile", *on_both(asked, "load", new))
    if "capacity" in asked.only:
        pairs = read_pairs(asked.model, asked.text)
        asyncio.run(compare_capacity(asked.model, asked.checkout, pairs))


if __name__ == "__main__":
    main()
