"""Which reader a file's extension chooses."""

from collections.abc import Callable

from onlinemt.corpora.choice import Wanted
from onlinemt.corpora.delimited import GLOSSARY_EXTENSIONS, read_delimited
from onlinemt.corpora.files import File, extension
from onlinemt.corpora.json_lines import read_json_lines
from onlinemt.corpora.listing import ZIPS, is_in_package
from onlinemt.corpora.po import PoReader
from onlinemt.corpora.reader import Reader
from onlinemt.corpora.spreadsheet import SpreadsheetReader
from onlinemt.corpora.tbx import TbxReader
from onlinemt.corpora.tmx import TmxReader
from onlinemt.corpora.xliff import XliffReader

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
