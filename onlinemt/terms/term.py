"""A term, and what it asks of the translation of one source."""

from enum import StrEnum
from typing import NamedTuple

import msgspec

from onlinemt.text.morphology import Morphology, folded
from onlinemt.text.tokens import tokenize


class TermOrigin(StrEnum):
    GLOSSARY = "glossary"  # A seeded pair.
    CORRECTION = "correction"  # A post-edit.
    USER = "user"  # It was added or forbidden by name.


class Term(msgspec.Struct, frozen=True):
    """How `source` must be translated, or must not be. A forbidden one may have no source."""

    source: str
    target: str
    origin: TermOrigin = TermOrigin.USER
    translator: str = ""  # Who taught it...
    time: float | None = None  # ...when, in seconds since the epoch...
    position: int = 0  # ...and with which entry of the history.
    is_forbidden: bool = False


class TermMatch(NamedTuple):
    """One occurrence of a term in a source."""

    term: Term
    start: int  # In the source's tokens.
    end: int
    source: str  # As it stands there.
    target: str  # In the number and the case that it needs there.
    morphology: Morphology  # The target language's.
    earlier: str = ""  # The wording that the term had before.

    @property
    def words(self) -> list[str]:
        return folded(tokenize(self.target))

    def places(self, words: list[str]) -> list[int]:
        """Where a translation's `folded` words have the target, in any inflection.

        It does not count as part of the earlier wording, as "phone" is of "smart phone".
        """
        own, find = self.words, self.morphology.find
        earlier = folded(tokenize(self.earlier)) if len(self.earlier) > len(self.target) else []
        inside = list(find(own, earlier)) if len(earlier) > len(own) else []
        taken = {start + k for k in inside for start in find(earlier, words)}
        return [start for start in find(own, words) if start not in taken]


def violated(matches: list[TermMatch], translation: str) -> list[TermMatch]:
    """Those whose target the translation lacks, and the forbidden ones whose target it has."""
    words = folded(tokenize(translation)) if matches else []
    return [match for match in matches if bool(match.places(words)) == match.term.is_forbidden]
