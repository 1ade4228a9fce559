"""Chooses each file's format by its extension, and finds the readers for folders and zips."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePath

from onlinemt.errors import InputError
from onlinemt.formats import aligned
from onlinemt.formats.document import Document
from onlinemt.formats.files import (
    ZIPS,
    File,
    extension,
    files_in,
    is_in_package,
    is_packed_twice,
    is_zip,
)
from onlinemt.formats.languages import NotBilingualError, Wanted, distinct, match
from onlinemt.formats.markdown import MarkdownDocument, MdxDocument
from onlinemt.formats.pairs import Reader
from onlinemt.formats.po import PoDocument, PoReader, language_in_path
from onlinemt.formats.prose import TextDocument
from onlinemt.formats.table_files import (
    GLOSSARY_EXTENSIONS,
    SpreadsheetReader,
    read_delimited,
    read_json_lines,
)
from onlinemt.formats.tbx import TbxReader
from onlinemt.formats.tmx import TmxReader
from onlinemt.formats.xliff import XliffDocument, XliffReader
from onlinemt.text.languages import agree, matches, normal, primary

OpenReader = Callable[[File, Wanted], Reader]

PO_EXTENSIONS = (".po", ".pot")
XLIFF_EXTENSIONS = (".xliff", ".xlf", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf")
DOCUMENTS: dict[str, type[Document]] = {
    **dict.fromkeys(PO_EXTENSIONS, PoDocument),
    **dict.fromkeys(XLIFF_EXTENSIONS, XliffDocument),
    **dict.fromkeys([".md", ".markdown", ".qmd", ".rmd"], MarkdownDocument),
    ".mdx": MdxDocument,
    ".txt": TextDocument,
}
# In a CAT tool's package, any other table or catalogue is one of the documents to be translated.
PACKAGE_READERS: dict[str, OpenReader] = {
    ".tmx": TmxReader,
    ".tbx": TbxReader,
    **dict.fromkeys(XLIFF_EXTENSIONS, XliffReader),
}
READERS: dict[str, OpenReader] = {
    **PACKAGE_READERS,
    **dict.fromkeys(PO_EXTENSIONS, PoReader),
    **dict.fromkeys([".csv", ".tsv", *GLOSSARY_EXTENSIONS], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm"], SpreadsheetReader),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
}


def document_class(name: str) -> type[Document]:
    if not (kind := DOCUMENTS.get(PurePath(name).suffix.lower())):
        raise InputError(f"{name} is not a document: its name must end in {', '.join(DOCUMENTS)}")
    return kind


def open_document(name: str, data: bytes, source_language: str, target_language: str) -> Document:
    """Open a file to translate. One that states other languages is refused."""
    document = document_class(name)(name, data, source_language, target_language)
    if not document.is_for(document.stated):
        source, target = document.stated
        raise InputError(
            f"{name} is for {source or source_language} to {target or target_language}, "
            f"and the model translates {source_language} to {target_language}"
        )
    return document


def stated_languages(name: str, data: bytes) -> tuple[str, str]:
    """Return the source and target languages that a document names first. Either may be empty."""
    kind = document_class(name)
    return kind(name, data, "", "").stated if kind.is_bilingual else ("", "")


def has_corpus_extension(path: File) -> bool:
    return extension(path) in (*READERS, *ZIPS)


def _reader_for(path: File) -> OpenReader | None:
    return (PACKAGE_READERS if is_in_package(path) else READERS).get(extension(path))


class Contents:
    """The readers for some paths, each of which is a file, a prefix, a folder or a zip.

    A file that the user names must be read. One that is only found in a folder may be left out,
    and `left_out` then says why.
    """

    def __init__(self, paths: Iterable[Path], wanted: Wanted) -> None:
        self.readers: dict[str, Reader] = {}  # By path, in the order of reading.
        self.left_out: list[str] = []
        self.other_formats: Counter[str] = Counter()  # By extension.
        self._wanted = wanted
        for path in paths:
            self.readers |= self._read_named(path)
        self.left_out += [cause for each in self.readers.values() for cause in each.left_out]

    def _read_named(self, path: Path) -> dict[str, Reader]:
        if path.is_file() and (read := _reader_for(path)):
            return {str(path): read(path, self._wanted)}
        group = aligned.files_with_prefix(path)
        if is_zip(path) or (path.is_dir() and not aligned.is_parallel(group)):
            return self._read_folder(path)
        if any(map(aligned.is_language, group)):
            return {str(path): aligned.AlignedReader(str(path), group, self._wanted)}
        raise InputError(_why_no_corpus(path, self._wanted))

    def _read_folder(self, folder: Path) -> dict[str, Reader]:
        known, found = len(self.left_out), {}
        for name, read in self._corpora(folder):
            try:
                found[name] = self._check_found(name, read(self._wanted))
            except InputError as error:
                # Most files named .txt are prose, and were never meant as glossaries.
                if not (isinstance(error, NotBilingualError) or name.lower().endswith(".txt")):
                    raise
                self.left_out.append(str(error))
        if not found:
            causes = "".join(f"; {cause}" for cause in self.left_out[known:][:3])
            raise InputError(f"{folder} holds no bilingual file that can be read{causes}")
        return self._keep_one_region(folder, found)

    def _corpora(self, folder: Path) -> Iterator[tuple[str, Callable[[Wanted], Reader]]]:
        """Yield each file of a known format and each prefix, with the way to open its reader."""
        paths = list(files_in(folder))
        self.left_out += [
            f"{x} is packed inside a zip: unpack it first" for x in paths if is_packed_twice(x)
        ]
        paths = [path for path in paths if not is_packed_twice(path)]
        groups, started = aligned.by_prefix(paths), set()
        for path in paths:
            if read := _reader_for(path):
                yield str(path), partial(read, path)
            elif not aligned.is_parallel(groups[prefix := aligned.split_name(path)[0]]):
                self.other_formats[extension(path) or path.name] += 1
            elif prefix not in started:
                started.add(prefix)
                yield prefix, partial(aligned.AlignedReader, prefix, groups[prefix])

    def _check_found(self, name: str, reader: Reader) -> Reader:
        """Refuse a file from a folder that is evidently not in the target language."""
        if reader.is_monolingual:
            raise NotBilingualError(f"{name} has no translations into the target language")
        target = self._wanted[1]
        implied = None if reader.languages[1] else language_in_path(name)
        if implied and target and not agree(implied, target):
            raise NotBilingualError(f"{name} is in {implied}, by its path")
        return reader

    def _keep_one_region(self, folder: Path, found: dict[str, Reader]) -> dict[str, Reader]:
        """Choose one region where a project has `pt` and `pt_BR`, or `es-ES` and `es-MX`."""
        targets = {name: code for name, reader in found.items() if (code := reader.languages[1])}
        if not _are_alternatives(targets):
            return found
        kinds = distinct(targets.values())
        chosen = match(folder, kinds, self._wanted[1] or primary(kinds[0]))
        others = {name: code for name, code in targets.items() if normal(code) != normal(chosen)}
        self.left_out += [f"{name} is in {code}, not {chosen}" for name, code in others.items()]
        return {name: reader for name, reader in found.items() if name not in others}


def _are_alternatives(targets: dict[str, str]) -> bool:
    """Return whether files are for competing regions, or have one name but for their codes."""
    kinds = distinct(targets.values())
    if len(kinds) < 2 or len(set(map(primary, kinds))) > 1:
        return False
    names = {_without_code(name, code) for name, code in targets.items()}
    are_alike = all(agree(x, y) and matches(x, y) for x in kinds for y in kinds)
    return len(names) < len(targets) or not are_alike


def _without_code(name: str, code: str) -> str:
    spellings = re.sub(r"[\W_]", "[-_]", code)
    return re.sub(rf"(?i)(?<![a-z]){spellings}(?![a-z])", "", name)


def _why_no_corpus(path: Path, wanted: Wanted) -> str:
    if path.exists() and extension(path) in DOCUMENTS:
        return f"{path} is prose, so {aligned.ONE_LANGUAGE}"
    if path.exists():
        return (
            f"{path} is not a TMX, XLIFF, PO, TBX, table or zip file, by its extension: export it "
            "as one, or for line-aligned files give their prefix (test for test.en and test.es)"
        )
    if has_corpus_extension(path):
        return f"{path}: no such file"
    source, target = wanted
    return f"{path}: no such file, nor {path}.{source or 'SRC'} and {path}.{target or 'TGT'}"
