"""Opening files, compressed or not."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from onlinemt.errors import InputError


def extension(path: Path) -> str:
    """`.tmx` for `Memory.TMX` and for `memory.tmx.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def lines(path: Path) -> Iterator[str]:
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


def not_utf8(path: Path, number: int) -> InputError:
    return InputError(f"{path}, line {number}: not UTF-8 text; save the file as UTF-8")
