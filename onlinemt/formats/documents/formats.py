"""Which kind of document a file is."""

from pathlib import PurePath

from onlinemt.errors import InputError
from onlinemt.formats.corpora.formats import XLIFF_EXTENSIONS
from onlinemt.formats.documents.document import Document
from onlinemt.formats.documents.markdown import MarkdownDocument
from onlinemt.formats.documents.po import PoDocument
from onlinemt.formats.documents.text import TextDocument
from onlinemt.formats.documents.xliff import XliffDocument

BILINGUAL: dict[str, type[Document]] = {
    **dict.fromkeys([".po", ".pot"], PoDocument),
    **dict.fromkeys(XLIFF_EXTENSIONS, XliffDocument),
}
FORMATS: dict[str, type[Document]] = {
    **BILINGUAL,
    **dict.fromkeys([".md", ".markdown"], MarkdownDocument),
    ".txt": TextDocument,
}
EXTENSIONS = tuple(FORMATS)


def open_document(name: str, data: bytes, source_language: str, target_language: str) -> Document:
    """The extension of `name` tells the format. A file for other languages is refused."""
    if not (kind := FORMATS.get(PurePath(name).suffix.lower())):
        raise InputError(f"{name} is not a document: its name must end in {', '.join(FORMATS)}")
    return kind(name, data, source_language, target_language)


def stated_languages(name: str, data: bytes) -> tuple[str, str]:
    """The source and the target language that the file names first. Either may be empty."""
    kind = BILINGUAL.get(PurePath(name).suffix.lower())
    return kind(name, data, "", "").stated if kind else ("", "")
