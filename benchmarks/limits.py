"""Opens files that are made to be costly, and prints each one's CPU time, memory and outcome.

    python benchmarks/limits.py [NAME ...]

The memory is the process's peak so far.
"""

import gzip
import resource
import sys
import time
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl

from onlinemt import InputError
from onlinemt.corpora import Corpus
from onlinemt.formats.opening import DOCUMENTS, open_document

SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
SHARED_STRINGS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"


def xliff(source: str, units: int = 1) -> bytes:
    body = f"<trans-unit><source>{source}</source></trans-unit>" * units
    return f'<xliff><file source-language="en" target-language="es">{body}</file></xliff>'.encode()


def unpaired(codes: int) -> str:
    halves = (f'<{name} id="{name}{n}"/>a' for name in ("bx", "ex") for n in range(codes))
    return "".join(halves)


def packed(start: str, piece: str, millions: int) -> bytes:
    """Pack a text whose piece comes millions of times. A gzip file may be several in a row."""
    return gzip.compress(start.encode()) + gzip.compress(piece.encode() * 10**6) * millions


def workbook(rows: int, characters: int) -> bytes:
    """Make a workbook in which the two cells of every row show one shared string."""
    book, plain, shared = openpyxl.Workbook(), BytesIO(), BytesIO()
    for _ in range(rows):
        book.active.append(["a", "a"])
    book.save(plain)
    part = f'<Override PartName="/strings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    with ZipFile(plain) as old, ZipFile(shared, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            text = old.read(name).decode().replace("</Types>", part)
            new.writestr(name, text.replace('"inlineStr"><is><t>a</t></is>', '"s"><v>0</v>'))
        strings = f'<sst xmlns="{SPREADSHEET}"><si><t>{"a" * characters}</t></si></sst>'
        new.writestr("strings.xml", strings)
    return shared.getvalue()


FILES: dict[str, Callable[[], bytes]] = {
    "backticks.md": lambda: b"a " + b"`" * 16_000 + b" a",
    "footnotes.md": lambda: b"a " + b"[^" * 40_000,
    "tables.md": lambda: (b"|a" * 250 + b"\n" + b"|-" * 250 + b"\n" + b"|a\n" * 250 + b"\n") * 64,
    "quotations.md": lambda: b">" * 90 + b" a\n" * 20_000,
    "lists.md": lambda: b"- " * 5_000 + b"a",
    "nested.xlf": lambda: xliff('<g id="1">a' * 1_500 + "</g>" * 1_500),
    "unpaired.xlf": lambda: xliff(unpaired(1_500)),
    "line.tsv.gz": lambda: packed("", "a", 3_000),
    "line.po.gz": lambda: packed("", "a", 3_000),
    "codes.tmx.gz": lambda: packed('<tmx><tu><tuv xml:lang="en"><seg>', "<ph/>", 30),
    "text.tmx.gz": lambda: packed('<tmx><tu><tuv xml:lang="en"><seg>', "a", 3_000),
    "shared.xlsx": lambda: workbook(3_000, 10**6),
}
# These are as large as the editor allows, and are read to their ends.
LARGEST: dict[str, Callable[[], bytes]] = {
    "images.md": lambda: b"![" * 500_000,
    "prose.md": lambda: b"The **new** law is [here](a.md). It is long.\n\n" * 21_000,
    "sentences.txt": lambda: "字。".encode() * 166_000,
    "codes.xlf": lambda: xliff(unpaired(200), units=1_400),
}


def outcome(path: Path) -> str:
    """Read a file as the editor would, or else as a corpus, and say what came of it."""
    try:
        if path.suffix not in DOCUMENTS:
            return f"{len(list(Corpus(path, 'en', 'es'))):,} pairs"
        document = open_document(path.name, path.read_bytes(), "en", "es")
    except InputError as error:
        return str(error).removeprefix(f"{path.parent}/")
    return "; ".join([f"{len(document.segments):,} segments", *document.notes()])


def main(*names: str) -> None:
    files = FILES | LARGEST
    for name in names or files:
        with TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_bytes(files[name]())
            start, result = time.process_time(), outcome(path)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(f"{name:14} {time.process_time() - start:5.1f} s {megabytes:6,.0f} MB  {result}")


if __name__ == "__main__":
    main(*sys.argv[1:])
