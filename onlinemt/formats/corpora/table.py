"""Rows of cells as pairs: two bare columns, or any number under a header."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from onlinemt.errors import InputError
from onlinemt.formats.corpora import statuses
from onlinemt.formats.corpora.choice import NotBilingualError, Wanted, choose, distinct, fits
from onlinemt.formats.corpora.header import Header, language, parts_of, read_header
from onlinemt.formats.corpora.pair import Ban, Entry, Pair, Skip
from onlinemt.formats.corpora.reader import Reader
from onlinemt.formats.corpora.rows import Row
from onlinemt.text.languages import agree, normal

SAMPLE_ROWS = 50
ADVICE = "add a header row that names the columns: source and target, or their languages"


class Grid(NamedTuple):
    """Cells from any kind of file."""

    name: str
    read: Callable[[], Iterable[Row]]
    if_too_wide: str = "give each column a header"  # The advice for a row with too many cells.

    def rows(self) -> Iterator[Row]:
        return (row for row in self.read() if width(row[1]))

    def sample(self) -> list[Row]:
        sample: list[Row] = []
        with suppress(InputError):  # If this grid is chosen, reading it meets the error again.
            for row in islice(self.rows(), SAMPLE_ROWS):
                sample.append(row)
        return sample


class Layout(NamedTuple):
    columns: dict[str, int]  # By role.
    width: int
    header_line: int = 0
    languages: Wanted = (None, None)


BARE = Layout({"source": 0, "target": 1}, width=2)


class TableReader(Reader):
    def __init__(self, grid: Grid, layout: Layout, wanted: Wanted) -> None:
        self._grid, self._layout = grid, layout
        self.languages = layout.languages
        if {"source language", "target language"} <= layout.columns.keys():
            found = distinct(code for row in self._records() for code in direction(row))
            if found:
                self.languages = choose(grid.name, found, wanted)
        deque(self._records(), maxlen=0)  # A bad row is refused before any pair is put to use.

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(map(self._entries, self._records()))

    def _records(self) -> Iterator[dict[str, str]]:
        """Each row's cells, by their role."""
        layout = self._layout
        header: list[str] = []
        for number, cells in self._grid.rows():
            if number == layout.header_line:
                header = cells
            if number <= layout.header_line or cells == header:
                continue
            if width(cells) > layout.width:
                raise too_wide(self._grid, number, cells, layout)
            yield {role: cells[at] for role, at in layout.columns.items() if at < len(cells)}

    def _entries(self, row: dict[str, str]) -> list[Entry]:
        source, target = row.get("source", ""), row.get("target", "")
        if all(self.languages) and not fits(codes := direction(row), self.languages):
            if not fits(codes[::-1], self.languages):
                return [Skip.OTHER_LANGUAGES]
            source, target = target, source
        if reason := why_unfinished(row):
            return [reason]
        # The column holds a tick for its row's target, or else other wordings to avoid.
        forbidden = row.get("forbidden", "")
        if statuses.is_yes(forbidden) or statuses.is_forbidden(row.get("status", "")):
            return [Ban(source, target)]
        pair = Pair(source, target, row.get("document", ""), context=row.get("context", ""))
        if statuses.is_no(forbidden):
            return [pair]
        return [pair, *(Ban(source, x) for x in re.split("[,;|\n]", forbidden) if x.strip())]


def why_unfinished(row: dict[str, str]) -> Skip | None:
    if statuses.is_yes(row.get("fuzzy", "")):
        return Skip.FUZZY
    status = row.get("status", "")
    if statuses.is_rejected(status):
        return Skip.REJECTED
    return Skip.UNCONFIRMED if statuses.is_draft(status) else None


def direction(row: dict[str, str]) -> list[str]:
    """The languages that a row states for itself, by their codes or their names."""
    cells = (row.get(role, "").strip() for role in ("source language", "target language"))
    return [cell and (language(*parts_of(cell)) or cell) for cell in cells]


def width(cells: list[str]) -> int:
    """The number of cells, up to the last that is not blank."""
    return max((column for column, cell in enumerate(cells, 1) if cell.strip()), default=0)


def under_header(grid: Grid, wanted: Wanted) -> Layout | None:
    """The layout that a header gives, if one of the first rows is a header."""
    widest = 0
    for number, cells in grid.sample():
        header = read_header(cells, wanted)
        # Beneath a full row, `my,mi` is more likely a pair than Burmese and Maori.
        if header.has_sides or is_bilingual(header, wanted, first=width(cells) > widest):
            return arrange(grid.name, Layout(header.roles, width(cells), number), header, wanted)
        if header.lacks_a_side and widest < width(cells) <= max(2, len(header.roles)):
            raise InputError(f"{grid.name}, line {number}: the header has only one column of text")
        widest = max(widest, width(cells))
    return None


def is_bilingual(header: Header, wanted: Wanted, first: bool) -> bool:
    expected = [code for code in wanted if code] or ["en"]
    named = all(any(agree(code, found) for found in header.codes) for code in expected)
    return len(header.codes) >= 2 and (first or named)


def arrange(name: str, layout: Layout, header: Header, wanted: Wanted) -> Layout:
    if len(header.codes) < 2:
        return layout
    in_order = sorted(header.languages, key=lambda item: item[1] != header.roles.get("source"))
    languages = choose(name, (code for code, _ in in_order), wanted)
    source, target = (only_column(name, in_order, code) for code in languages)
    columns = layout.columns | {"source": source, "target": target}
    return layout._replace(columns=columns, languages=languages)


def only_column(name: str, languages: Iterable[tuple[str, int]], code: str) -> int:
    columns = [column for language, column in languages if normal(language) == normal(code)]
    if len(columns) > 1:
        raise InputError(f"{name} has {len(columns)} columns for {code}: rename all but one")
    return columns[0]


def no_table(name: str) -> NotBilingualError:
    return NotBilingualError(f"{name} is not a table of two columns: {ADVICE}")


def too_wide(grid: Grid, number: int, cells: list[str], layout: Layout) -> InputError:
    fix = grid.if_too_wide if layout.header_line else f"{grid.if_too_wide}, or {ADVICE}"
    counts = f"{width(cells)} columns where {layout.width} are expected"
    return InputError(f"{grid.name}, line {number}: {counts}; {fix}")
