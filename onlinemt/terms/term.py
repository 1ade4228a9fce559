"""A term, what it asks of the translation of one source, and how its capitals are written."""

from enum import StrEnum
from typing import NamedTuple

import msgspec

from onlinemt.text.morphology import Morphology, folded, words_of
from onlinemt.text.tokens import tokenize


class TermOrigin(StrEnum):
    GLOSSARY = "glossary"  # A seeded pair.
    CORRECTION = "correction"  # It was inferred from a post-edit.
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

    @property
    def is_given(self) -> bool:
        """Whether a person gave the term, in a glossary or by name. Otherwise it was inferred."""
        return self.origin is not TermOrigin.CORRECTION


class TermMatch(NamedTuple):
    """One occurrence of a term in a source."""

    term: Term
    start: int  # In the source's tokens.
    end: int
    source: str  # As it stands there.
    target: str  # In the number and the case that it needs there.
    morphology: Morphology  # The target language's.
    rival: str = ""  # The wording that the term replaced. For a ban, the one that is wanted.
    is_noun: bool = False  # A noun keeps its gender, so "bolso" is no form of "bolsa".

    @property
    def words(self) -> list[str]:
        return folded(tokenize(self.target))

    def places(self, words: list[str]) -> list[int]:
        """Find where a translation's `folded` words have the target, in any inflection.

        The rival wording never counts, though it may hold the target or share its stem, as
        "smart phone" does "phone".
        """
        own, rival, language = self.words, words_of(self.rival), self.morphology
        is_same = language.is_same_but_for_number
        is_rival = len(own) != len(rival) or not all(map(is_same, own, rival))
        offsets = language.find(own, rival, language.is_inflection) if is_rival else ()
        taken = {start + k for k in offsets for start in language.find(rival, words, is_same)}
        is_form = language.is_same_noun if self.is_noun else language.is_inflection
        return [start for start in language.find(own, words, is_form) if start not in taken]


def violated(matches: list[TermMatch], translation: str) -> list[TermMatch]:
    """Return the terms that a translation lacks, and the forbidden wordings that it has."""
    words = folded(tokenize(translation)) if matches else []
    return [match for match in matches if bool(match.places(words)) == match.term.is_forbidden]


def cased_like(model: str, word: str) -> str:
    """Give an inflection of `model` the same capitals.

    >>> cased_like("Región", "regiones")
    'Regiones'
    """
    cased = (new.upper() if old.isupper() else new for old, new in zip(model, word, strict=False))
    return "".join(cased) + word[len(model) :]


def capitalised(text: str) -> str:
    """Put a capital in front, unless the first word has its own, as "iPhone" does."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def uncapitalised(text: str) -> str:
    """Take away the capital that a text may owe to its place."""
    return text[:1].lower() + text[1:] if text[1:].islower() else text
