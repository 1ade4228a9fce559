"""A team's latest post-edits, indexed by their words, as evidence of how each person writes."""

from collections import Counter, deque
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from onlinemt.memory.history import History, HistoryEntry
from onlinemt.text.languages import UNSPACED

# So many post-edits of translators are kept, and as many of reviewers. It bounds memory and time.
POST_EDITS_KEPT = 2_000
LONGEST_SWAP = 4  # Tokens on either side.
SAMPLE_BYTES = 2_000  # Roughly what Python takes for a sample and its places in the indexes.
TOKEN = regex.compile(rf"[\w--[{UNSPACED}]]+|\S", regex.V1)


@lru_cache(16)
def phrase_of(text: str) -> str:
    """Return a text's tokens in lower case, each between spaces, so that `in` finds whole words.

    >>> phrase_of("Open file") in phrase_of("Can't open File.")
    True
    """
    return f" {' '.join(TOKEN.findall(text.replace('’', chr(39)))).lower()} "


class Sample(NamedTuple):
    """One post-edit, with each of its texts as `phrase_of` gives it."""

    position: int  # In the history.
    author: str
    source: str
    shown: str
    written: str
    swaps: tuple[tuple[str, str], ...]  # Short phrases that were shown, and those put in for them.

    @classmethod
    def of(cls, position: int, entry: HistoryEntry) -> "Sample":
        shown, written = phrase_of(entry.suggestion or ""), phrase_of(entry.post_edit)
        swaps = tuple(dict.fromkeys(_swaps(shown.split(), written.split())))
        return cls(position, entry.author, phrase_of(entry.source), shown, written, swaps)


def _swaps(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    i = j = 0
    for a, b, size in Indel.editops(old, new).as_matching_blocks():
        if 0 < a - i <= LONGEST_SWAP and 0 < b - j <= LONGEST_SWAP:
            yield f" {' '.join(old[i:a])} ", f" {' '.join(new[j:b])} "
        i, j = a + size, b + size


class RecentWork:
    """Finds who lately wrote a phrase, and which phrases people have put in each other's place.

    It follows from the history alone, so it is built when first needed and is never stored.
    """

    def __init__(self, history: History) -> None:
        self._history, self._reviewers = history, history.reviewers
        self._kept = {is_reviewed: deque[Sample]() for is_reviewed in (False, True)}
        self._by_word: dict[str, list[Sample]] = {}
        self._by_swapped: dict[str, list[Sample]] = {}  # By either phrase of each swap.
        self.source_counts = Counter[str]()  # How many sources have each token.
        self.size = 0  # How many entries of the history it has seen.
        for position in sorted(self._latest_positions()):
            self._add(position)
        self.size = len(history.entries)

    def __len__(self) -> int:
        return sum(map(len, self._kept.values()))

    @property
    def nbytes(self) -> int:
        return SAMPLE_BYTES * len(self)

    def updated(self) -> "RecentWork":
        """Return the index with the history's newest entries. A change of roles needs a new one."""
        if self._reviewers != self._history.reviewers:
            return RecentWork(self._history)
        for position in range(self.size, len(self._history.entries)):
            if self._history.entries[position].is_post_edit:
                self._add(position)
        self.size = len(self._history.entries)
        return self

    def latest(self) -> Iterator[Sample]:
        """Yield the translators' post-edits, from the latest back."""
        return filter(self._stands, reversed(self._kept[False]))

    def vocabulary(self) -> Collection[str]:
        return self._by_word.keys()

    def writing(self, phrase: str, most: int = POST_EDITS_KEPT) -> list[Sample]:
        """List at most so many post-edits that have a phrase, from the latest back."""
        rarest = min((self._by_word.get(word, []) for word in phrase.split()), key=len)
        found = (each for each in reversed(rarest) if phrase in each.written and self._stands(each))
        return list(islice(found, most))

    def swapping(self, phrase: str) -> list[Sample]:
        """List the post-edits that took a phrase out for another, or put it in for another."""
        return list(filter(self._stands, self._by_swapped.get(phrase, ())))

    def _stands(self, sample: Sample) -> bool:
        return not self._history.is_replaced(sample.position)

    def _latest_positions(self) -> Iterator[int]:
        entries, room = self._history.entries, {False: POST_EDITS_KEPT}
        room[True] = POST_EDITS_KEPT * bool(self._reviewers)
        for position in reversed(range(len(entries))):
            if not any(room.values()):
                return
            entry = entries[position]
            if entry.is_post_edit and room[kind := entry.author in self._reviewers]:
                room[kind] -= 1
                yield position

    def _add(self, position: int) -> None:
        sample = Sample.of(position, self._history.entries[position])
        kept = self._kept[sample.author in self._reviewers]
        kept.append(sample)
        self.source_counts.update(set(sample.source.split()))
        for index, key in self._keys(sample):
            index.setdefault(key, []).append(sample)
        if len(kept) > POST_EDITS_KEPT:
            self._drop(kept.popleft())

    def _drop(self, sample: Sample) -> None:
        for word in set(sample.source.split()):
            self.source_counts[word] -= 1
            if not self.source_counts[word]:
                del self.source_counts[word]
        for index, key in self._keys(sample):
            index[key].remove(sample)
            if not index[key]:
                del index[key]

    def _keys(self, sample: Sample) -> Iterator[tuple[dict[str, list[Sample]], str]]:
        yield from ((self._by_word, word) for word in set(sample.written.split()))
        phrases = {phrase for swap in sample.swaps for phrase in swap}
        yield from ((self._by_swapped, phrase) for phrase in phrases)
