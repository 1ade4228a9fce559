"""Reads and writes Moses's N-best lists: number ||| translation ||| features ||| score."""

import unicodedata
from collections.abc import Iterable, Mapping
from math import isfinite
from pathlib import Path

import msgspec
import numpy as np

from onlinemt.engines.interface import Candidate
from onlinemt.engines.model import EngineModel
from onlinemt.errors import MAX_PIECE_WORDS, InputError
from onlinemt.formats.files import lines
from onlinemt.phrase_based.features import COUNT
from onlinemt.phrase_based.model import PhraseModel
from onlinemt.phrase_based.moses import PLACES
from onlinemt.profile.model import Model

USAGE = "nbest:LISTS,SOURCES"


class Lists:
    """The engine `nbest`. An entry's number is that of a line in the file of sources, from 0."""

    def __init__(self, argument: str, source_language: str, target_language: str) -> None:
        lists, sources = _two_paths(argument)
        if not (lists and sources):
            raise InputError(f"Write the engine as {USAGE}, with the paths of two files.")
        self._sources = Path(sources)
        keys = list(map(_key, lines(self._sources)))
        found: list[list[Candidate]] = [[] for _ in keys]
        for place, line in enumerate(lines(Path(lists)), 1):
            if line.strip():
                number, candidate = _parse(line, f"{lists}, line {place}")
                if number >= len(keys):
                    raise InputError(f"{lists}, line {place}: {sources} has {len(keys):,} lines")
                found[number].append(candidate)
        self._lists = {key: each for key, each in zip(keys, found, strict=True) if each}
        self.gives_one_translation = all(len(each) <= 1 for each in found)

    def translate(self, source: str, size: int) -> list[Candidate]:
        if _key(source) not in self._lists:
            raise InputError(f"There is no list for {source[:60]!r}: see {self._sources}.")
        return sorted(self._lists[_key(source)], key=lambda each: -each.score)[:size]


def write_lists(translations: Mapping[str, str], prefix: Path) -> str:
    """Write a list of one translation for each source, and return the engine that reads them."""
    escaped = (_key(text).replace("|", "&#124;") for text in translations.values())
    files = {
        f"{prefix.resolve()}.nbest": [f"{n} ||| {x} ||| ||| 0" for n, x in enumerate(escaped)],
        f"{prefix.resolve()}.sources": list(map(_key, translations)),
    }
    prefix.parent.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        Path(name).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")
    return f"nbest:{','.join(files)}"


def _two_paths(argument: str) -> tuple[str, str]:
    """Split `LISTS,SOURCES` at the comma that ends a file's name, as a path may have others."""
    commas = (at for at, mark in enumerate(argument) if mark == ",")
    at = next((at for at in commas if Path(argument[:at]).is_file()), argument.rfind(","))
    return argument[: max(0, at)], argument[at + 1 :]


def _key(source: str) -> str:
    return unicodedata.normalize("NFC", " ".join(source.split()))


def _parse(line: str, where: str) -> tuple[int, Candidate]:
    try:
        number, text, _, score, *_ = line.split("|||")
        if int(number) >= 0 and isfinite(float(score)):
            return int(number), Candidate(text.strip().replace("&#124;", "|"), float(score))
    except ValueError:
        pass
    raise InputError(f"{where}: expected number ||| translation ||| features ||| score")


# The features have the names and signs that they have in an exported moses.ini.
COLUMNS = [first + k for first, size, _ in PLACES.values() for k in range(size)]
SIGNS = [sign for _, size, sign in PLACES.values() for _ in range(size)]
SCORES = " ".join(f"{name}={' %s' * size}" for name, (_, size, _) in PLACES.items()) + " ||| %s\n"


def moses_list(model: Model, number: int, source: str, size: int) -> str:
    """Return a source's list. Only the decoder, on a segment of one piece, gives features."""
    protected = model.protect(source)
    sentence = model.tokenize(protected.text)
    texts: Iterable[str]
    if isinstance(model, PhraseModel) and 0 < len(sentence.words) <= MAX_PIECE_WORDS:
        nbest = model.decoder.decode(sentence, model.weights, size)
        texts = map(model.detokenizer(sentence), nbest)
        values, scores = nbest.features, nbest.scores
    else:
        found = [Candidate(model.best(protected.text), 0.0)]
        if isinstance(model, EngineModel) and sentence.words:
            found = model.candidates(protected.text)[:size]
        texts, scores = (text for text, _ in found), np.array([score for _, score in found])
        values = np.zeros((len(found), COUNT))
    rows = np.column_stack([values[:, COLUMNS] * SIGNS, scores]).astype(float).round(4)
    numbers = msgspec.json.encode(rows.ravel().tolist()).decode()[1:-1]  # Far quicker than `%g`.
    tails = (SCORES * len(rows) % tuple(numbers.split(","))).splitlines(keepends=True)
    lines: dict[str, str] = {}
    for text, tail in zip(map(protected.restore, texts), tails, strict=True):
        lines.setdefault(text, f"{number} ||| {text.replace('|||', '&#124;' * 3)} ||| {tail}")
    return "".join(lines.values())
