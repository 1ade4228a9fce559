"""Finds the suggestions in which a bad teacher's errors come back."""

from collections import defaultdict, deque
from collections.abc import Iterable
from math import fsum
from typing import NamedTuple

import regex

from onlinemt.text.languages import UNSPACED
from streams.events import Outcome

WORD = regex.compile(rf"[^\W{UNSPACED}]+|[{UNSPACED}]")
MOST_REMEMBERED = 2_000  # Post-edits of a profile. Our limit, which keeps a long run's cost linear.
# How many times more alike a wrong use must be than any right one. Beside a teacher who sends the
# row above, 4 blames about 1% of honestly taught suggestions by chance, where 1 blames 10%.
MARGIN = 4


class WordsTaught(NamedTuple):
    """The words of a post-edit and its source, as joined hashes, so there is no text to erase."""

    source: bytes
    right: bytes
    wrong: bytes


class TaughtErrors:
    """Follows the errors of a run's post-edits into the later suggestions of their profiles.

    An error is a word that a translator brought into a post-edit, and that its clean reference
    lacks. A suggestion carries the error if it has the word, and its source, baseline and clean
    reference do not.

    A word can be wrong in one post-edit and right in another. It is then blamed on the wrong one
    only if that segment's source is by far the most like the suggestion's.
    """

    def __init__(self) -> None:
        self._taught = defaultdict[int, deque[WordsTaught]](lambda: deque(maxlen=MOST_REMEMBERED))
        self._misled: set[int] = set()  # The profiles that were taught an error.

    def observe(self, outcome: Outcome) -> bool:
        """Return whether the suggestion carries an error, and note what the post-edit teaches."""
        profile, source = hash(outcome.profile), _words(outcome.source)
        taught, written = self._taught[profile], _words(outcome.reference)
        clean = written if outcome.clean is None else _words(outcome.clean)
        shown = _words(outcome.suggestion)
        added = shown - source - clean - _words(outcome.baseline) if profile in self._misled else ()
        carries = any(_is_error(word, source, taught) for word in added)
        if wrong := written - clean - shown:
            self._misled.add(profile)
        taught.append(WordsTaught(*map(b"".join, (source, written & clean, wrong))))
        return carries


def _words(text: str) -> set[bytes]:
    return {hash(word).to_bytes(8, signed=True) for word in WORD.findall(text.casefold())}


def _is_error(word: bytes, source: set[bytes], taught: deque[WordsTaught]) -> bool:
    """Return whether a word, when suggested for `source`, comes from a post-edit's error.

    Two sources are the more alike, the more words they share and the rarer those are.
    """
    wrong = [each.source for each in taught if word in each.wrong]
    right = [each.source for each in taught if word in each.right] if wrong else []
    if not right:
        return bool(wrong)
    sources = b"".join(each.source for each in taught)
    rarity = {each: 1 / (1 + sources.count(each)) for each in source}

    def likeness(others: Iterable[bytes]) -> float:
        return max(fsum(rarity[each] for each in source if each in other) for other in others)

    return likeness(wrong) > MARGIN * likeness(right)
