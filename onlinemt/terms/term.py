"""A term, what it asks of the translation of one source, and how its capitals are written."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import msgspec

from onlinemt.text.edits import Edit, edited
from onlinemt.text.marks import in_capitals
from onlinemt.text.morphology import Morphology, Words, folded, spellings, words_of
from onlinemt.text.scripts import lower, set_apart, with_capital
from onlinemt.text.tokens import Sentence, tokenize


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
        return list(words_of(self.target))

    def places(self, words: Sequence[str]) -> list[int]:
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


class TermSource:
    """A source, with what the look-up of each of its terms needs to know of the whole."""

    def __init__(self, sentence: Sentence, morphology: Morphology) -> None:
        self.sentence, self.words, self._morphology = sentence, folded(sentence), morphology

    @cached_property
    def is_heading(self) -> bool:
        return in_capitals(self.sentence)

    @cached_property
    def nouns(self) -> set[int]:
        """The positions of the nouns. The first word may as well be a command's verb."""
        phrases = self._morphology.noun_phrases(self.words)
        return {self._morphology.head(phrase) for phrase in phrases if phrase.start}

    @cached_property
    def inside_words(self) -> set[int]:
        return self._morphology.inside_words(self.words)

    def inflections(self, terms: Mapping[str, Sequence[Words]]) -> Iterator[tuple[int, Words]]:
        """Find where terms stand in another form. They are given by their first words' stems."""
        written, share_stem = spellings(self.sentence) if terms else [], self._morphology.share_stem
        for start, word in enumerate(written):
            stems = self._morphology.stems(word)
            # The longest come first, as "поле" is likelier to be meant by "полем" than "пол" is.
            for term in sorted({t for s in stems for t in terms.get(s, ())}, reverse=True):
                there = written[start : start + len(term)]
                if len(there) == len(term) and all(map(share_stem, there, term)):
                    yield start, term


def violated(matches: list[TermMatch], translation: str) -> list[TermMatch]:
    """Return the terms that a translation lacks, and the forbidden wordings that it has."""
    places = places_of(matches, words_in(translation)) if matches else []
    return [m for m, own in zip(matches, places, strict=True) if bool(own) == m.term.is_forbidden]


def words_in(translation: str) -> Words:
    """Return a translation's `folded` words, also those that touch an address in unspaced text."""
    apart = set_apart(translation)
    if apart != translation:
        edges = (k for k in range(1, len(apart)) if (apart[k - 1] == " ") != (apart[k] == " "))
        translation = edited(translation, (Edit(k, k, " ") for k in edges))
    return tuple(folded(tokenize(translation)))


def places_of(matches: Sequence[TermMatch], words: Sequence[str]) -> list[list[int]]:
    """Find the `places` of each match, but only once for all the occurrences of a term."""
    alike = {(m.target, m.rival, m.is_noun): m for m in matches}
    places = {key: match.places(words) for key, match in alike.items()}
    return [places[m.target, m.rival, m.is_noun] for m in matches]


def cased_like(model: str, word: str) -> str:
    """Give an inflection of `model` the same capitals.

    >>> cased_like("Región", "regiones")
    'Regiones'
    """
    pairs = zip(model, word, strict=False)
    cased = (old if old == "İ" else new.upper() if old.isupper() else new for old, new in pairs)
    return "".join(cased) + word[len(model) :]


def capitalised(text: str, language: str = "") -> str:
    """Put a capital in front, unless the first word has its own, as "iPhone" does."""
    return with_capital(text, language) if text.partition(" ")[0].islower() else text


def uncapitalised(text: str, language: str = "") -> str:
    """Take away the capital that a text may owe to its place."""
    return lower(text[:1], language) + text[1:] if text[1:].islower() else text
