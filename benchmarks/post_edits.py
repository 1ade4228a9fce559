"""Replays real post-edits, and checks think times against theirs. Prints docs/logs.md's tables.

    python benchmarks/post_edits.py CORPORA OUT [--es MODEL --fr MODEL]

OUT gets each person's log and runs. A run that is already there is not played again.
"""

import argparse
import csv
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from math import log
from pathlib import Path
from random import Random
from statistics import fmean, quantiles, stdev
from typing import NamedTuple

from figures import heading, row

from onlinemt.formats.files import lines
from onlinemt.scoring.totals import editing_saved
from simulator.analysis.folder import read_summary
from simulator.scenario.kinds import edit_rate
from simulator.translators.load import SECONDS_PER_WORD, think_seconds

PEOPLE = {f"news-{n}": "es" for n in range(5)} | {"nlp-a": "fr", "nlp-b": "fr"}
DRAWS = 20  # Of each segment's think time, so that the seed hardly matters.


class Segment(NamedTuple):
    """A row of a log."""

    source: str
    mt: str
    post_edit: str
    document: str
    time: str
    seconds: float


def file_of(corpora: Path, name: str, extension: str) -> Path:
    return corpora / f"postedits-en-{PEOPLE[name]}" / f"{name}.{extension}"


def read(corpora: Path, name: str) -> list[Segment]:
    columns = [lines(file_of(corpora, name, each)) for each in ("en", "mt", PEOPLE[name], "docs")]
    rows = zip(*columns, times(file_of(corpora, name, "times")), strict=True)
    return [Segment(*texts, *timing) for *texts, timing in rows]


def times(path: Path) -> Iterator[tuple[str, float]]:
    """`news` times each line. `nlp` times each abstract, which its lines share evenly."""
    for record in csv.DictReader(lines(path), delimiter="\t"):
        if "milliseconds" in record:
            yield "", int(record["milliseconds"]) / 1000
            continue
        start, count = datetime.fromisoformat(record["start"]), int(record["lines"])
        seconds = int(record["seconds"]) / count
        for line in range(count):
            yield (start + timedelta(seconds=line * seconds)).isoformat(), seconds


def simulated(segments: list[Segment]) -> list[float]:
    random = Random(0)
    return [think_seconds(s.source, s.mt, s.post_edit, random) for s in segments * DRAWS]


def spread(seconds: list[float]) -> list[str]:
    fifth, *_, ninety_fifth = cuts = quantiles(seconds, n=20)
    rounded = (f"{value:.0f}" for value in (fmean(seconds), fifth, cuts[9], ninety_fifth))
    return [*rounded, f"{stdev(map(log, seconds)):.2f}"]


def check_think_times(corpora: Path, people: dict[str, list[Segment]]) -> None:
    names = [name for name in people if name.startswith("news")]
    news = [segment for name in names for segment in people[name]]
    references = (text for name in names for text in lines(file_of(corpora, name, "ref")))
    independent = [s._replace(post_edit=text) for s, text in zip(news, references, strict=True)]
    heading("Seconds per segment of `news`", "Mean", "5%", "Median", "95%", "σ of the logarithm")
    row("Real", *spread([segment.seconds for segment in news]))
    row("Simulated, for the real post-edits", *spread(simulated(news)))
    row("Simulated, for an independent translation", *spread(simulated(independent)))

    heading("Edits per word, up to", "Segments", "Seconds per source word, real", "Simulated")
    least = -1.0
    for most, per_word in SECONDS_PER_WORD:
        band = [s for s in news if least < edit_rate(s.mt, s.post_edit) <= most]
        words = sum(len(segment.source.split()) for segment in band)
        row(most, len(band), sum(segment.seconds for segment in band) / words, per_word)
        least = most

    heading("Mean seconds per segment", *people)
    row("Real", *(round(fmean(s.seconds for s in segments)) for segments in people.values()))
    row("Simulated", *(round(fmean(simulated(segments))) for segments in people.values()))


def write_log(path: Path, segments: list[Segment]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Segment._fields, *segments])


def replay(path: Path, folder: Path, *flags: str) -> list[str]:
    if not (folder / "summary.json").exists() or read_summary(folder).interrupted:
        command = [sys.executable, "-m", "catstream", "simulate", path, "--out", folder, *flags]
        subprocess.run(command, stdout=sys.stderr, check=True)
    found = read_summary(folder)
    rates = found.edit_rate_baseline, found.edit_rate_adaptive
    return [
        f"{found.bleu_baseline:.1f} → {found.bleu_adaptive:.1f}",
        " → ".join(f"{100 * rate:.1f}" for rate in rates),
        f"{editing_saved(*rates):.1%}",
        f"{found.p_value:.4f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--es", help="the en-es model")
    parser.add_argument("--fr", help="the en-fr model")
    asked = parser.parse_args()
    people = {name: read(asked.corpora, name) for name in PEOPLE}
    check_think_times(asked.corpora, people)

    asked.out.mkdir(parents=True, exist_ok=True)
    columns = "BLEU", "Edits per 100 words", "Saved", "p"
    heading("On the logged MT", *columns)
    for name, language in PEOPLE.items():
        write_log(path := asked.out / f"{name}.csv", people[name])
        row(name, *replay(path, asked.out / f"{name}-logged", "--src=en", f"--tgt={language}"))
    heading("On the model", *columns)
    for name, language in PEOPLE.items():
        if model := getattr(asked, language):
            path = asked.out / f"{name}.csv"
            row(name, *replay(path, asked.out / f"{name}-model", f"--model={model}"))


if __name__ == "__main__":
    main()
