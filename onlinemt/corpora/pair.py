"""What every reader yields."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol


class Pair(NamedTuple):
    source: str
    target: str
    document: str = ""  # Empty where the file names none.


class Reader(Protocol):
    """One format's view of a file: its pairs as they stand, even those with an empty side."""

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """The source and target languages, as far as the file says."""

    def __iter__(self) -> Iterator[Pair]: ...
