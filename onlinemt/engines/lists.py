"""An engine's output on file: N-best lists in Moses's format."""

import unicodedata
from math import isfinite
from pathlib import Path

from onlinemt.corpora.files import lines
from onlinemt.engines.interface import Candidate
from onlinemt.errors import InputError

USAGE = "nbest:LISTS,SOURCES"


class Lists:
    """Each line is `number ||| translation ||| features ||| score`, for a line of the sources."""

    def __init__(self, argument: str, source_language: str, target_language: str) -> None:
        lists, _, sources = argument.rpartition(",")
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

    def translate(self, source: str, size: int) -> list[Candidate]:
        if _key(source) not in self._lists:
            raise InputError(f"There is no list for {source[:60]!r}: see {self._sources}.")
        return sorted(self._lists[_key(source)], key=lambda each: -each.score)[:size]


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
