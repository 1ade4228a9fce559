"""Checks that a translation keeps its source's numbers, protected text, terms and negation.

`Checker` finds the failures, and `choose` takes the candidate that has fewest.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import TypeVar

import msgspec

from onlinemt.protection.contents import lost_numbers, protected_text
from onlinemt.protection.numbers.reading import scale_names, unit_names
from onlinemt.protection.typography import plain_forms
from onlinemt.terms.term import TermMatch, violated
from onlinemt.text.negation import TEXTS_CACHED, negation_words, negations_in

# A program fills in, parses or follows such a span, so one too many is as bad as one too few.
PLACEHOLDER_STARTS = (*"%{$<", "http", "www.")
PLACEHOLDER_START = re.compile("|".join(map(re.escape, PLACEHOLDER_STARTS)))
DIGITS = re.compile(r"\d+")
# Limits of our choice, which keep a reply readable and small.
MOST_MESSAGES = 20  # Of one check.
MOST_QUOTED = 60  # Characters of a text in a message.
TERMS_CACHED = 10_000

_lost_numbers = lru_cache(TEXTS_CACHED)(lost_numbers)
T = TypeVar("T")
# An N-best entry takes about as long to write out and check as a twentieth of a search. A long
# sentence's entries differ in few places, so on development text the later ones seldom help.
CHARACTERS_CHECKED = 1_500
FEWEST_CHECKED = 10


class Check(StrEnum):
    """What a translation must keep of its source."""

    NUMBERS = "numbers"
    PROTECTED_TEXT = "protected-text"
    TERMS = "terms"
    NEGATION = "negation"


class CheckFailure(msgspec.Struct, frozen=True):
    """One thing that a translation gets wrong. On a suggestion it is a warning."""

    check: str  # A `Check`. It is read as any text, so that a later release can add checks.
    message: str  # A sentence for the translator.


class Checker:
    """Finds what any translation of one source gets wrong.

    >>> check = Checker("Do not take 20 mg of {drug}.", "en", "es")
    >>> list(check("No tome 20 mg de {drug}."))
    []
    >>> for failure in check("Tome 2 mg de {droga}."):
    ...     print(f"{failure.check}: {failure.message}")
    negation: The source's negation may be lost: “not”.
    protected-text: “{drug}” is missing or changed.
    protected-text: There is one “{droga}” too many.
    numbers: The number “20 mg” is missing or changed.
    """

    def __init__(
        self,
        source: str,
        source_language: str,
        target_language: str,
        terms: Sequence[TermMatch] = (),
    ) -> None:
        self._source, self._languages = plain_forms(source), (source_language, target_language)
        self._protected = Counter(protected_text(source))
        self._terms = list(terms)
        self._excusing = list(filter(self._can_excuse, terms))

    def __call__(self, translation: str) -> Iterator[CheckFailure]:
        """Yield the failures. The quickest checks come first, for a caller who stops early."""
        translation = plain_forms(translation)
        rest = self._without_terms(translation)
        messages = {
            Check.NEGATION: self._negation(*rest),
            Check.TERMS: self._violated_terms(translation),
            Check.PROTECTED_TEXT: self._protected_text(*rest),
            Check.NUMBERS: self._numbers(*rest),
        }
        for check, found in messages.items():
            for message in dict.fromkeys(islice(found, MOST_MESSAGES)):
                yield CheckFailure(check.value, message)

    def with_given_terms(self) -> "Checker":
        """Leave out inferred terms, since judging a baseline by a learner's guesses is circular."""
        given = copy(self)
        given._terms = [match for match in self._terms if match.term.is_given]
        return given

    def _negation(self, source: str, translation: str) -> Iterator[str]:
        """Find a lost or added negation, if both languages have their negations listed."""
        texts = map(self._unprotected, (source, translation))
        before, after = map(negations_in, texts, self._languages)
        if not (before and after):
            return
        if before.outnumber(after):
            yield f"The source's negation may be lost: {_quoted(*before.explicit)}."
        elif after.outnumber(before):
            yield f"The source may lack this negation: {_quoted(*after.explicit)}."

    def _violated_terms(self, translation: str) -> Iterator[str]:
        for match in violated(self._terms, translation):
            source, target = _quoted(match.source), _quoted(match.target)
            if not match.term.is_forbidden:
                yield f"The term {source} should be {target}."
            else:
                yield f"{target} is forbidden{f' for {source}' if match.source else ''}."

    def _protected_text(self, source: str, translation: str) -> Iterator[str]:
        """Find lost and added spans. They are sought as plain text: a neighbour can hide one."""
        for piece, count in self._protected.items():
            if translation.count(piece) < min(count, source.count(piece)):
                yield f"{_quoted(piece)} is missing or changed."
        if not PLACEHOLDER_START.search(rest := self._unprotected(translation)):
            return
        source_rest = self._unprotected(source)
        if any(rest.count(mark) > source_rest.count(mark) for mark in PLACEHOLDER_STARTS):
            for piece, count in Counter(protected_text(translation)).items():
                if piece.startswith(PLACEHOLDER_STARTS) and source.count(piece) < count:
                    yield f"There is one {_quoted(piece)} too many."

    def _numbers(self, source: str, translation: str) -> Iterator[str]:
        for number in _lost_numbers(source, translation, *self._languages):
            written = source[number.start : number.unit_end]
            yield f"The number {_quoted(written)} is missing or changed."
        if (runs := DIGITS.findall(translation)) and len(runs) > len(DIGITS.findall(source)):
            for number in _lost_numbers(translation, source, *reversed(self._languages)):
                yield f"The source lacks the number {_quoted(number.digits)}."

    def _without_terms(self, translation: str) -> tuple[str, str]:
        """Return both texts without the terms that are met: "Form 27" may become "modelo 303".

        A term that was only inferred from a post-edit excuses nothing.
        """
        source = self._source
        for match in self._excusing:
            rest, is_met = _word_pattern(match.target).subn(" ", translation, 1)
            if is_met:
                source, translation = _word_pattern(match.source).sub(" ", source, 1), rest
        return source, translation

    def _can_excuse(self, match: TermMatch) -> bool:
        """Return whether a term is a given one that holds something which another check reads."""
        if match.term.is_forbidden or not match.term.is_given:
            return False
        sides = zip((match.source, match.target), self._languages, strict=True)
        return any(
            match.source in piece or piece in match.source for piece in self._protected
        ) or any(_is_checked(*side) for side in sides)

    def _unprotected(self, text: str) -> str:
        """Remove the source's protected spans, which is much quicker than finding a text's own."""
        for piece in sorted(self._protected, key=len, reverse=True):
            text = text.replace(piece, " ", self._protected[piece])
        return text


@lru_cache(TERMS_CACHED)
def _is_checked(wording: str, language: str) -> bool:
    """Return whether a wording has more than plain words, or has a negation or a unit."""
    negations = negation_words(language)
    if negations and negations.possible.search(wording.lower()):
        return True
    names = unit_names(language), scale_names(language)
    return any(not w.isalpha() or any(w in each for each in names) for w in wording.split())


@lru_cache(TERMS_CACHED)
def _word_pattern(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(plain_forms(text))}(?!\w)", re.IGNORECASE)


def _quoted(*texts: str) -> str:
    short = (text if len(text) <= MOST_QUOTED else f"{text[:MOST_QUOTED]}…" for text in texts)
    return ", ".join(f"“{text}”" for text in islice(dict.fromkeys(short), MOST_MESSAGES))


Failures = tuple[CheckFailure, ...]


def entries_to_check(best: str) -> int:
    """Return how many entries of an N-best list are worth checking, given its first one's text."""
    return max(FEWEST_CHECKED, CHARACTERS_CHECKED // max(1, len(best)))


def choose(
    candidates: Iterable[T], check: Callable[[T], Iterable[CheckFailure]]
) -> tuple[T, Failures]:
    """Return the first of the candidates that fail least, and its failures.

    No candidate is taken after one has passed, so a generator can put off the work of making them.
    """
    remaining = iter(candidates)
    best = next(remaining)
    failures = tuple(check(best))
    for candidate in remaining if failures else ():
        if (fewer := _if_fewer(check(candidate), failures)) is not None:
            best, failures = candidate, fewer
        if not failures:
            break
    return best, failures


def _if_fewer(found: Iterable[CheckFailure], known: Failures) -> Failures | None:
    """Collect the failures, or return None as soon as they are no better than the `known` ones."""
    failures: Failures = ()
    for failure in found:
        failures += (failure,)
        if _severity(failures) >= _severity(known):
            return None
    return failures


def _severity(failures: Sequence[CheckFailure]) -> tuple[int, int]:
    """Rank failures. A term in other words keeps the meaning, so terms only break ties."""
    terms = sum(failure.check == Check.TERMS for failure in failures)
    return len(failures) - terms, terms
