"""The files in a folder, a zip or a CAT tool's package."""

import zipfile
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from onlinemt.formats.corpora.archive import MAX_ZIP_MEGABYTES, open_zip
from onlinemt.formats.corpora.files import File

PACKAGES = (".sdlppx", ".sdlrpx", ".mqxlz")  # Trados's and memoQ's.
ZIPS = (".zip", *PACKAGES)
HIDDEN = (".", "~$", "__MACOSX")  # How the names begin that systems and Office leave about.


def files_in(path: Path) -> Iterator[File]:
    """Those at any depth, in the order of their names. A zip counts as a folder."""
    if is_zip(path):
        yield from members(path)
    elif path.is_file():
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            # A link to a folder is not followed, since it may lead back up.
            if not (child.name.startswith(HIDDEN) or (child.is_symlink() and child.is_dir())):
                yield from files_in(child)


def members(path: Path) -> Iterator[zipfile.Path]:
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
    """The outer zip's limit could not bound what this unpacks to."""
    return isinstance(path, zipfile.Path) and path.suffix.lower() in (*ZIPS, ".gz")


def is_in_package(path: File) -> bool:
    return isinstance(path, zipfile.Path) and str(path.root.filename).lower().endswith(PACKAGES)
