"""CSV and TSV: two bare columns, or any number under a header."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from onlinemt.corpora.choice import Wanted, agree, choose, normal
from onlinemt.corpora.files import extension, lines
from onlinemt.corpora.header import Header, read_header
from onlinemt.corpora.pair import Pair
from onlinemt.corpora.rows import Row, is_quoted, plain_rows, quoted_rows
from onlinemt.errors import InputError

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
SAMPLE_ROWS = 50
ADVICE = "add a header row that names the columns: source and target, or their languages"


class Layout(NamedTuple):
    delimiter: str
    header_line: int = 0
    width: int = 2
    source: int = 0
    target: int = 1
    document: int | None = None
    languages: Wanted = (None, None)


class TableReader:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path = path
        next(lines(path), None)  # A wrong encoding or line end is named before any layout.
        self._tabs_are_quoted = is_quoted(path)
        samples = {delimiter: self._sample(delimiter) for delimiter in DELIMITERS}
        self._layout = under_header(path, samples, wanted) or Layout(bare_delimiter(path, samples))
        self.languages = self._layout.languages
        deque(self, maxlen=0)  # A bad row is refused now, before any pair is put to use.

    def __iter__(self) -> Iterator[Pair]:
        layout = self._layout
        header: list[str] = []
        for number, cells in self._rows(layout.delimiter):
            if number == layout.header_line:
                header = cells
            if number <= layout.header_line or cells == header:
                continue
            if width(cells) > layout.width:
                raise InputError(too_wide(self._path, number, cells, layout))
            cells += [""] * (layout.width - len(cells))
            document = "" if layout.document is None else cells[layout.document]
            yield Pair(cells[layout.source], cells[layout.target], document)

    def _rows(self, delimiter: str) -> Iterator[Row]:
        split = plain_rows if delimiter == "\t" and not self._tabs_are_quoted else quoted_rows
        return (row for row in split(self._path, delimiter) if width(row[1]))

    def _sample(self, delimiter: str) -> list[Row]:
        sample: list[Row] = []
        with suppress(InputError):  # The right delimiter meets it again while reading.
            for row in islice(self._rows(delimiter), SAMPLE_ROWS):
                sample.append(row)
        return sample


def width(cells: list[str]) -> int:
    """The number of cells, up to the last that is not blank."""
    return max((column for column, cell in enumerate(cells, 1) if cell.strip()), default=0)


def under_header(path: Path, samples: dict[str, list[Row]], wanted: Wanted) -> Layout | None:
    for delimiter, sample in samples.items():
        widest = 0
        for number, cells in sample:
            header = read_header(cells, wanted)
            # Beneath a full row, `my,mi` is more likely a pair than Burmese and Maori.
            if header.has_sides or is_bilingual(header, wanted, first=width(cells) > widest):
                return arrange(path, Layout(delimiter, number, width(cells)), header, wanted)
            if header.lacks_a_side and width(cells) == 2 > widest:
                raise InputError(f"{path}, line {number}: the header has only one column of text")
            widest = max(widest, width(cells))
    return None


def is_bilingual(header: Header, wanted: Wanted, first: bool) -> bool:
    expected = [code for code in wanted if code] or ["en"]
    named = all(any(agree(code, found) for found in header.codes) for code in expected)
    return len(header.codes) >= 2 and (first or named)


def arrange(path: Path, layout: Layout, header: Header, wanted: Wanted) -> Layout:
    layout = layout._replace(document=header.roles.get("document"))
    if len(header.codes) < 2:
        return layout._replace(source=header.roles["source"], target=header.roles["target"])
    in_order = sorted(header.languages, key=lambda item: item[1] != header.roles.get("source"))
    languages = choose(path, (code for code, _ in in_order), wanted)
    source, target = (only_column(path, in_order, code) for code in languages)
    return layout._replace(source=source, target=target, languages=languages)


def only_column(path: Path, languages: Iterable[tuple[str, int]], code: str) -> int:
    columns = [column for language, column in languages if normal(language) == normal(code)]
    if len(columns) > 1:
        raise InputError(f"{path} has {len(columns)} columns for {code}: rename all but one")
    return columns[0]


def bare_delimiter(path: Path, samples: dict[str, list[Row]]) -> str:
    """The delimiter that splits the most rows in two."""
    no_table = InputError(f"{path} is not a table of two columns: {ADVICE}")
    if extension(path) != ".csv":
        if any(len(cells) > 1 for _, cells in samples["\t"]):
            return "\t"
        raise no_table
    split = {mark: sum(width(cells) == 2 for _, cells in rows) for mark, rows in samples.items()}
    if not any(split.values()):
        next(quoted_rows(path, ","), None)  # Raises if the first row cannot be read at all.
        raise no_table
    best = [mark for mark, count in split.items() if count == max(split.values())]
    if len(best) > 1:
        names = " or ".join(DELIMITERS[mark] for mark in best)
        raise InputError(f"{path} could be split at {names}: {ADVICE}")
    return best[0]


def too_wide(path: Path, number: int, cells: list[str], layout: Layout) -> str:
    fix = f"put text with {DELIMITERS[layout.delimiter]} in quotation marks"
    return f"{path}, line {number}: {width(cells)} columns where {layout.width} are expected; " + (
        fix if layout.header_line else f"{fix}, or {ADVICE}"
    )
