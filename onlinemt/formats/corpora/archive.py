"""Opening a zip, within limits. Nothing is unpacked to disk."""

import zipfile
from pathlib import Path
from typing import IO

from onlinemt.errors import InputError

MAX_MEMBERS = 10_000
MAX_ZIP_MEGABYTES = 1_000  # Unpacked.
MAX_DEPTH = 50  # Of folders within folders.
MAX_RATIO = (
    100  # Of unpacked to packed size. Text packs 3 to 30 times, and Deflate can reach 1,032.
)
SMALL_MEGABYTES = 5  # What unpacks to less is cheap at any ratio.
ENCRYPTED = 0x1  # A bit of a member's flags.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Others unpack without bound in one read.


def open_zip(file: Path | IO[bytes], name: str, max_megabytes: int) -> zipfile.ZipFile:
    """The sizes that a zip declares can be trusted, because no member is read past its own."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged, or has a password: {error}") from None
    if fault := find_fault(archive.infolist(), max_megabytes):
        archive.close()
        raise InputError(f"{name} {fault}")
    return archive


def find_fault(members: list[zipfile.ZipInfo], max_megabytes: int) -> str | None:
    megabytes = sum(member.file_size for member in members) / 1e6
    if len(members) > MAX_MEMBERS:
        return f"holds {len(members):,} files, over the limit of {MAX_MEMBERS:,}"
    if megabytes > max_megabytes:
        return f"unpacks to {megabytes:,.0f} MB, over the limit of {max_megabytes:,} MB"
    packed = sum(member.compress_size for member in members) / 1e6
    if megabytes > max(SMALL_MEGABYTES, MAX_RATIO * packed):
        return f"unpacks to over the limit of {MAX_RATIO} times its size: unpack it first"
    if any(member.filename.count("/") > MAX_DEPTH for member in members):
        return f"has folders over the limit of {MAX_DEPTH} deep"
    if any(member.flag_bits & ENCRYPTED for member in members):
        return "has a password: unpack it first"
    if any(member.compress_type not in METHODS for member in members):
        return "is compressed by a method other than Deflate: unpack it first"
    return None
