"""A fuzzy translation memory. Sources are compared by edit distance over words."""

from collections import Counter
from typing import NamedTuple
from zlib import crc32

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from onlinemt.kernels import Array
from onlinemt.learning.records import Lesson
from onlinemt.text.tokens import Sentence, plain

LEAST_SIMILARITY = 0.5
CLOSE_MATCH = 75  # Below this, translation tools offer nothing from a memory.
LETTERS = 0xD800  # Each word is compared as one of this many letters.


class Matches(NamedTuple):
    similarity: Array  # Of each remembered source, from 0 to 1.
    best: int  # In percent. Only the very same text has 100.
    exact: str | None  # The translation of that text.

    @property
    def close(self) -> int | None:
        """The place of the best match, the latest of equals, if a translator would be shown it."""
        if self.best < CLOSE_MATCH:
            return None
        return len(self.similarity) - 1 - int(self.similarity[::-1].argmax())


def _spelled(source: Sentence) -> str:
    words = plain(source.forms).encode(errors="surrogatepass").split()
    return "".join([chr(crc32(word) % LETTERS) for word in words])


class Memory:
    def __init__(self) -> None:
        self._spellings: list[str] = []
        self._versions: dict[str, list[Lesson]] = {}

    def add(self, lesson: Lesson, source: Sentence) -> None:
        self._spellings.append(_spelled(source))
        if lesson.post_edit.strip():
            self._versions.setdefault(lesson.source, []).append(lesson)

    def retire(self, place: int, lesson: Lesson) -> None:
        self._spellings[place] = ""
        if lesson.post_edit.strip():
            self._versions[lesson.source].remove(lesson)

    def look_up(self, text: str, source: Sentence) -> Matches:
        similarity = cdist(
            [_spelled(source)],
            self._spellings,
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=LEAST_SIMILARITY,
            dtype=np.float32,
        )[0]
        if versions := self._versions.get(text):
            return Matches(similarity, 100, _agreed(versions))
        return Matches(similarity, min(99, int(100.001 * similarity.max(initial=0))), None)


def _agreed(versions: list[Lesson]) -> str:
    """What most translators last wrote, so that none overrules a team; of equals, the latest."""
    last_words: dict[str, str] = {}
    for lesson in reversed(versions):
        last_words.setdefault(lesson.translator, lesson.post_edit)
    return Counter(last_words.values()).most_common(1)[0][0]
