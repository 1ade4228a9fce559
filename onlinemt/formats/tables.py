"""Reads rows of cells as pairs: two bare columns, or any number of them under a header."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from onlinemt.errors import InputError
from onlinemt.formats.languages import NotBilingualError, Wanted, choose, code_named, distinct, fits
from onlinemt.formats.pairs import (
    DRAFT,
    FORBIDDEN,
    NO,
    YES,
    Ban,
    Entry,
    Pair,
    Reader,
    Skip,
    status_key,
)
from onlinemt.text.languages import agree, normal, primary

SAMPLE_ROWS = 50
LONGEST_HEADING = 200  # Characters.
ADVICE = "add a header row that names the columns: source and target, or their languages"
ROLES = {
    **dict.fromkeys(["source", "src", "original", "term", "msgid"], "source"),
    **dict.fromkeys(["target", "tgt", "trg", "translation", "reference", "msgstr"], "target"),
    **dict.fromkeys(["document", "doc", "docs", "file"], "document"),
    **dict.fromkeys(["context", "msgctxt"], "context"),
    **dict.fromkeys(["comment", "comments", "note", "notes"], "comment"),
    "postedit": "target",
    "fuzzy": "fuzzy",
    **dict.fromkeys(["forbidden", "forbiddenterms", "deprecated", "donotuse"], "forbidden"),
    **dict.fromkeys(["status", "state"], "status"),
    **{
        name + word: f"{side} language"
        for side, names in {"source": ["source", "src"], "target": ["target", "tgt", "trg"]}.items()
        for name in names
        for word in ("language", "lang", "locale", "languagecode")
    },
}
ROW_NUMBERS = {"id", "no", "nr"}  # Also the codes of Indonesian, Norwegian and Ndebele.
TEXT = "text|segment|term|string|sentence"  # Words that say no more than that a column is text.
# "Source text (en)", and "SourceTerm" once it is in lower case.
QUALIFIED = re.compile(rf"(.+?)(?:[ _-]?(?:{TEXT}))? ?(?:\((.*)\))?")
SUFFIXED = re.compile(rf"(source|src|target|tgt|trg|translation|{TEXT})[ _-](.+)")  # "text_en".
SEPARATORS = re.compile("[ _-]")

Row = tuple[int, list[str]]  # The number of a row's first line, and the row's cells.


class Grid(NamedTuple):
    """The cells of a CSV file, a sheet or JSON lines, which can be read again and again."""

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
    """Which column of a grid holds what, and where its header is."""

    columns: dict[str, int]  # By role.
    width: int
    header_line: int = 0
    languages: Wanted = (None, None)


BARE = Layout({"source": 0, "target": 1}, width=2)


class TableReader(Reader):
    """Reads each row of a grid as a pair, a ban or a reason to skip it."""

    def __init__(self, grid: Grid, layout: Layout, wanted: Wanted) -> None:
        self._grid, self._layout = grid, layout
        self.languages = layout.languages
        if {"source language", "target language"} <= layout.columns.keys():
            found = distinct(code for row in self._records() for code in _row_languages(row))
            if found:
                self.languages = choose(grid.name, found, wanted)
        deque(self._records(), maxlen=0)  # A bad row is refused before any pair is put to use.

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(map(self._entries, self._records()))

    def _records(self) -> Iterator[dict[str, str]]:
        """Yield each row's cells by their roles."""
        layout = self._layout
        header: list[str] = []
        for number, cells in self._grid.rows():
            if number == layout.header_line:
                header = cells
            if number <= layout.header_line or cells == header:
                continue
            if width(cells) > layout.width:
                raise _too_wide_error(self._grid, number, cells, layout)
            yield {role: cells[at] for role, at in layout.columns.items() if at < len(cells)}

    def _entries(self, row: dict[str, str]) -> list[Entry]:
        source, target = row.get("source", ""), row.get("target", "")
        if all(self.languages) and not fits(codes := _row_languages(row), self.languages):
            if not fits(codes[::-1], self.languages):
                return [Skip.OTHER_LANGUAGES]
            source, target = target, source
        if reason := _why_unfinished(row):
            return [reason]
        # The column holds a tick for its row's target, or else other wordings to avoid.
        tick = status_key(forbidden := row.get("forbidden", ""))
        if YES.fullmatch(tick) or FORBIDDEN.match(status_key(row.get("status", ""))):
            return [Ban(source, target)]
        pair = Pair(source, target, row.get("document", ""), context=row.get("context", ""))
        if NO.fullmatch(tick):
            return [pair]
        return [pair, *(Ban(source, x) for x in re.split("[,;|\n]", forbidden) if x.strip())]


def _why_unfinished(row: dict[str, str]) -> Skip | None:
    if YES.fullmatch(status_key(row.get("fuzzy", ""))):
        return Skip.FUZZY
    status = status_key(row.get("status", ""))
    if "rejected" in status:
        return Skip.REJECTED
    return Skip.UNCONFIRMED if DRAFT.match(status) else None


def _row_languages(row: dict[str, str]) -> list[str]:
    """Return the languages that a row states for itself, by their codes or their names."""
    cells = (row.get(role, "").strip() for role in ("source language", "target language"))
    return [cell and (code_named(*_name_and_detail(cell)) or cell) for cell in cells]


def width(cells: list[str]) -> int:
    """Count a row's cells, up to the last that is not blank."""
    return max((column for column, cell in enumerate(cells, 1) if cell.strip()), default=0)


def no_table_error(name: str) -> NotBilingualError:
    return NotBilingualError(f"{name} is not a table of two columns: {ADVICE}")


def _too_wide_error(grid: Grid, number: int, cells: list[str], layout: Layout) -> InputError:
    fix = grid.if_too_wide if layout.header_line else f"{grid.if_too_wide}, or {ADVICE}"
    counts = f"{width(cells)} columns where {layout.width} are expected"
    return InputError(f"{grid.name}, line {number}: {counts}; {fix}")


class Header(NamedTuple):
    """The columns that a row names, if it is read as a header."""

    roles: dict[str, int]  # The column for each role that is named.
    languages: list[tuple[str, int]]  # Each column that names a language.

    @property
    def has_sides(self) -> bool:
        return "source" in self.roles and "target" in self.roles

    @property
    def lacks_a_side(self) -> bool:
        """Whether the header names only one of source and target, beside another column."""
        sides = self.roles.keys() & {"source", "target"}
        return len(self.roles) > len(sides) and (len(sides) == 1 or len(self.languages) == 1)

    @property
    def codes(self) -> list[str]:
        return distinct(code for code, _ in self.languages)


def read_header(row: list[str], wanted: Wanted) -> Header:
    roles: dict[str, int] = {}
    languages = []
    headings = list(map(_name_and_detail, row))
    for column, (name, detail) in enumerate(headings):
        role = ROLES.get(SEPARATORS.sub("", name))
        if name in ("src", "tgt", "trg") and (role, "") in headings:
            role = f"{role} language"  # Beside `source`, `src` holds the language's code.
        if role:
            roles.setdefault(role, column)
        is_generic = role or re.fullmatch(TEXT, name)
        if code := code_named(detail, "") if is_generic else code_named(name, detail):
            languages.append((code, column))
    if len(languages) > 2 or {"source", "target"} <= roles.keys():
        languages = [x for x in languages if x[0] not in ROW_NUMBERS or _is_wanted(x[0], wanted)]
    if not all(_has_three_letters(code) for code, _ in languages):
        # Beside `en`, `cat` is more likely a category or a word than Catalan.
        languages = [
            (code, column)
            for code, column in languages
            if not _has_three_letters(code) or _is_wanted(code, wanted)
        ]
    return Header(roles, languages)


def _name_and_detail(cell: str) -> tuple[str, str]:
    """Split a heading into its name and the language or other detail that follows."""
    heading = " ".join(cell.strip()[:LONGEST_HEADING].lower().split())
    if heading in ROLES:  # "context" ends in "text".
        return heading, ""
    parts = SUFFIXED.fullmatch(heading)
    if not (parts and code_named(parts[2], "") and parts[2] not in ROW_NUMBERS):
        parts = QUALIFIED.fullmatch(heading)
    return (parts[1], parts[2] or "") if parts else ("", "")


def _has_three_letters(code: str) -> bool:
    """Return whether this is the bare long code of a language that has a short one."""
    return len(code) == 3 and len(primary(code)) == 2


def _is_wanted(code: str, wanted: Wanted) -> bool:
    return any(agree(code, other) for other in wanted if other)


def find_layout(grid: Grid, wanted: Wanted) -> Layout | None:
    """Return the layout that a header gives, if one of the first rows is a header."""
    widest = 0
    for number, cells in grid.sample():
        header = read_header(cells, wanted)
        # Beneath a full row, `my,mi` is more likely a pair than Burmese and Maori.
        if header.has_sides or _names_two_languages(header, wanted, first=width(cells) > widest):
            return layout_of(grid.name, header, wanted, width(cells), number)
        if header.lacks_a_side and widest < width(cells) <= max(2, len(header.roles)):
            raise InputError(f"{grid.name}, line {number}: the header has only one column of text")
        widest = max(widest, width(cells))
    return None


def _names_two_languages(header: Header, wanted: Wanted, first: bool) -> bool:
    expected = [code for code in wanted if code] or ["en"]
    named = all(any(agree(code, found) for found in header.codes) for code in expected)
    return len(header.codes) >= 2 and (first or named)


def layout_of(name: str, header: Header, wanted: Wanted, size: int, line: int = 0) -> Layout:
    """Lay out `size` columns. Those of the chosen languages, if any, are the source and target."""
    if len(header.codes) < 2:
        return Layout(header.roles, size, line)
    in_order = sorted(header.languages, key=lambda item: item[1] != header.roles.get("source"))
    languages = choose(name, (code for code, _ in in_order), wanted)
    source, target = (_column_of(name, in_order, code) for code in languages)
    return Layout(header.roles | {"source": source, "target": target}, size, line, languages)


def _column_of(name: str, languages: Iterable[tuple[str, int]], code: str) -> int:
    columns = [column for language, column in languages if normal(language) == normal(code)]
    if len(columns) > 1:
        raise InputError(f"{name} has {len(columns)} columns for {code}: rename all but one")
    return columns[0]
