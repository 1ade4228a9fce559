"""The streams that settings are chosen on, and those that results are reported on."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from onlinemt.corpora import Corpus, Pair

BLOCK = 1_000
DOMAINS = ("legal", "medical", "software")


class Stream(NamedTuple):
    name: str
    model: Path
    pairs: list[Pair]


def read(corpora: Path, name: str) -> list[Pair]:
    return list(Corpus(corpora / name, "en", name.partition("/")[0][-2:]))


def shuffled(pairs: list[Pair]) -> list[Pair]:
    return Random(0).sample(pairs, len(pairs))


def later(pairs: list[Pair]) -> list[Pair]:
    """The part of a domain set that shares no document and no source with its test lines."""
    tested = pairs[:BLOCK]
    sources, document = {pair.source for pair in tested}, tested[-1].document
    rest = pairs[BLOCK:]
    return [pair for pair in rest if pair.document != document and pair.source not in sources]


def development(corpora: Path, es: Path, fr: Path) -> list[Stream]:
    pool = read(corpora, "europarl-en-fr/pool")
    domains = {name: later(read(corpora, f"domains-en-es/{name}")) for name in DOMAINS}
    return [
        Stream("Europarl es", es, read(corpora, "europarl-en-es/dev")),
        *(Stream(f"Europarl fr {n}", fr, pool[n * BLOCK :][:BLOCK]) for n in (0, 10)),
        Stream("Europarl fr, shuffled", fr, shuffled(pool)[:BLOCK]),
        *(Stream(name, es, pairs[:BLOCK]) for name, pairs in domains.items()),
        *(Stream(f"Europarl fr {n}", fr, pool[n * BLOCK :][:BLOCK]) for n in (3, 6, 14, 18)),
    ]


def test(corpora: Path, es: Path, fr: Path) -> list[Stream]:
    europarl = [
        Stream(f"Europarl en-{language}", model, read(corpora, f"europarl-en-{language}/test"))
        for language, model in (("es", es), ("fr", fr))
    ]
    return [
        *europarl,
        *(Stream(f"{name}, shuffled", model, shuffled(pairs)) for name, model, pairs in europarl),
        *(Stream(name, es, read(corpora, f"domains-en-es/{name}")[:BLOCK]) for name in DOMAINS),
    ]
