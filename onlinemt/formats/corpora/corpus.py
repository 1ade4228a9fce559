"""A corpus in any of the formats, from one file or many."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.formats.corpora.choice import SIDES, check_wanted, common_languages
from onlinemt.formats.corpora.contents import Contents
from onlinemt.formats.corpora.newest import find_moves, moved
from onlinemt.formats.corpora.pair import Ban, Pair, Skip

MAX_CAUSES_SHOWN = 5  # A project's folder may have a file for each of a hundred other languages.


class Corpus:
    """The usable pairs of some files, in their order. Each iteration reads them afresh.

    `path` is a bilingual file, the prefix of line-aligned files, a folder or a zip, or is a list
    of those. The languages may be left out where the files have just two.
    """

    def __init__(
        self,
        path: str | Path | Iterable[str | Path],
        source_language: str | None = None,
        target_language: str | None = None,
    ) -> None:
        named = [path] if isinstance(path, str | os.PathLike) else path
        self.paths = list(dict.fromkeys(map(Path, named)))
        if not self.paths:
            raise InputError("a corpus needs at least one file")
        self.path = self.paths[0]
        self._wanted = (source_language or None, target_language or None)
        check_wanted(self._wanted)
        self._contents = Contents(self.paths, self._wanted)
        self.readers = self._contents.readers
        self._languages = common_languages({x: each.languages for x, each in self.readers.items()})
        # These two are as far as the latest iteration has come.
        self.skips: Counter[Skip] = Counter()
        self._bans: dict[Ban, None] = {}

    def __str__(self) -> str:
        return ", ".join(map(str, self.paths))

    @property
    def name(self) -> str:
        first, others = self.path.name or self.path.resolve().name, len(self.paths) - 1
        return f"{first} and {others:,} more" if others else first

    @property
    def source_language(self) -> str:
        return self._language(0)

    @property
    def target_language(self) -> str:
        return self._language(1)

    @property
    def skipped(self) -> int:
        return self.skips.total()

    @property
    def bans(self) -> list[Ban]:
        """What its glossaries forbid, unless another entry gives that wording for that source."""
        forbidden = dict(self._bans)
        if forbidden:
            for pair in self._pairs(Counter(), {}):
                forbidden.pop(Ban(pair.source, pair.target), None)
        return list(forbidden)

    def notes(self) -> list[str]:
        """What was skipped and why, as lines for the user."""
        lines = [
            f"Skipped {reason}: {self.skips[reason]:,}" for reason in Skip if self.skips[reason]
        ]
        causes, formats = self._contents.left_out, self._contents.other_formats
        lines += [f"Left out: {cause}" for cause in causes[:MAX_CAUSES_SHOWN]]
        if len(causes) > MAX_CAUSES_SHOWN:
            lines.append(f"Left out for such causes: {len(causes) - MAX_CAUSES_SHOWN:,} more")
        if formats:
            kinds = ", ".join(kind for kind, _ in formats.most_common(MAX_CAUSES_SHOWN))
            lines.append(f"Files left out for their format ({kinds}): {formats.total():,}")
        return lines

    def __iter__(self) -> Iterator[Pair]:
        self.skips, self._bans = Counter(), {}
        pairs = self._pairs(self.skips, self._bans)
        return moved(pairs, self._moves) if self._moves else pairs

    @cached_property
    def _moves(self) -> dict[int, int]:
        is_dated = any(reader.is_dated for reader in self.readers.values())
        return find_moves(self._pairs(Counter(), {})) if is_dated else {}

    def _pairs(self, skips: Counter[Skip], bans: dict[Ban, None]) -> Iterator[Pair]:
        """In the files' order. What is no pair goes into `skips` or `bans`."""
        for path, reader in self.readers.items():
            document = self._document(path)
            for entry in reader:
                if isinstance(entry, Skip):
                    skips[entry] += 1
                elif isinstance(entry, Ban) and tidy(entry.target):
                    bans[Ban(*map(tidy, entry))] = None
                elif isinstance(entry, Pair) and all((pair := tidied(entry, document))[:2]):
                    yield pair
                else:
                    skips[Skip.EMPTY] += 1

    def _document(self, path: str) -> str:
        """Among several files, each is the document of its pairs that name none."""
        return path if len(self.readers) > 1 else ""

    def _language(self, side: int) -> str:
        if language := self._wanted[side] or self._languages[side]:
            return language
        role, flag = SIDES[side]
        raise InputError(f"{self} does not name its {role} language: give it with {flag}")


def tidied(pair: Pair, default_document: str) -> Pair:
    source, target, document = map(tidy, pair)
    context = pair.context and tidy(pair.context)
    document = document or default_document
    return Pair(source, target, document, context=context, time=pair.time, tagged=pair.tagged)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()
