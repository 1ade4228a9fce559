"""Opening files, compressed or not, and reading their lines."""

import codecs
import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, cast

from onlinemt.errors import InputError

File = Path | zipfile.Path  # On disk, or in a zip.

SAMPLE_BYTES = 1 << 16  # Of a table's start, to see how its lines end.
UNDECODED = re.compile("[\0\udc80-\udcff]")  # UTF-16 without a byte-order mark has nulls.


def extension(path: File) -> str:
    """`.tmx` for `Memory.TMX` and for `memory.tmx.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: File) -> Iterator[IO[bytes]]:
    try:
        with (
            path.open("rb") as file,
            gzip.open(file) if path.suffix.lower() == ".gz" else file as unpacked,
        ):
            yield cast(IO[bytes], unpacked)
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def lines(path: File) -> Iterator[str]:
    """The lines of a UTF-8 file, without their ends. Only a line feed ends a line."""
    with opened(path) as file:
        for number, raw in enumerate(file, 1):
            try:
                line = raw.decode().removeprefix("\ufeff")
            except UnicodeDecodeError:
                raise not_utf8(path, number) from None
            if "\0" in line:  # UTF-16 without a byte-order mark is often valid UTF-8.
                raise not_utf8(path, number)
            if number == 1 and "\n" not in line and line.count("\r") > 1:
                raise InputError(f"{path}: its lines end in CR alone; save it with LF or CRLF")
            yield line.rstrip("\r\n")


def table_lines(path: File) -> Iterator[str]:
    """The lines as spreadsheets also save them: in UTF-16 with its mark, or ending in CR."""
    with opened(path) as file:
        start = file.read(SAMPLE_BYTES)
        file.seek(0)
        is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = "utf-16" if is_utf16 else "utf-8"
        end = line_end(start.decode(encoding, "replace"))
        try:
            with TextIOWrapper(file, encoding, "surrogateescape", newline=end) as text:
                for number, line in enumerate(text, 1):
                    if UNDECODED.search(line):
                        raise not_utf8(path, number)
                    yield line.removeprefix("\ufeff").strip("\r\n")
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is damaged: {error.reason} in its UTF-16") from None


def line_end(sample: str) -> str:
    """CR if it ends more lines than LF does. Breaks inside quoted cells do not count."""
    text = re.sub('"[^"]*"', "", sample).replace("\r\n", "\n")
    return "\r" if text.count("\r") > text.count("\n") else "\n"


def not_utf8(path: File, number: int) -> InputError:
    return InputError(f"{path}, line {number}: not UTF-8 text; save the file as UTF-8")
