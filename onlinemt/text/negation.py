"""Finds a text's negations, so that a translation's can be compared with its source's."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from onlinemt.text.languages import is_unspaced, language_data

TEXTS_CACHED = 256  # A segment's few texts are checked again when its post-edit comes.


class NegationWords(NamedTuple):
    """One language's negations, and its three lists as patterns for lower-cased text."""

    negations: list[str]
    explicit: re.Pattern[str]  # It matches idioms too, but captures only negations.
    possible: re.Pattern[str]  # It matches all three lists.


@cache
def negation_words(language: str) -> NegationWords | None:
    """Compile a language's lists. Return None if its data lists no negations."""
    data = language_data(language)
    if not data.negations:
        return None
    lists = [
        [entry.strip() for entry in text.lower().split(",") if entry.strip()]
        for text in (data.negations, data.idioms, data.implicit)
    ]
    negations, idioms, implicit = map(_any_of, lists)
    edge = "" if is_unspaced(language) else r"\b"
    return NegationWords(
        lists[0],
        re.compile(f"{edge}(?:{idioms}|({negations})){edge}"),
        re.compile(f"{edge}(?:{idioms}|{negations}|{implicit}){edge}"),
    )


def negating(tokens: Sequence[str], language: str) -> list[int]:
    """Return the positions of the lower-cased tokens that negate by themselves.

    >>> negating(["it", "is", "not", "only", "notable"], "en")
    [2]
    """
    words, text = negation_words(language), "\0".join(tokens).replace("’", "'")
    starts = [each.start() for each in words.explicit.finditer(text) if each[1]] if words else []
    ends = list(accumulate(len(token) + 1 for token in tokens)) if starts else []
    return sorted({bisect_right(ends, start) for start in starts})


@lru_cache(TEXTS_CACHED)
def negations_in(text: str, language: str) -> "Negations | None":
    """Find the negations of a text. Return None if the language's data lists none."""
    words = negation_words(language)
    return words and Negations(text, words)


def _any_of(entries: list[str]) -> str:
    pattern = "|".join(map(re.escape, sorted(entries, key=len, reverse=True)))
    return pattern.replace(r"\*", r"\w*").replace(r"\#", r"\d+").replace(r"\ ", r"\s")


class Negations:
    """The negations of one text. `explicit` holds the words that surely negate."""

    def __init__(self, text: str, words: NegationWords) -> None:
        self._text, self._words = text.lower().replace("’", "'"), words
        self.explicit = list(filter(None, words.explicit.findall(self._text)))

    def outnumber(self, other: "Negations") -> bool:
        """Return whether this text surely has a negation that the other text does not translate.

        Many languages take several words for one negation, as in "no dijo nada a nadie". So only
        the plainest word counts more than once. Implicit words are taken to translate each other
        first, and only those left over can translate a negation.
        """
        at_least = self.explicit.count(self._words.negations[0]) or int(bool(self.explicit))
        unmatched = at_least - len(other.explicit)
        return unmatched > 0 and unmatched > other._implicit - self._implicit

    @cached_property
    def _implicit(self) -> int:
        return len(self._words.possible.findall(self._text)) - len(self.explicit)
