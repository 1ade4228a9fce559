"""Compares a run with what its user has today: the baseline, with their memory in front of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from onlinemt.memory.history import History, HistoryEntry
from onlinemt.memory.translation_memory import CLOSE_MATCH, TranslationMemory
from onlinemt.protection.typography import plain_forms
from onlinemt.scoring.bleu import score
from onlinemt.scoring.totals import ScoreSeries, SegmentScores
from onlinemt.text.tokens import tokenize
from simulator.analysis.rows import Row
from simulator.analysis.summary import MemoryBaseline, summary_totals

LEAST_MATCHES = (100, 95, 85, CLOSE_MATCH)  # The usual bands of CAT tools.


class OfferedMatch(NamedTuple):
    percent: int = 0
    target: str = ""


class PlainMemory:
    """A CAT tool's translation memory: it offers its best match, and learns nothing else."""

    def __init__(self, entries: Iterable[HistoryEntry] = ()) -> None:
        self._index = TranslationMemory()
        self.targets: list[str] = []
        for entry in entries:
            self.add(entry)

    def add(self, entry: HistoryEntry) -> None:
        self._index.add(entry, tokenize(plain_forms(entry.source)))
        self.targets.append(entry.post_edit)

    def look_up(self, source: str) -> OfferedMatch:
        if (exact := self._index.exact(source)) is not None:
            return OfferedMatch(100, exact)
        matches = self._index.look_up(source, tokenize(plain_forms(source)))
        place = matches.close
        return OfferedMatch() if place is None else OfferedMatch(matches.best, self.targets[place])


def compare_with_memory(
    rows: Iterable[Row], history: Sequence[HistoryEntry], language: str, seed: int = 0
) -> MemoryBaseline:
    """The rows' totals, with a memory's match in place of the baseline wherever it is close enough.

    The memory begins as `history`, and grows by each post-edit of the row's profile. What counts
    as close enough is whatever leaves the least to edit, so that the comparison is a hard one.
    """
    earlier = PlainMemory(entry for entry in History(history) if entry.action is None)
    confirmed: defaultdict[str, PlainMemory] = defaultdict(PlainMemory)
    series = {least: ScoreSeries() for least in LEAST_MATCHES}
    matched = dict.fromkeys(LEAST_MATCHES, 0)
    for row in rows:
        offers = confirmed[row.profile].look_up(row.source), earlier.look_up(row.source)
        match = max(offers, key=lambda offer: offer.percent)
        confirmed[row.profile].add(HistoryEntry(row.source, row.reference, row.translator))
        from_memory = _scores(row, match.target, language) if match.percent else row.scores
        for least in LEAST_MATCHES:
            series[least].add(from_memory if match.percent >= least else row.scores)
            matched[least] += match.percent >= least
    best = min(LEAST_MATCHES, key=lambda least: series[least].baseline.edits)
    totals = summary_totals(series[best], seed)
    return MemoryBaseline(
        pairs=len(earlier.targets),
        least_match=best,
        matched=matched[best],
        bleu=totals.bleu_baseline,
        edit_rate=totals.edit_rate_baseline,
        cumulative_bleumix_difference=totals.cumulative_bleumix_difference,
        p_value=totals.p_value,
    )


def _scores(row: Row, baseline: str, language: str) -> SegmentScores:
    before, after = score(baseline, row.reference, language), row.scores.suggestion
    return SegmentScores(before, after, after.bleumix - before.bleumix)
