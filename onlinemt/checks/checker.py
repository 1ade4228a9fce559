"""Runs every check on the translations of one source."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from onlinemt.checks.failure import Check, CheckFailure
from onlinemt.checks.negation import Negations, negation_words
from onlinemt.protection.characters import plain_forms
from onlinemt.protection.contents import numbers_in, protected_text

# A program fills these in or parses them, so one too many is as bad as one too few.
PLACEHOLDER_STARTS = tuple("%{$<")
# Limits of our choice, which keep a reply readable and small.
MOST_MESSAGES = 20  # Of one check.
MOST_QUOTED = 60  # Characters of a text in a message.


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

    def __init__(self, source: str, source_language: str, target_language: str) -> None:
        self._source, self._languages = plain_forms(source), (source_language, target_language)
        self._protected = Counter(protected_text(source))

    def __call__(self, translation: str) -> Iterator[CheckFailure]:
        """The quickest checks come first, for a caller who stops at a failure."""
        source, translation = self._source, plain_forms(translation)
        messages = {
            Check.NEGATION: self._negation(source, translation),
            Check.PROTECTED_TEXT: self._protected_text(translation),
            Check.NUMBERS: self._numbers(source, translation),
        }
        for check, found in messages.items():
            for message in dict.fromkeys(islice(found, MOST_MESSAGES)):
                yield CheckFailure(check.value, message)

    def _negation(self, source: str, translation: str) -> Iterator[str]:
        """Nothing is found unless both languages have their words listed."""
        source_words, target_words = map(negation_words, self._languages)
        if not (source_words and target_words):
            return
        before = Negations(self._unprotected(source), source_words)
        after = Negations(self._unprotected(translation), target_words)
        if before.outnumber(after):
            yield f"The source's negation may be lost: {_quoted(*before.explicit)}."
        elif after.outnumber(before):
            yield f"The source may lack this negation: {_quoted(*after.explicit)}."

    def _protected_text(self, translation: str) -> Iterator[str]:
        """Spans are looked for as plain text, since a new neighbour can hide one."""
        source = self._source
        for piece, count in self._protected.items():
            if translation.count(piece) < count:
                yield f"{_quoted(piece)} is missing or changed."
        rest, source_rest = self._unprotected(translation), self._unprotected(source)
        if any(rest.count(mark) > source_rest.count(mark) for mark in PLACEHOLDER_STARTS):
            for piece, count in Counter(protected_text(translation)).items():
                if piece.startswith(PLACEHOLDER_STARTS) and source.count(piece) < count:
                    yield f"There is one {_quoted(piece)} too many."

    def _numbers(self, source: str, translation: str) -> Iterator[str]:
        if not (wanted := numbers_in(source, self._languages[0])):
            return
        found = numbers_in(translation, self._languages[1])
        for number in wanted:
            if not any(map(number.is_kept_by, found)):
                written = source[number.start : number.unit_end]
                yield f"The number {_quoted(written)} is missing or changed."

    def _unprotected(self, text: str) -> str:
        """Without the source's protected text, which is much quicker than finding its own."""
        for piece in sorted(self._protected, key=len, reverse=True):
            text = text.replace(piece, " ", self._protected[piece])
        return text


def _quoted(*texts: str) -> str:
    short = (text if len(text) <= MOST_QUOTED else f"{text[:MOST_QUOTED]}…" for text in texts)
    return ", ".join(f"“{text}”" for text in islice(dict.fromkeys(short), MOST_MESSAGES))
