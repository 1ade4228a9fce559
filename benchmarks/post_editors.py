"""Sets simulated post-editors against real ones: their think times, and the `light` kind's edits.

    python benchmarks/post_editors.py CORPORA [--fit]

`--fit` searches for the options of `light` again, in place of using its defaults.
"""

import argparse
import csv
from collections.abc import Iterable, Iterator
from itertools import product
from math import log
from pathlib import Path
from random import Random
from statistics import fmean, quantiles, stdev
from typing import NamedTuple

from figures import heading, row

from onlinemt.formats.files import lines
from onlinemt.scoring.verdict import SECONDS_PER_WORD
from simulator.scenario.kinds import SegmentToEdit, aligned, edit_rate, light
from simulator.translators.load import think_seconds

NEWS = [f"news-{n}" for n in range(5)]
PEOPLE = dict.fromkeys(NEWS, "es") | {"nlp-a": "fr", "nlp-b": "fr"}
DRAWS = 20  # Of each segment's think time and post-edit, so that the seed hardly matters.
FIT_SEEDS = 3
# A reluctance above a half would make a wholly wrong suggestion look cheap to mend.
GRID = {"rate": (0.6, 0.7, 0.8, 0.9, 1), "reluctance": (0, 0.25, 0.5), "skip": (0, 0.02, 0.04)}


class Segment(NamedTuple):
    """A row of a log."""

    source: str
    mt: str
    post_edit: str
    document: str
    seconds: float
    reference: str = ""  # An independent translation, which only `news` has.


def file_of(corpora: Path, name: str, extension: str) -> Path:
    return corpora / f"postedits-en-{PEOPLE[name]}" / f"{name}.{extension}"


def read(corpora: Path, name: str) -> list[Segment]:
    columns = [lines(file_of(corpora, name, each)) for each in ("en", "mt", PEOPLE[name], "docs")]
    columns.append(times(file_of(corpora, name, "times")))
    if name in NEWS:
        columns.append(lines(file_of(corpora, name, "ref")))
    return [Segment(*cells) for cells in zip(*columns, strict=True)]


def times(path: Path) -> Iterator[float]:
    """`news` times each line. `nlp` times each abstract, which its lines share evenly."""
    for record in csv.DictReader(lines(path), delimiter="\t"):
        if "milliseconds" in record:
            yield int(record["milliseconds"]) / 1000
        else:
            count = int(record["lines"])
            yield from count * [int(record["seconds"]) / count]


def simulated(segments: list[Segment]) -> list[float]:
    random = Random(0)
    return [think_seconds(s.source, s.mt, s.post_edit, random) for s in segments * DRAWS]


def spread(seconds: list[float]) -> list[str]:
    fifth, *_, ninety_fifth = cuts = quantiles(seconds, n=20)
    rounded = (f"{value:.0f}" for value in (fmean(seconds), fifth, cuts[9], ninety_fifth))
    return [*rounded, f"{stdev(map(log, seconds)):.2f}"]


def check_think_times(people: dict[str, list[Segment]]) -> None:
    news = [segment for name in NEWS for segment in people[name]]
    independent = [s._replace(post_edit=s.reference) for s in news]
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


def habits(segments: list[Segment]) -> tuple[float, float, float]:
    """Measure in percent the segments left alone, the edits per word, and the edits that recur.

    An edit recurs if the same words were replaced by the same words earlier in the log.
    """
    words = [len(s.post_edit.split()) for s in segments]
    rates = [edit_rate(s.mt, s.post_edit) for s in segments]
    edits = [(a, b) for s in segments for a, b in aligned(s.mt, s.post_edit) if a != b]
    alone = fmean(s.mt == s.post_edit for s in segments)
    return 100 * alone, 100 * fmean(rates, words), 100 - 100 * len(set(edits)) / max(1, len(edits))


def habits_of_light(segments: list[Segment], seeds: int, **options: float) -> list[float]:
    def post_edited(seed: int) -> Iterator[Segment]:
        for number, s in enumerate(segments):
            random = Random(f"{seed} {number}")
            shown = SegmentToEdit(s.source, s.mt, s.reference, "light", number, random, seed)
            yield s._replace(post_edit=light(shown, **options))

    return means(habits(list(post_edited(seed))) for seed in range(seeds))


def means(rows: Iterable[Iterable[float]]) -> list[float]:
    return [fmean(column) for column in zip(*rows, strict=True)]


def fit(segments: list[Segment], real: list[float]) -> dict[str, float]:
    """Choose the options of the grid that give the least squared relative error."""

    def error(options: dict[str, float]) -> float:
        found = habits_of_light(segments, FIT_SEEDS, **options)
        return sum((ours / theirs - 1) ** 2 for ours, theirs in zip(found, real, strict=True))

    return min((dict(zip(GRID, each, strict=True)) for each in product(*GRID.values())), key=error)


def check_light(people: dict[str, list[Segment]], refit: bool) -> None:
    """Fit on two people's earlier documents, and test on the other three's later ones."""
    text = people["news-0"]
    half = next(
        n for n in range(len(text) // 2, len(text)) if text[n].document != text[n - 1].document
    )
    fitted = {name: people[name][:half] for name in NEWS[:2]}
    held_out = {name: people[name][half:] for name in NEWS[2:]}
    options = fit(text[:half], means(map(habits, fitted.values()))) if refit else {}
    print("\nOptions of `light`:", options or "its defaults")
    heading("Post-editor", "Segments", "Left alone, %", "Edits per 100 words", "Recurring, %")
    for part, logs in ("fitted", fitted), ("held out", held_out):
        for name, segments in logs.items():
            row(f"{name}, {part}", len(segments), *habits(segments))
        row(f"`light`, {part}", len(segments), *habits_of_light(segments, DRAWS, **options))
    retyped = [s._replace(post_edit=s.reference) for s in text[half:]]
    row("`faithful`, held out", len(retyped), *habits(retyped))
    for name in sorted(people.keys() - NEWS):  # With no reference, `light` cannot play these.
        row(f"{name}, another job", len(retyped), *habits(people[name][: len(retyped)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--fit", action="store_true")
    asked = parser.parse_args()
    people = {name: read(asked.corpora, name) for name in PEOPLE}
    check_think_times(people)
    check_light(people, asked.fit)


if __name__ == "__main__":
    main()
