"""A fuzzy translation memory. Sources are compared by edit distance over words."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from onlinemt.arrays.kernels import Array, grown, kernel
from onlinemt.arrays.storable import array_in, parts
from onlinemt.memory.history import HistoryEntry
from onlinemt.text.numbered_tags import without_tags
from onlinemt.text.tokens import Sentence, plain

LEAST_SIMILARITY = 0.5
CLOSE_MATCH = 75  # Below this, translation tools offer nothing from a memory.
MOST_VERSIONS = 16  # Of one source that are compared.
WORD_OR_MARK = re.compile(r"\w+|[^\w\s]")
LETTERS = 0xD800  # Each word is compared as one of this many letters.


class ExactMatch(NamedTuple):
    """What the memory holds for the very same source."""

    text: str
    is_given: bool  # Whether it was seeded or is a reviewer's, and so is suggested as it is.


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


def _letters(source: Sentence) -> list[int]:
    words = plain(source.forms).encode(errors="surrogatepass").split()
    return [crc32(word) % LETTERS for word in words]


@kernel
def _filter_by_overlap(
    letters: Array, starts: Array, length: int, is_wanted: Array, kept: Array
) -> int:
    """List the sources that share enough words with one of `length` to match it in some order."""
    size = 0
    for place in range(len(kept)):
        spelling = letters[starts[place] : starts[place + 1]]
        needed, shared = LEAST_SIMILARITY * max(length, len(spelling)), 0
        if min(length, len(spelling)) >= needed:
            for letter in spelling:
                shared += is_wanted[letter]
        kept[size] = place
        size += shared >= needed
    return size


class TranslationMemory:
    """Finds the remembered sources that are like a new one, and the translation of an equal one.

    >>> from onlinemt.text.tokens import tokenize
    >>> memory, source = TranslationMemory(), "Open the red door"
    >>> memory.add(HistoryEntry(source, "Abra la puerta roja"), tokenize(source))
    >>> memory.look_up("Open the blue door", tokenize("Open the blue door")).best
    75
    """

    def __init__(self) -> None:
        self._spellings: list[str] = []
        self._letters = np.zeros(0, np.uint16)  # The same, end to end.
        self._starts = np.zeros(1, np.int64)
        self._versions: dict[str, tuple[HistoryEntry, ...]] = {}
        self._retired: list[int] = []

    def add(self, entry: HistoryEntry, source: Sentence) -> None:
        letters, place = _letters(source), len(self._spellings)
        start, end = self._starts[place], self._starts[place] + len(letters)
        self._letters, self._starts = grown(self._letters, end), grown(self._starts, place + 2)
        self._letters[start:end], self._starts[place + 1] = letters, end
        self._spellings.append("".join(map(chr, letters)))
        self._add_versions([entry])

    def retire(self, place: int, entry: HistoryEntry) -> None:
        """Stop matching an entry that was replaced or removed."""
        self._spellings[place] = ""
        self._retired.append(place)
        for each in _with_and_without_tags(entry):
            if each in (versions := self._versions.get(each.source, ())):
                at = versions.index(each)
                self._versions[each.source] = versions[:at] + versions[at + 1 :]

    def state(self) -> object:
        starts = self._starts[: len(self._spellings) + 1]
        return [self._letters[: starts[-1]], starts, self._retired]

    def restore(self, state: msgspec.Raw, entries: Sequence[HistoryEntry]) -> None:
        """Load a state. The entries themselves come from the profile's history."""
        letters, starts, retired = parts(state)
        self._letters, self._starts = array_in(letters, np.uint16), array_in(starts, np.int64)
        text = self._letters.astype("<u2").tobytes().decode("utf-16-le")
        self._spellings = [text[start:end] for start, end in pairwise(self._starts.tolist())]
        self._add_versions(entries)
        for place in msgspec.msgpack.decode(retired):
            self.retire(place, entries[place])

    def look_up(self, text: str, source: Sentence) -> Matches:
        similarity = self._similarity(_letters(source))
        if self._versions.get(text):
            return Matches(similarity, 100)
        return Matches(similarity, min(99, int(100.001 * similarity.max(initial=0))))

    def exact(
        self, text: str, context: str = "", reviewers: Container[str] = ()
    ) -> ExactMatch | None:
        """Look up the very same source: in this context, or else in none or any."""
        if not (versions := self._versions.get(text)):
            return None
        in_context = [entry for entry in versions if entry.context == context]
        fitting = in_context or [each for each in versions if not each.context] or versions
        reviewed = [each for each in fitting if each.author in reviewers]
        return ExactMatch(reviewed[-1].post_edit, True) if reviewed else _consensus(fitting)

    def has_by(self, text: str, authors: Container[str]) -> bool:
        """Return whether one of these people has translated the very same source."""
        return any(each.author in authors for each in self._versions.get(text, ()))

    def _add_versions(self, entries: Sequence[HistoryEntry]) -> None:
        versions = self._versions
        for entry in (each for held in entries for each in _with_and_without_tags(held)):
            if entry.is_pair and entry.post_edit.strip():
                versions[entry.source] = (*versions.get(entry.source, ()), entry)

    def _similarity(self, letters: list[int]) -> Array:
        is_wanted, places = np.zeros(LETTERS, np.uint8), np.empty(len(self._spellings), np.int64)
        is_wanted[letters] = 1
        kept = _filter_by_overlap(self._letters, self._starts, len(letters), is_wanted, places)
        places = places[:kept]
        similarity = np.zeros(len(self._spellings), np.float32)
        similarity[places] = cdist(
            ["".join(map(chr, letters))],
            [self._spellings[place] for place in places.tolist()],
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=LEAST_SIMILARITY,
        )[0]
        return similarity


def _with_and_without_tags(entry: HistoryEntry) -> list[HistoryEntry]:
    """List what an entry answers: a pair with inline codes also serves its plain source."""
    if (plain_source := without_tags(entry.source)) in (entry.source, ""):
        return [entry]
    post_edit = without_tags(entry.post_edit)
    return [entry, msgspec.structs.replace(entry, source=plain_source, post_edit=post_edit)]


def _consensus(versions: Sequence[HistoryEntry]) -> ExactMatch:
    """Return the version that is fewest edits from all the others; of equals, the latest.

    An accepted suggestion is a version like any other. Each translator has one vote, spread over
    their versions, so that none overrules a team. A seeded pair votes until a later version comes.
    """
    latest = versions[-1]
    voters = [
        latest,
        *(each for each in versions[-2 : -MOST_VERSIONS - 1 : -1] if not each.is_seeded),
    ]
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
