"""Compares texts token by token, and carries the edits of one text over to another."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from onlinemt.text.edits import with_edges_of
from onlinemt.text.tokens import Token, is_word, located

PASSAGES_CACHED = 256


class Passage(NamedTuple):
    """A text with its tokens and their places."""

    text: str
    spans: list[Token]
    tokens: list[str]  # As they are written, but with straight apostrophes.
    words: list[str]  # In lower case, and empty for a mark or a placeholder.
    counts: Counter[str]  # Of the words.

    def words_in(self, positions: range) -> set[str]:
        return set(self.words[positions.start : positions.stop]) - {""}

    def around(self, positions: range) -> slice:
        """Return where some tokens are in the text, with the space on both sides of them."""
        start = self.spans[positions.start - 1].end if positions.start else 0
        is_last = positions.stop == len(self.spans)
        return slice(start, len(self.text) if is_last else self.spans[positions.stop].start)

    def count_spaced(self, words: Collection[str]) -> int:
        """Count how many of `words` it has. Tokens that touch, as in Chinese, count as one."""
        places = {self.words.index(word) for word in words}
        spans = self.spans
        return sum(i - 1 not in places or spans[i - 1].end < spans[i].start for i in places)


@lru_cache(PASSAGES_CACHED)
def passage(text: str) -> Passage:
    spans = list(located(text := unicodedata.normalize("NFC", text)))
    tokens = [text[start:end].replace("’", "'") for _, start, end in spans]
    words = [
        t.lower() if t.isdigit() or is_word(span.kind) else ""
        for t, span in zip(tokens, spans, strict=True)
    ]
    return Passage(text, spans, tokens, words, Counter(filter(None, words)))


class Difference(NamedTuple):
    """The positions of some tokens in a new text, and of those that they replace in an old one."""

    new: range
    old: range

    def is_beside(self, other: "Difference") -> bool:
        """Return whether at most one token lies between the two."""
        return max(self.old.start, other.old.start) - min(self.old.stop, other.old.stop) <= 1


def differences(new: Passage, old: Passage) -> list[Difference]:
    """List what lies between the tokens of the two texts' longest common subsequence."""
    steps = groupby(Indel.opcodes(new.tokens, old.tokens), lambda step: step.tag == "equal")
    runs = (list(run) for is_equal, run in steps if not is_equal)
    return [
        Difference(range(r[0].src_start, r[-1].src_end), range(r[0].dest_start, r[-1].dest_end))
        for r in runs
    ]


def overlap(one: Passage, other: Passage) -> float:
    """Return the share of the two texts' tokens that is in their longest common subsequence."""
    return Indel.normalized_similarity(one.tokens, other.tokens)


def merged(text: Passage, old: Passage, new: Passage, edits: Iterable[Difference]) -> str:
    """Make the `edits` from `old` to `new` in `text`, wherever that still reads as `old` does.

    >>> old, new = passage("Open the red valve now."), passage("Turn the red tap now!")
    >>> merged(passage("Shut the big red valve now."), old, new, differences(new, old))
    'Shut the big red tap now!'
    """
    changes, result = differences(text, old), text.text
    for edit in sorted(edits, key=lambda each: -each.old.start):
        if any(conflict(edit.old, change.old) for change in changes):
            continue
        before = [change for change in changes if change.old.stop <= edit.old.start]
        start = edit.old.start + sum(len(change.new) - len(change.old) for change in before)
        here = text.around(range(start, start + len(edit.old)))
        former, wording = result[here], new.text[new.around(edit.new)]
        # The next token need not be the same in both texts, so only an elision changes its space.
        if former.strip() and wording.strip() and not {"'", "’"} & {former[-1], wording[-1]}:
            wording = with_edges_of(former, wording)
        result = result[: here.start] + wording + result[here.stop :]
    return result


def conflict(one: range, other: range) -> bool:
    """Return whether two edits overlap, or one inserts at the very edge of the other."""
    shared = min(one.stop, other.stop) - max(one.start, other.start)
    return shared > 0 or (shared == 0 and not (one and other))
