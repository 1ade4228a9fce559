"""A fuzzy translation memory. Sources are compared by edit distance over words."""

import re
from codecs import utf_16_le_decode
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from struct import Struct, pack
from typing import NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from onlinemt.arrays.kernels import Array, kernel
from onlinemt.arrays.storable import Storable
from onlinemt.memory.history import History, HistoryEntry
from onlinemt.text.tokens import Sentence, plain

LEAST_SIMILARITY = 0.5
CLOSE_MATCH = 75  # Below this, translation tools offer nothing from a memory.
MOST_VERSIONS = 16  # Of one source that are compared.
WORD_OR_MARK = re.compile(r"\w+|[^\w\s]")
LETTERS = 0xD800  # Each word is compared as one of this many letters.
LETTER, END, TWO_ENDS = np.dtype("<u2"), Struct("q"), Struct("2q")


class ExactMatch(NamedTuple):
    """What the memory holds for the very same source."""

    text: str
    is_given: bool  # Whether it was seeded or is a reviewer's, and so is suggested as it is.
    is_reviewed: bool = False


class Matches(NamedTuple):
    """How closely each remembered source matches a new one."""

    similarity: Array  # Of each remembered source, from 0 to 1.
    best: int  # In percent. Only the very same text has 100.

    @property
    def closest(self) -> int | None:
        """The position of the best match, and of equals the latest."""
        if not self.best:
            return None
        return len(self.similarity) - 1 - int(self.similarity[::-1].argmax())

    @property
    def close(self) -> int | None:
        """The position of the best match, if a translation can start from it."""
        return self.closest if self.best >= CLOSE_MATCH else None


def letters_of(source: Sentence) -> bytes:
    """Return a source as UTF-16 with one letter for each word, by which sources are compared."""
    words = plain(source.forms).encode(errors="surrogatepass").split()
    return pack(f"<{len(words)}H", *[crc32(word) % LETTERS for word in words])


@kernel
def _filter_by_overlap(
    letters: Array, ends: Array, is_retired: Array, length: int, is_wanted: Array, kept: Array
) -> int:
    """List the sources that share enough words with one of `length` to match it in some order."""
    size = 0
    for place in range(len(kept)):
        spelling = letters[ends[place] // 2 : ends[place + 1] // 2]
        needed, shared = LEAST_SIMILARITY * max(length, len(spelling)), 0
        if min(length, len(spelling)) >= needed:
            for letter in spelling:
                shared += is_wanted[letter]
        kept[size] = place
        size += shared >= needed and not is_retired[place]
    return size


class TranslationMemory(Storable):
    """Finds the sources of a history that are like a new one, and the translation of an equal one.

    >>> from onlinemt.text.tokens import tokenize
    >>> history = History([HistoryEntry("Open the red door", "Abra la puerta roja")])
    >>> memory = TranslationMemory(history)
    >>> memory.add(letters_of(tokenize("Open the red door")))
    >>> memory.look_up("Open the blue door", tokenize("Open the blue door")).best
    75
    """

    _letters: bytearray  # Each entry's source as `letters_of` gives it, end to end.
    _ends: bytearray  # Of those, in bytes, as 64-bit numbers.
    _is_retired: bytearray

    def __init__(self, history: History) -> None:
        self._history = history
        self._letters, self._ends, self._is_retired = bytearray(), bytearray(END.size), bytearray()

    @property
    def nbytes(self) -> int:
        return len(self._letters) + len(self._ends) + len(self._is_retired)

    def add(self, spelling: bytes) -> None:
        """Take in the source of the history's next entry."""
        self._letters += spelling
        self._ends += END.pack(len(self._letters))
        self._is_retired.append(False)

    def letters_at(self, position: int) -> bytes:
        start, end = TWO_ENDS.unpack_from(self._ends, END.size * position)
        return bytes(self._letters[start:end])

    def retire(self, position: int) -> None:
        """Stop matching an entry that was replaced or removed, or is in doubt."""
        self._is_retired[position] = True

    def look_up(self, text: str, source: Sentence) -> Matches:
        similarity = self._similarity(letters_of(source))
        if any(self._versions(text)):
            return Matches(similarity, 100)
        return Matches(similarity, min(99, int(100.001 * similarity.max(initial=0))))

    def exact(self, text: str, context: str = "") -> ExactMatch | None:
        """Look up the very same source: in this context, or else in none or any."""
        for wanted in dict.fromkeys([context, "", None]):
            fitting = (each for each in self._versions(text) if wanted in (None, each.context))
            if latest := list(islice(fitting, MOST_VERSIONS)):
                reviewers = self._history.reviewers
                reviewed = (e for e in chain(latest, fitting) if e.author in reviewers)
                ruling = next(reviewed, None) if reviewers else None
                return ExactMatch(ruling.post_edit, True, True) if ruling else _consensus(latest)
        return None

    def _versions(self, text: str) -> Iterator[HistoryEntry]:
        for position, entry in self._history.versions(text):
            if not self._is_retired[position] and entry.post_edit.strip():
                yield entry

    def _similarity(self, spelling: bytes) -> Array:
        is_wanted, places = np.zeros(LETTERS, np.uint8), np.empty(len(self._is_retired), np.int64)
        is_wanted[np.frombuffer(spelling, LETTER)] = 1
        letters, ends = np.frombuffer(self._letters, LETTER), np.frombuffer(self._ends, np.int64)
        is_retired = np.frombuffer(self._is_retired, np.uint8)
        kept = _filter_by_overlap(letters, ends, is_retired, len(spelling) // 2, is_wanted, places)
        places = places[:kept]
        spans = zip(ends[places].tolist(), ends[places + 1].tolist(), strict=True)
        similarity = np.zeros(len(is_retired), np.float32)
        similarity[places] = cdist(
            [utf_16_le_decode(spelling)[0]],
            [utf_16_le_decode(self._letters[start:end])[0] for start, end in spans],
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=LEAST_SIMILARITY,
        )[0]
        return similarity


def _consensus(versions: Sequence[HistoryEntry]) -> ExactMatch:
    """Return the version that is fewest edits from all the others; of equals, the latest.

    They come from the latest back. An accepted suggestion is a version like any other. Each
    translator has one vote, spread over their versions, so that none overrules a team. A seeded
    pair votes until a later version comes.
    """
    voters = [versions[0], *(each for each in versions[1:] if not each.is_seeded)]
    shares = Counter(each.translator for each in voters)
    votes = np.array([1 / shares[each.translator] for each in voters])
    words = [WORD_OR_MARK.findall(each.post_edit) for each in voters]
    costs = (cdist(words, words, scorer=Levenshtein.distance) @ votes).round(6)
    best = voters[costs.argmin()]
    return ExactMatch(best.post_edit, best.is_seeded)


class MemoryMatch(msgspec.Struct, frozen=True):
    """The remembered pair whose source is most like a segment's, and who taught it."""

    source: str
    target: str
    translator: str = ""
