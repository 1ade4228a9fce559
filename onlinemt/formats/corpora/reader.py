"""What the reader of each format has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from onlinemt.formats.corpora.choice import Wanted
from onlinemt.formats.corpora.files import File
from onlinemt.formats.corpora.pair import Entry


class Reader(ABC):
    """One format's view of a file. Making it checks the whole file, and chooses the languages."""

    languages: Wanted  # The source and the target, as far as the file says.
    is_dated = False  # Whether any pair has a time.
    is_monolingual = False  # Whether it seems to hold no translation into another language.
    document: File | None = None  # The file, if it is one that translators work in: PO or XLIFF.
    left_out: Sequence[str] = ()  # The parts of the file that are not read, each with its cause.

    @abstractmethod
    def __iter__(self) -> Iterator[Entry]:
        """The entries as they stand, even pairs with an empty side."""
