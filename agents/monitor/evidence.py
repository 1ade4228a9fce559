"""Gathers from a run's outcomes what its verdict rests on."""

from array import array
from collections.abc import Iterable

import numpy as np
import regex

from agents.monitor.totals import Group, scores_of
from onlinemt.scoring.significance import Sampling
from onlinemt.scoring.verdict import Method, Verdict, evidence, judge
from onlinemt.text.languages import UNSPACED
from streams.events import Outcome

# Limits of our choice, which bound the monitor's memory.
MAX_PLANTED = 100_000
MAX_JUDGED = 50_000  # Segments, of 96 bytes each.
WORD = regex.compile(rf"[^\W{UNSPACED}]+|[{UNSPACED}]")


class TaughtErrors:
    """Finds the suggestions that carry a word which a post-edit of their profile planted.

    A word is planted if a translator wrote it, and neither the source, the suggestion nor the
    clean reference had it. The kind `terminology` writes its own terms, which are no errors.
    """

    def __init__(self) -> None:
        self._planted: set[int] = set()  # As hashes, so that there is no text to erase.

    def observe(self, outcome: Outcome) -> bool:
        """Return whether the suggestion carries such a word, and note those of the post-edit."""
        clean = outcome.reference if outcome.clean is None else outcome.clean
        carries = (
            bool(self._planted)
            and outcome.suggestion != outcome.baseline
            and (
                not self._planted.isdisjoint(
                    _added(outcome, outcome.suggestion, outcome.baseline, clean)
                )
            )
        )
        if outcome.altered and outcome.kind != "terminology" and len(self._planted) < MAX_PLANTED:
            self._planted.update(_added(outcome, outcome.reference, outcome.suggestion, clean))
        return carries


def _added(outcome: Outcome, text: str, *others: str) -> Iterable[int]:
    """Hash the words of `text` that are neither in the source nor in the `others`."""
    known = WORD.findall(" ".join([outcome.source, *others]).casefold())
    words = set(WORD.findall(text.casefold())).difference(known)
    return (hash((outcome.profile, word)) for word in words)


class RunEvidence:
    """Keeps a few numbers for each segment, to give the verdict that the run's report will."""

    def __init__(self) -> None:
        self._errors = TaughtErrors()
        self._places = array("q")  # For each segment: group, translator, number, source, document.
        self._rows = array("d")
        self._count = 0
        self._names: dict[int, str] = {}  # The translators, by their hashes.
        self._verdicts: dict[Group | None, Verdict] = {}

    def add(self, outcome: Outcome, group: Group) -> None:
        if outcome.method is Method.SHARED:
            return
        self._count += 1
        self._verdicts.clear()
        if self._count <= MAX_JUDGED:
            self._names[who := hash(outcome.translator)] = outcome.translator
            text = hash(outcome.source), hash(outcome.document)
            self._places.extend((hash(group), who, outcome.segment, *text))
            self._rows.extend(evidence(scores_of(outcome), self._errors.observe(outcome)))

    def verdict(self, group: Group | None = None) -> Verdict | None:
        """Judge a group, or else the whole run. None if no segment, or too many, can be judged."""
        if not 0 < self._count <= MAX_JUDGED:
            return None
        if group not in self._verdicts:
            self._verdicts[group] = self._judge(group)
        return self._verdicts[group]

    def _judge(self, group: Group | None) -> Verdict:
        groups, who, numbers, sources, documents = np.array(self._places).reshape(self._count, -1).T
        hashes, translators = np.unique(who, return_inverse=True)
        by_name = np.argsort([self._names[each] for each in hashes]).argsort()
        turn = np.lexsort((numbers, by_name[translators]))  # The order of `Figures.in_turn`.
        if group:
            turn = turn[groups[turn] == hash(group)]
        rows = np.array(self._rows).reshape(self._count, -1)[turn]
        return judge(rows, Sampling.of(sources[turn], documents[turn]).groups)
