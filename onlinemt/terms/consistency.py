"""Whether a translator keeps to the words that they correct.

One who works from the suggestion does. A corpus's reference does not: it differs from a suggestion
in many words, and the next reference seldom has the same ones.
"""

from collections.abc import Iterable, Sequence

import msgspec
from rapidfuzz.distance import Levenshtein

from onlinemt.text.morphology import Morphology, Words

# On development text, references keep to 15 to 50% of their corrections.
LEAST_KEPT = 0.75
# A record is the mean of its tests. It starts with so many passed, which outweigh three failures,
# and it never counts for more than so many, so that it can follow a change of habit.
FIRST_TESTS, MOST_TESTS = 9, 50
# A post-edit that changes more words than this is no series of corrections, and counts as half a
# failed test. References then lose their trust before many of their words have been forced.
REWRITTEN_WORDS, REWRITING_WEIGHT = 8, 0.5
MOST_UNTESTED = 200  # The latest corrections that wait for their source to come again.


class Consistency(msgspec.Struct, array_like=True):
    """One translator's record. A correction is tested once, at their next use of its source."""

    _kept: float = 1.0
    _tests: float = float(FIRST_TESTS)
    _untested: dict[Words, Words] = {}  # Targets by their sources.

    @property
    def is_trusted(self) -> bool:
        return self._kept >= LEAST_KEPT

    def expect(self, source: Words, target: Words) -> None:
        self._untested[source] = target
        if len(self._untested) > MOST_UNTESTED:
            del self._untested[next(iter(self._untested))]

    def test(
        self, sources: Iterable[Words], post_edit: Sequence[str], language: Morphology
    ) -> None:
        """`sources` are runs of words in the post-edit's source. `language` is the target's."""
        for source in filter(self._untested.__contains__, sources):
            found = language.find(self._untested.pop(source), post_edit)
            self._count(any(True for _ in found), 1.0)

    def compare(self, shown: str, post_edit: str) -> None:
        if Levenshtein.distance(shown.split(), post_edit.split()) > REWRITTEN_WORDS:
            self._count(False, REWRITING_WEIGHT)

    def _count(self, is_kept: bool, weight: float) -> None:
        self._tests = min(self._tests + weight, MOST_TESTS)
        self._kept += weight * (is_kept - self._kept) / self._tests
