"""The streams that the neural learner's settings are chosen on, and those it is reported on."""

from pathlib import Path
from typing import NamedTuple

from texts import BLOCK, later, read, shuffled

from onlinemt.corpora import Pair

MODEL = "google-t5/t5-small"
DOMAINS = {
    "legal": "domains-en-fr/legal",
    "medical": "domains-en-fr/medical",
    "software": "domains-en-fr/software",
    "legal-de": "domains-en-de/legal",
}


class NeuralStream(NamedTuple):
    name: str
    language: str  # The target's. Every source is English.
    pairs: list[Pair]


def development(corpora: Path) -> dict[str, NeuralStream]:
    texts = {name: later(read(corpora, path)) for name, path in DOMAINS.items()}
    return _streams(texts | {"europarl": read(corpora, "europarl-en-fr/pool")})


def test(corpora: Path) -> dict[str, NeuralStream]:
    texts = {name: read(corpora, path) for name, path in DOMAINS.items()}
    europarl = read(corpora, "europarl-en-fr/test")
    return _streams(texts | {"europarl": europarl, "europarl-shuffled": shuffled(europarl)})


def _streams(texts: dict[str, list[Pair]]) -> dict[str, NeuralStream]:
    return {
        name: NeuralStream(name, "de" if name.endswith("-de") else "fr", pairs[:BLOCK])
        for name, pairs in texts.items()
    }
