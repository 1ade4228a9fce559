"""Opens files, in folders and zips too, and turns their bytes into text and lines."""

import codecs
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO, cast

from onlinemt.errors import InputError

File = Path | zipfile.Path  # On disk, or in a zip.

CHUNK_BYTES = 1 << 16
MAX_LINE_CHARACTERS = 10_000_000
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "UTF-8",
    codecs.BOM_UTF16_LE: "UTF-16-LE",
    codecs.BOM_UTF16_BE: "UTF-16-BE",
}

PACKAGES = (".sdlppx", ".sdlrpx", ".mqxlz")  # Trados's and memoQ's.
ZIPS = (".zip", *PACKAGES)
HIDDEN = (".", "~$", "__MACOSX")  # How the names begin that systems and Office leave about.
MAX_MEMBERS = 10_000
MAX_ZIP_MEGABYTES = 1_000  # Unpacked.
MAX_DEPTH = 50  # Of folders within folders.
MAX_RATIO = 100  # Of unpacked to packed size. Text packs 3 to 30 times, and Deflate up to 1,032.
PACKED_TOO_WELL = f"unpacks to over the limit of {MAX_RATIO} times its size: unpack it first"
SMALL_MEGABYTES = 5  # What unpacks to less is cheap at any ratio.
SMALL_GZIP_MEGABYTES = 50  # More, since a corpus's list of documents packs as well as any bomb.
ENCRYPTED = 0x1  # A bit of a member's flags.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Others unpack without bound in one read.


def extension(path: File) -> str:
    """Return `.tmx` for `Memory.TMX` and for `memory.tmx.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def chunks_of(path: File) -> Iterator[bytes]:
    """Yield a file's bytes in pieces, which are unpacked if its name ends in `.gz`."""
    try:
        with (
            path.open("rb") as file,
            gzip.open(file) if path.suffix.lower() == ".gz" else file as unpacked,
        ):
            size = 0
            while chunk := cast(bytes, unpacked.read(CHUNK_BYTES)):
                size += len(chunk)
                is_large = unpacked is not file and size > SMALL_GZIP_MEGABYTES * 1e6
                if is_large and size > MAX_RATIO * file.tell():
                    raise InputError(f"{path} {PACKED_TOO_WELL}")
                yield chunk
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def write_whole(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Write a file, by default for its owner alone. A failure leaves any earlier one as it was."""
    with TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        with (draft := Path(scratch, path.name)).open("wb") as file:
            draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def read_whole(path: File, max_megabytes: int) -> bytes:
    data = bytearray()
    for chunk in chunks_of(path):
        data += chunk
        if len(data) > max_megabytes * 1e6:
            raise InputError(f"{path} is over the limit of {max_megabytes} MB")
    return bytes(data)


def encoding_of(start: bytes, declared: str | None = None) -> str:
    """Return the encoding that a byte-order mark names, or else the declared one, or else UTF-8."""
    marked = (encoding for mark, encoding in BYTE_ORDER_MARKS.items() if start.startswith(mark))
    return next(marked, declared or "UTF-8")


def decode(chunks: Iterable[bytes], name: object, declared: str | None = None) -> Iterator[str]:
    r"""Turn a file's bytes into text, chunk by chunk. Nothing is guessed: see `encoding_of`.

    A byte-order mark stays in the text, so that a writer can put it back.

    >>> "".join(decode([b"s\xed"], "a.po", "ISO-8859-1"))
    'sí'
    >>> "".join(decode([b"no\ns\xed"], "a.txt"))
    Traceback (most recent call last):
    onlinemt.errors.InputError: a.txt, line 2: not UTF-8 text; save the file as UTF-8
    """
    chunks = iter(chunks)
    start = next(chunks, b"")
    encoding, line = encoding_of(start, declared), 1
    try:
        "".encode(encoding)  # Refuses the codecs that are not for text, such as `hex`.
        for text in codecs.iterdecode(chain([start], chunks), encoding):
            if "\0" in text:  # UTF-16 without a byte-order mark is often valid UTF-8.
                line += text.partition("\0")[0].count("\n")
                raise UnicodeError
            line += text.count("\n")
            yield text
    except LookupError:
        raise InputError(f"{name}: its encoding {encoding} is unknown") from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        advice = f"save the file as {encoding}"
        raise InputError(f"{name}, line {line}: not {encoding} text; {advice}") from None


def line_end(text: str) -> str:
    """Return CR if it ends more of the first lines than LF does, and otherwise LF.

    Breaks inside quotation marks, as in a spreadsheet's cells, do not count.
    """
    sample = re.sub('"[^"]*"', "", text[:CHUNK_BYTES]).replace("\r\n", "\n")
    return "\r" if sample.count("\r") > sample.count("\n") else "\n"


def with_line_feeds(text: str) -> str:
    """Make the lines of a text that end in CR end in LF. No character changes its offset."""
    return re.sub(r"\r(?!\n)", "\n", text) if line_end(text) == "\r" else text


def lines(path: File) -> Iterator[str]:
    """Yield a text file's lines without their ends, which are LF, CRLF or, throughout, CR."""
    texts = decode(chunks_of(path), path)
    start = next(texts, "")
    yield from split_lines(chain([start], texts), line_end(start), path)


def split_lines(texts: Iterable[str], end: str = "\n", name: object = "the input") -> Iterator[str]:
    """Yield each line of a text that arrives in pieces, as soon as the line is complete."""
    unfinished: list[str] = []
    number, size = 1, 0  # Of the unfinished line.
    for text in texts:
        *complete, rest = text.split(end)
        if complete:
            complete[0], unfinished = "".join([*unfinished, complete[0]]), []
            yield from [line.removeprefix("\ufeff").strip("\r\n") for line in complete]
        unfinished.append(rest)
        number, size = number + len(complete), len(rest) + (0 if complete else size)
        if size > MAX_LINE_CHARACTERS:
            limit = f"the limit of {MAX_LINE_CHARACTERS:,} characters"
            raise InputError(f"{name}, line {number}: the line is over {limit}")
    if last := "".join(unfinished):
        yield last.removeprefix("\ufeff").strip("\r\n")


def files_in(path: Path) -> Iterator[File]:
    """Yield the files at any depth, in the order of their names. A zip counts as a folder."""
    if is_zip(path):
        yield from _members(path)
    elif path.is_file():
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            # A link to a folder is not followed, since it may lead back up.
            if not (child.name.startswith(HIDDEN) or (child.is_symlink() and child.is_dir())):
                yield from files_in(child)


def _members(path: Path) -> Iterator[zipfile.Path]:
    archive = open_zip(path, str(path), MAX_ZIP_MEGABYTES)
    # Some Windows programs, Trados among them, part a member's folders with backslashes.
    names = {name: PureWindowsPath(name).parts for name in archive.namelist()}
    root = zipfile.Path(archive)
    for name in sorted(names, key=names.__getitem__):
        if not (name.endswith(("/", "\\")) or any(x.startswith(HIDDEN) for x in names[name])):
            yield root / name


def is_zip(path: Path) -> bool:
    return path.suffix.lower() in ZIPS and path.is_file()


def is_packed_twice(path: File) -> bool:
    """Return whether this is a zip or a `.gz` in a zip, whose limits cannot bound its size."""
    return isinstance(path, zipfile.Path) and path.suffix.lower() in (*ZIPS, ".gz")


def is_in_package(path: File) -> bool:
    return isinstance(path, zipfile.Path) and str(path.root.filename).lower().endswith(PACKAGES)


def open_zip(file: Path | IO[bytes], name: str, max_megabytes: int) -> zipfile.ZipFile:
    """Open a zip that is within the limits, without unpacking anything to disk.

    The sizes that a zip declares can be trusted, because no member is read past its own.
    """
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged, or has a password: {error}") from None
    if fault := _zip_fault(archive.infolist(), max_megabytes):
        archive.close()
        raise InputError(f"{name} {fault}")
    return archive


def _zip_fault(members: list[zipfile.ZipInfo], max_megabytes: int) -> str | None:
    megabytes = sum(member.file_size for member in members) / 1e6
    if len(members) > MAX_MEMBERS:
        return f"holds {len(members):,} files, over the limit of {MAX_MEMBERS:,}"
    if megabytes > max_megabytes:
        return f"unpacks to {megabytes:,.0f} MB, over the limit of {max_megabytes:,} MB"
    packed = sum(member.compress_size for member in members) / 1e6
    if megabytes > max(SMALL_MEGABYTES, MAX_RATIO * packed):
        return PACKED_TOO_WELL
    if any(member.filename.count("/") > MAX_DEPTH for member in members):
        return f"has folders over the limit of {MAX_DEPTH} deep"
    if any(member.flag_bits & ENCRYPTED for member in members):
        return "has a password: unpack it first"
    if any(member.compress_type not in METHODS for member in members):
        return "is compressed by a method other than Deflate: unpack it first"
    return None
