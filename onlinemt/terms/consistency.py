"""Whether a translator keeps to the words that they correct.

One who works from the suggestion does. A corpus's reference does not: it differs from a suggestion
in many words, and the next reference seldom has the same ones.
"""

from collections.abc import Iterable, Sequence

from onlinemt.history import CorrectionKind
from onlinemt.terms.morphology import Morphology

# On development text, references keep to 15 to 50% of their corrections, of any kind.
LEAST_KEPT = 0.75
# A record is the mean of its tests. It starts with so many passed, which outweigh three failures,
# and it never counts for more than so many, so that it can follow a change of habit.
FIRST_TESTS, MOST_TESTS = 9, 50
MOST_UNTESTED = 200  # The latest corrections that wait for their source to come again.

Words = tuple[str, ...]


class Consistency:
    """One translator's record for each kind of correction.

    A correction is tested once, at their next post-edit of a text with its source.
    """

    def __init__(self, target_morphology: Morphology) -> None:
        self._morphology = target_morphology
        self._kept = dict.fromkeys(CorrectionKind, 1.0)
        self._tests = dict.fromkeys(CorrectionKind, FIRST_TESTS)
        self._untested: dict[Words, tuple[Words, CorrectionKind]] = {}  # Targets by their sources.

    def trusts(self, kind: CorrectionKind) -> bool:
        return kind is CorrectionKind.NEW or self._kept[kind] >= LEAST_KEPT

    def expect(self, source: Words, target: Words, kind: CorrectionKind) -> None:
        self._untested[source] = target, kind
        if len(self._untested) > MOST_UNTESTED:
            del self._untested[next(iter(self._untested))]

    def test(self, sources: Iterable[Words], post_edit: Sequence[str]) -> None:
        """`sources` are runs of words in a post-edit's source."""
        for source in filter(self._untested.__contains__, sources):
            target, kind = self._untested.pop(source)
            is_kept = any(True for _ in self._morphology.find(target, post_edit))
            # A kind that is not trusted may not be looked for, so the stronger ones count for it.
            for each in {kind, CorrectionKind.AMONG_OTHERS}:
                self._tests[each] = min(self._tests[each] + 1, MOST_TESTS)
                self._kept[each] += (is_kept - self._kept[each]) / self._tests[each]
