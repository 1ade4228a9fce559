"""Gathers from a run's outcomes what its verdict rests on."""

from array import array

import numpy as np

from agents.monitor.taught_errors import TaughtErrors
from agents.monitor.totals import Group, scores_of
from onlinemt.scoring.significance import Sampling
from onlinemt.scoring.verdict import Method, Verdict, evidence, judge
from streams.events import Outcome

MAX_JUDGED = 50_000  # Segments, of under 1 kB each. Our limit, which bounds the monitor's memory.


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
