"""A corpus in any of the formats."""

import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from onlinemt.corpora.aligned import AlignedReader
from onlinemt.corpora.choice import Wanted, check_wanted
from onlinemt.corpora.files import extension
from onlinemt.corpora.pair import Pair, Reader
from onlinemt.corpora.po import PoReader
from onlinemt.corpora.table import TableReader
from onlinemt.corpora.tmx import TmxReader
from onlinemt.corpora.xliff import XliffReader
from onlinemt.errors import InputError

READERS: dict[str, Callable[[Path, Wanted], Reader]] = {
    ".tmx": TmxReader,
    ".po": PoReader,
    **dict.fromkeys([".xliff", ".xlf", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff"], XliffReader),
    **dict.fromkeys([".csv", ".tsv", ".tab"], TableReader),
}


class Corpus:
    """The usable pairs of a file, in its order. Each iteration reads the file afresh.

    `path` is a TMX, XLIFF, PO, TSV or CSV file, or the prefix of line-aligned files.
    The languages may be left out where the file has just two.
    """

    def __init__(
        self,
        path: str | Path,
        source_language: str | None = None,
        target_language: str | None = None,
    ) -> None:
        self.path = Path(path)
        self.skipped = 0  # Pairs with an empty side, so far in the latest iteration.
        self._wanted = (source_language or None, target_language or None)
        check_wanted(self._wanted)
        reader = READERS.get(extension(self.path), AlignedReader)
        if reader is not AlignedReader and not self.path.is_file():
            raise InputError(f"{self.path}: no such file")
        self._reader = reader(self.path, self._wanted)

    @property
    def source_language(self) -> str:
        return self._language(0, "source", "--src")

    @property
    def target_language(self) -> str:
        return self._language(1, "target", "--tgt")

    def __iter__(self) -> Iterator[Pair]:
        self.skipped = 0
        for source, target, document in self._reader:
            pair = Pair(tidy(source), tidy(target), tidy(document))
            if pair.source and pair.target:
                yield pair
            else:
                self.skipped += 1

    def _language(self, side: int, role: str, flag: str) -> str:
        if language := self._wanted[side] or self._reader.languages[side]:
            return language
        raise InputError(f"{self.path} does not name its {role} language: give it with {flag}")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()
