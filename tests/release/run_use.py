"""The commands that wrote the stored runs, and what of a run is the same every time."""

import csv
import json
import re
from pathlib import Path

from tests.release.recorded import without

SIMULATE = "simulate text/documents --model models/plain --src en --tgt es --workers 1 --scenario"
RUNS = {
    "simulate": f"{SIMULATE} scenarios/kinds.toml",
    "experiment": "experiment text/documents --model models/plain --src en --tgt es --mode oracle "
    "--train text/train --mode full --blocks 2 --block-size 5 --quality chrf --aggressiveness 0.5 "
    "--nbest 20 --constraints 2 --without language-model --seed 1",
}


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text("utf-8"))


def repeatable_rows(folder):
    lines = Path(folder, "segments.jsonl").read_text("utf-8").splitlines()
    rows = (without(json.loads(line), "time", "latency_ms", "profile_bytes") for line in lines)
    return sorted(rows, key=lambda row: (row["mode"], row["translator"], row["seq"]))


def columns(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def numbers(text):
    return sorted(set(re.findall(r"\d+(?:\.\d+)?", text)))


def repeatable_summary(whole, earlier=None):
    """Without the columns that were added to the tables of an `earlier` one, at their ends."""
    clocks = "seconds", "segments_per_second", "latency_ms", "lag", "notices", "thresholds"
    found = without(whole, *clocks, "run", "version", "versions", "signatures", "warnings")
    tables = zip(
        *(each["details"].get("tables", ()) for each in (whole, earlier or whole)), strict=True
    )
    rows = (row[: len(old["columns"])] for table, old in tables for row in table["rows"])
    return found | {"details": [cell for row in rows for cell in row if isinstance(cell, float)]}
