"""The bilingual files that paths stand for, also in folders and zips, each with its reader."""

import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from onlinemt.corpora.aligned import AlignedReader, beside, is_language
from onlinemt.corpora.archive import MAX_ZIP_MEGABYTES, open_zip
from onlinemt.corpora.choice import OtherLanguagesError, Wanted, agree, distinct, listed
from onlinemt.corpora.delimited import GLOSSARY_EXTENSIONS, read_delimited
from onlinemt.corpora.files import File, extension
from onlinemt.corpora.header import known_codes
from onlinemt.corpora.json_lines import read_json_lines
from onlinemt.corpora.po import PoReader
from onlinemt.corpora.reader import Reader
from onlinemt.corpora.spreadsheet import SpreadsheetReader
from onlinemt.corpora.tbx import TbxReader
from onlinemt.corpora.tmx import TmxReader
from onlinemt.corpora.xliff import XliffReader
from onlinemt.errors import InputError
from onlinemt.languages import primary

XLIFF_EXTENSIONS = (".xliff", ".xlf", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf")
READERS: dict[str, Callable[[File, Wanted], Reader]] = {
    ".tmx": TmxReader,
    ".po": PoReader,
    ".tbx": TbxReader,
    **dict.fromkeys(XLIFF_EXTENSIONS, XliffReader),
    **dict.fromkeys([".csv", ".tsv", *GLOSSARY_EXTENSIONS], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm"], SpreadsheetReader),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
}
ZIPS = (".zip", ".sdlppx", ".sdlrpx", ".mqxlz")  # Trados's and memoQ's packages too.
HIDDEN = (".", "~$", "__MACOSX")  # How the names begin that systems and Office leave about.
MAX_DEPTH = 50  # Of folders within folders.


class Contents:
    """A file that is named must be read. One that is only found may be left out, with a cause."""

    def __init__(self, paths: Iterable[Path], wanted: Wanted) -> None:
        self.readers: dict[str, Reader] = {}  # By path, in the order of reading.
        self.left_out: list[str] = []
        self.other_formats: Counter[str] = Counter()  # By extension.
        self._wanted = wanted
        for path in paths:
            self._add_named(path)

    def _add_named(self, path: Path) -> None:
        if path.is_file() and extension(path) in READERS:
            self._add(path, READERS[extension(path)](path, self._wanted))
        elif is_zip(path) or (path.is_dir() and not any(map(is_language, beside(path)))):
            self._add_folder(path)
        elif has_corpus_extension(path) and not beside(path):
            raise InputError(f"{path}: no such file")
        else:
            self._add(path, AlignedReader(path, self._wanted))

    def _add(self, path: File, reader: Reader) -> None:
        self.readers[str(path)] = reader
        self.left_out += reader.left_out

    def _add_folder(self, folder: Path) -> None:
        known = len(self.left_out)
        found = [reader for path in self._corpora(folder) if (reader := self._add_found(path))]
        if not found:
            causes = "".join(f"; {cause}" for cause in self.left_out[known:][:3])
            raise InputError(f"{folder} holds no bilingual file that can be read{causes}")
        targets = distinct(reader.languages[1] or "" for reader in found)
        compete = any(not agree(one, other) for one in targets for other in targets)
        if compete and len(set(map(primary, targets))) == 1:
            raise InputError(
                f"{folder} has several kinds of target: choose one of {listed(targets)}"
            )

    def _add_found(self, path: File) -> Reader | None:
        read = READERS[extension(path)] if path.is_file() else AlignedReader
        try:
            reader = read(path, self._wanted)
        except InputError as error:
            # Most files named .txt are prose, and were never meant as glossaries.
            if not (isinstance(error, OtherLanguagesError) or extension(path) == ".txt"):
                raise
            self.left_out.append(str(error))
            return None
        if reader.is_monolingual:
            self.left_out.append(f"{path} has no translations into the target language")
            return None
        self._add(path, reader)
        return reader

    def _corpora(self, folder: File, depth: int = 0) -> Iterator[File]:
        """The files of known formats and the prefixes of line-aligned ones, by name."""
        if depth > MAX_DEPTH:
            raise InputError(f"{folder} lies over the limit of {MAX_DEPTH} folders deep")
        if isinstance(folder, Path) and is_zip(folder):
            folder = zipfile.Path(open_zip(folder, str(folder), MAX_ZIP_MEGABYTES))
        paths: list[File] = [x for x in folder.iterdir() if not x.name.startswith(HIDDEN)]
        prefixes = aligned_prefixes(paths)
        started = set()
        for path in sorted(paths, key=attrgetter("name")):
            if is_zip(path) or is_subfolder(path):
                yield from self._corpora(path, depth + 1)
            elif is_packed_twice(path):
                self.left_out.append(f"{path} is packed inside a zip: unpack it first")
            elif extension(path) in READERS and path.is_file():
                yield path
            elif (prefix := split_name(path)[0]) not in prefixes:
                self.other_formats[extension(path) or path.name] += 1
            elif prefix not in started:
                started.add(prefix)
                yield folder / prefix


def has_corpus_extension(path: File) -> bool:
    return extension(path) in (*READERS, *ZIPS)


def is_zip(path: File) -> bool:
    return isinstance(path, Path) and path.suffix.lower() in ZIPS and path.is_file()


def is_subfolder(path: File) -> bool:
    """A link to a folder is not followed, since it may lead back up."""
    return path.is_dir() and not (isinstance(path, Path) and path.is_symlink())


def is_packed_twice(path: File) -> bool:
    """The outer zip's limit could not bound what this unpacks to."""
    return isinstance(path, zipfile.Path) and path.suffix.lower() in (*ZIPS, ".gz")


def split_name(path: File) -> tuple[str, str]:
    """`test` and `en` for `test.en` and for `test.en.gz`."""
    prefix, _, suffix = path.name.removesuffix(".gz").rpartition(".")
    return prefix, suffix


def aligned_prefixes(paths: list[File]) -> set[str]:
    """The names that two or more files share before a language's code."""
    counts = Counter(
        prefix
        for prefix, suffix in set(map(split_name, paths))
        if prefix and is_language(suffix) and primary(suffix) in known_codes()
    )
    return {prefix for prefix, count in counts.items() if count > 1}
