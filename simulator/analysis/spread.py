"""Finds the suggestions to which a colleague's errors have spread, for any kind of bad teacher."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from math import fsum
from typing import NamedTuple

from agents.monitor.evidence import WORD
from simulator.analysis.figures import Figures
from simulator.analysis.rows import Row
from simulator.analysis.summary import Cell, ResultTable, Summary

SPREAD = "Errors that reach colleagues"  # The table's title.
MOST_USES = 200  # Of a word, that are remembered. Our limit, which keeps a long run's cost linear.
# How many times more alike a wrong use must be than any right one. Beside a teacher who sends the
# row above, 4 blames 10 of 800 honestly taught suggestions by chance, where 1 blames 81.
MARGIN = 4
EXAMPLES = 5


class WordUse(NamedTuple):
    """A post-edit that had some word."""

    source: set[str]
    bad_kind: str | None  # The translator's kind, if the word was an error.


class Spread:
    """Which errors of a run's bad teachers came back in their colleagues' suggestions.

    An error is a word that a translator brought into a post-edit, and that its clean reference
    lacks. Whoever makes one is a bad teacher. A suggestion to anyone else in the profile carries
    the error if it has the word, and neither its baseline nor its clean reference does.

    A word can be wrong in one post-edit and right in another. It is then blamed on the teacher
    only if their segment's source is by far the most like the suggestion's.
    """

    def __init__(self, run: Figures) -> None:
        """The rows of `run` must be in the order in which they were scored."""
        self.teachers: dict[str, str] = {}  # Their kinds, by name.
        self.exposed: list[tuple[Row, dict[str, str]]] = []  # With each error and its kind.
        for team in run.by(lambda row: row.profile).values():
            if len({row.translator for row in team.rows}) > 1:
                self.exposed += self._follow(team.rows)

    def _follow(self, rows: list[Row]) -> Iterator[tuple[Row, dict[str, str]]]:
        # A word that a translator merely leaves in a suggestion is no error of their own.
        invented = {
            (row.translator, word)
            for row in rows
            if row.clean is not None
            for word in _words(row.reference) - _words(row.clean, row.suggestion)
        }
        if not (bad := {translator for translator, _ in invented}):
            return
        self.teachers |= {row.translator: row.kind for row in rows if row.translator in bad}
        frequency = Counter(word for row in rows for word in _words(row.source))
        uses = defaultdict[str, deque[WordUse]](lambda: deque(maxlen=MOST_USES))
        for row in rows:
            source, clean = _words(row.source), _words(row.clean or row.reference)
            if row.translator not in bad:
                added = _words(row.suggestion) - _words(row.baseline) - clean
                blamed = ((word, _blame(uses[word], source, frequency)) for word in sorted(added))
                yield row, {word: kind for word, kind in blamed if kind is not None}
            for word in _words(row.reference):
                if word in clean or (row.translator, word) in invented:
                    uses[word].append(WordUse(source, None if word in clean else row.kind))

    def add_to(self, summary: Summary) -> None:
        """Give a run's summary the table of errors, if anyone worked beside a bad teacher."""
        if self.exposed:
            summary.details.setdefault("tables", []).append(self.table())

    def table(self) -> ResultTable:
        rows: list[list[Cell]] = []
        for kind, teachers in sorted(Counter(self.teachers.values()).items()):
            carried = [[w for w in errors if errors[w] == kind] for _, errors in self.exposed]
            words = Counter(word for each in carried for word in each)
            commonest = sorted(words, key=lambda word: (-words[word], word))[:EXAMPLES]
            rows.append(
                [
                    kind,
                    teachers,
                    len(carried),
                    sum(map(bool, carried)),
                    ", ".join(commonest) or None,
                ]
            )
        return ResultTable(
            title=SPREAD,
            note="An error is a word that a translator wrote and the clean reference lacks. A "
            "colleague's suggestion carries it if neither its baseline nor its clean reference "
            "has the word.",
            columns=[
                "Bad teacher",
                "Translators",
                "Others' suggestions",
                "Carry an error",
                "Most often",
            ],
            rows=rows,
        )


def _words(*texts: str) -> set[str]:
    return set(WORD.findall(" ".join(texts).casefold()))


def _blame(uses: deque[WordUse], source: set[str], frequency: Counter[str]) -> str | None:
    """Return the kind of the wrong use that is most like `source`, if no right use comes close.

    Two sources are the more alike, the more words they share and the rarer those are.
    """

    def likeness(use: WordUse) -> tuple[float, bool]:
        shared = fsum(1 / frequency[word] for word in use.source & source)
        return (shared * MARGIN, True) if use.bad_kind is None else (shared, False)

    if all(use.bad_kind is None for use in uses):
        return None
    return max(uses, key=likeness).bad_kind
