"""Files to translate, opened as segments and written back with all else as it was."""

from onlinemt.formats.documents.document import Document, Segment, State, Target
from onlinemt.formats.documents.formats import EXTENSIONS, open_document

__all__ = ["EXTENSIONS", "Document", "Segment", "State", "Target", "open_document"]
