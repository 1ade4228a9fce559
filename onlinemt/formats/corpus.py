"""A corpus: the finished pairs of one file or many, in any of the formats."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from onlinemt.errors import InputError
from onlinemt.formats.languages import SIDES, check_wanted, common_languages
from onlinemt.formats.opening import Contents
from onlinemt.formats.pairs import Ban, Pair, Skip, tidy

MAX_CAUSES_SHOWN = 5  # A project's folder may have a file for each of a hundred other languages.
# Hashes stand in for the texts, so that a large memory need not be held.
DATED_PAIR = np.dtype([("source", "i8"), ("target", "i8"), ("time", "f8"), ("position", "i8")])


class Corpus:
    r"""The usable pairs of some files, in their order. Each iteration reads them afresh.

    `path` is a bilingual file, the prefix of line-aligned files, a folder or a zip, or is a list
    of those. The languages may be left out where the files have just two. Making a corpus checks
    every file, so that a broken one is refused before any pair is used.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "a.csv").write_text("en,es\ncat,gato\ndog,")
    ...     corpus = Corpus(folder)
    ...     [pair.target for pair in corpus], corpus.target_language, corpus.notes()
    (['gato'], 'es', ['Skipped for an empty side: 1'])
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
        # What the latest iteration has met so far.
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
        """The wordings that a glossary forbids, and that no other entry gives for that source."""
        forbidden = dict(self._bans)
        if forbidden:
            for pair in self._pairs(Counter(), {}):
                forbidden.pop(Ban(pair.source, pair.target), None)
        return list(forbidden)

    def notes(self) -> list[str]:
        """Say what was skipped and why, in lines for the user."""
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
        return _moved(pairs, self._moves) if self._moves else pairs

    @cached_property
    def _moves(self) -> dict[int, int]:
        is_dated = any(reader.is_dated for reader in self.readers.values())
        return _find_moves(self._pairs(Counter(), {})) if is_dated else {}

    def _pairs(self, skips: Counter[Skip], bans: dict[Ban, None]) -> Iterator[Pair]:
        """Yield the pairs in the files' order, and put other entries into `skips` or `bans`."""
        for path, reader in self.readers.items():
            document = path if len(self.readers) > 1 else ""  # For pairs that name none.
            for entry in reader:
                if isinstance(entry, Skip):
                    skips[entry] += 1
                elif isinstance(entry, Ban) and tidy(entry.target):
                    bans[Ban(*map(tidy, entry))] = None
                elif isinstance(entry, Pair) and all((pair := _tidied(entry, document))[:2]):
                    yield pair
                else:
                    skips[Skip.EMPTY] += 1

    def _language(self, side: int) -> str:
        if language := self._wanted[side] or self._languages[side]:
            return language
        role, flag = SIDES[side]
        raise InputError(f"{self} does not name its {role} language: give it with {flag}")


def _tidied(pair: Pair, default_document: str) -> Pair:
    source, target, document = map(tidy, pair)
    context = pair.context and tidy(pair.context)
    document = document or default_document
    tagged = pair.tagged and (tidy(pair.tagged[0]), tidy(pair.tagged[1]))
    return Pair(source, target, document, context=context, time=pair.time, tagged=tagged)


def _find_moves(pairs: Iterable[Pair]) -> dict[int, int]:
    """Find where to move each source's newest translation, so that it is learned last and wins.

    The result maps the position of a newest translation to that of the last older one after it.
    """
    dated = np.fromiter(
        (
            (hash((pair.source, pair.context)), hash(pair.target), pair.time, position)
            for position, pair in enumerate(pairs)
            if pair.time is not None
        ),
        DATED_PAIR,
    )
    if not len(dated):
        return {}
    # Both sorts are stable, so pairs that tie stay in the order of the file.
    by_position = np.argsort(dated["source"], kind="stable")
    by_time = np.lexsort((dated["time"], dated["source"]))
    sources = dated["source"][by_position]
    ends = np.append(sources[1:] != sources[:-1], True)
    newest, last = by_time[ends], by_position[ends]
    differ = dated["target"][newest] != dated["target"][last]
    return dict(dated["position"][np.stack([newest, last], axis=1)[differ]].tolist())


def _moved(pairs: Iterable[Pair], moves: dict[int, int]) -> Iterator[Pair]:
    """Yield the pairs, holding back each one in `moves` until just after its new position."""
    held: dict[int, Pair] = {}
    for position, pair in enumerate(pairs):
        if position in moves:
            held[moves[position]] = pair
        else:
            yield pair
        if position in held:
            yield held.pop(position)
