"""Compares the suggestions with what users have today: the baseline behind their memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from onlinemt.memory.history import History, HistoryEntry
from onlinemt.memory.translation_memory import CLOSE_MATCH, TranslationMemory, letters_of
from onlinemt.protection.typography import plain_forms
from onlinemt.text.tokens import Sentence, tokenize
from simulator.analysis.figures import Figures
from simulator.analysis.summary import MemoryBaseline

LEAST_MATCHES = (100, 95, 85, CLOSE_MATCH)  # The usual thresholds of CAT tools.


class OfferedMatch(NamedTuple):
    percent: int = 0
    target: str = ""


class PlainMemory:
    """A CAT tool's translation memory: it offers its best match, and learns nothing else."""

    def __init__(self) -> None:
        self._history = History()
        self._index = TranslationMemory(self._history)
        self.targets: list[str] = []

    def add(self, entry: HistoryEntry, words: Sentence) -> None:
        if (replaced := self._history.add(entry)) is not None:
            self._index.retire(replaced)
        self._index.add(letters_of(words))
        self.targets.append(entry.post_edit)

    def look_up(self, source: str, words: Sentence) -> OfferedMatch:
        if (exact := self._index.exact(source)) is not None:
            return OfferedMatch(100, exact.text)
        matches = self._index.look_up(source, words)
        place = matches.close
        return OfferedMatch() if place is None else OfferedMatch(matches.best, self.targets[place])


class AgainstMemory(NamedTuple):
    """A run's figures, with a memory's matches in place of the baseline's translations."""

    figures: Figures
    pairs: int
    least_match: int
    matched: int

    def stored(self) -> MemoryBaseline:
        totals = self.figures.totals
        return MemoryBaseline(
            pairs=self.pairs,
            least_match=self.least_match,
            matched=self.matched,
            bleu=totals.baseline.bleu,
            edit_rate=totals.baseline.edit_rate,
            cumulative_bleumix_difference=totals.difference,
            p_value=self.figures.verdict.p_value,
            edit_rate_adaptive=totals.adaptive.edit_rate,
        )


class UserMemory:
    """The memory that a user would have had during a run, replayed from the run's rows.

    It begins as `history`, and grows by each post-edit of the row's profile.
    """

    def __init__(self, history: Sequence[HistoryEntry] = ()) -> None:
        self._earlier = PlainMemory()
        for entry in History(history):
            if entry.action is None:
                self._earlier.add(entry, tokenize(plain_forms(entry.source)))
        # The variants of an experiment play the same text, so they share one replay.
        self._offers = cache(lambda played: list(self._replay(played)))

    def compare(self, figures: Figures) -> AgainstMemory:
        """Put the memory's match in the baseline's place wherever it reaches a threshold.

        The threshold is the one that leaves the least to edit, so that the comparison is hard.
        """
        offers = self._offers(
            tuple(
                (r.profile or r.translator, r.translator, r.source, r.reference)
                for r in figures.rows
            )
        )
        language = figures.language
        rows = [  # A row that was not altered is scored against its clean reference already.
            row
            if row.clean_edits_baseline is None
            else row.against(row.baseline, row.clean_reference or "", language)
            for row in figures.rows
        ]
        matches = {
            place: row.against(offer.target, row.reference, language)
            for place, (row, offer) in enumerate(zip(rows, offers, strict=True))
            if offer.percent
        }

        def with_threshold(least: int) -> AgainstMemory:
            taken = {at: row for at, row in matches.items() if offers[at].percent >= least}
            replaced = figures.with_rows(taken.get(at, row) for at, row in enumerate(rows))
            return AgainstMemory(replaced, len(self._earlier.targets), least, len(taken))

        return min(
            map(with_threshold, LEAST_MATCHES),
            key=lambda each: sum(row.edits_baseline for row in each.figures.rows),
        )

    def _replay(self, played: Iterable[tuple[str, str, str, str]]) -> Iterator[OfferedMatch]:
        confirmed: defaultdict[str, PlainMemory] = defaultdict(PlainMemory)
        for profile, translator, source, post_edit in played:
            words, memories = tokenize(plain_forms(source)), (confirmed[profile], self._earlier)
            yield max((each.look_up(source, words) for each in memories), key=lambda o: o.percent)
            confirmed[profile].add(HistoryEntry(source, post_edit, translator), words)
