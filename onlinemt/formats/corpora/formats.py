"""Which reader a file's extension chooses."""

from collections.abc import Callable

from onlinemt.formats.corpora.choice import Wanted
from onlinemt.formats.corpora.delimited import GLOSSARY_EXTENSIONS, read_delimited
from onlinemt.formats.corpora.files import File, extension
from onlinemt.formats.corpora.json_lines import read_json_lines
from onlinemt.formats.corpora.listing import ZIPS, is_in_package
from onlinemt.formats.corpora.po import PoReader
from onlinemt.formats.corpora.reader import Reader
from onlinemt.formats.corpora.spreadsheet import SpreadsheetReader
from onlinemt.formats.corpora.tbx import TbxReader
from onlinemt.formats.corpora.tmx import TmxReader
from onlinemt.formats.corpora.xliff import XliffReader

Format = Callable[[File, Wanted], Reader]

XLIFF_EXTENSIONS = (".xliff", ".xlf", ".xlf2", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf")
EXCHANGE_FORMATS: dict[str, Format] = {
    ".tmx": TmxReader,
    ".tbx": TbxReader,
    **dict.fromkeys(XLIFF_EXTENSIONS, XliffReader),
}
FORMATS: dict[str, Format] = {
    **EXCHANGE_FORMATS,
    ".po": PoReader,
    **dict.fromkeys([".csv", ".tsv", *GLOSSARY_EXTENSIONS], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm"], SpreadsheetReader),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
}


def format_of(path: File) -> Format | None:
    """In a CAT tool's package, a table or a catalogue is one of the documents to be translated."""
    return (EXCHANGE_FORMATS if is_in_package(path) else FORMATS).get(extension(path))


def has_corpus_extension(path: File) -> bool:
    return extension(path) in (*FORMATS, *ZIPS)
