"""An engine's output on file: N-best lists in Moses's format."""

import unicodedata
from collections.abc import Mapping
from math import isfinite
from pathlib import Path

from onlinemt.engines.interface import Candidate
from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import lines

USAGE = "nbest:LISTS,SOURCES"


class Lists:
    """Each line is `number ||| translation ||| features ||| score`, for a line of the sources."""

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
    """Either path may have commas of its own, so the split is at one that ends a file's name."""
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
