"""Finds a text's negations, so that a translation's can be compared with its source's.

Each language has a file in `negation_words/` with three lists, in which `*` stands for any letters
and `#` for a number:

- `negations` must show in a translation, such as "not", "without" and "impossible". The first
  is the plainest, which negates a verb.
- `idioms` hold such a word and negate nothing, such as "not only".
- `implicit` words may translate a negation but need not, such as "fail" and "unknown".
"""

import re
import tomllib
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import NamedTuple

from onlinemt.text.languages import WITHOUT_SPACES, primary

FOLDER = files("onlinemt.text") / "negation_words"
LISTS = "negations", "idioms", "implicit"
TEXTS_CACHED = 256  # A segment's few texts are checked again when its post-edit comes.


class NegationWords(NamedTuple):
    """One language's negations, and its lists as patterns for lower-cased text."""

    negations: list[str]
    explicit: re.Pattern[str]  # It matches idioms too, but captures only negations.
    possible: re.Pattern[str]  # It matches all three lists.


@cache
def negation_words(language: str) -> NegationWords | None:
    """None for a language that has no file."""
    path = FOLDER / f"{primary(language)}.toml"
    if not path.is_file():
        return None
    lists = {
        name: [entry.strip() for entry in text.lower().split(",") if entry.strip()]
        for name, text in tomllib.loads(path.read_text("utf-8")).items()
    }
    negations, idioms, implicit = (_any_of(lists[name]) for name in LISTS)
    edge = "" if primary(language) in WITHOUT_SPACES else r"\b"
    return NegationWords(
        lists["negations"],
        re.compile(f"{edge}(?:{idioms}|({negations})){edge}"),
        re.compile(f"{edge}(?:{idioms}|{negations}|{implicit}){edge}"),
    )


def is_negation(word: str, language: str) -> bool:
    return bool((found := negations_in(word, language)) and found.explicit)


@lru_cache(TEXTS_CACHED)
def negations_in(text: str, language: str) -> "Negations | None":
    """None for a language that has no file."""
    words = negation_words(language)
    return words and Negations(text, words)


def _any_of(entries: list[str]) -> str:
    pattern = "|".join(map(re.escape, sorted(entries, key=len, reverse=True)))
    return pattern.replace(r"\*", r"\w*").replace(r"\#", r"\d+").replace(r"\ ", r"\s")


class Negations:
    """How one text negates."""

    def __init__(self, text: str, words: NegationWords) -> None:
        self._text, self._words = text.lower().replace("’", "'"), words
        self.explicit = list(filter(None, words.explicit.findall(self._text)))

    def outnumber(self, other: "Negations") -> bool:
        """Whether there are surely more of them than the other text has words to translate.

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
