"""Decides which post-edits teach the whole team, from the evidence that the history holds."""

from math import log
from typing import NamedTuple

import msgspec

from onlinemt.arrays.storable import Storable
from onlinemt.memory.history import Doubt, History, HistoryEntry

# A bad teacher is taken to spoil this share of what an honest one would have got right.
SPOILED = 0.6
# An author is doubted while the log odds of their being a bad teacher, on their latest run of
# evidence, are over the first figure. The second caps them, so that anyone can earn trust again.
DOUBTED_FROM, MOST_ODDS = 7.0, 10.0
# Colleagues are not shown a doubted author's lessons, so each post-edit takes this off the odds
# that came from undoing. That is a new trial after at most 30 post-edits.
PROBATION = 0.1
PRIOR_WEIGHT = 30  # How many observations a `Rate`'s prior counts as.
LESSONS_ON_TRIAL = 100  # Of one author. Colleagues' verdicts on older ones are ignored.

VOID = {Doubt.MISMATCH, Doubt.REJECTED}  # Such a post-edit does not even reach its author.


class Rate(msgspec.Struct, array_like=True):
    """How often something went wrong."""

    bad: int = 0
    total: int = 0

    def count(self, is_bad: bool) -> None:
        self.bad, self.total = self.bad + is_bad, self.total + 1


class Record(msgspec.Struct, array_like=True):
    """One kind of evidence against an author, added up as in Page's CUSUM test."""

    odds: float = 0.0
    since: int = 0  # The position of the earliest lesson that the present odds come from.
    rate: Rate = msgspec.field(default_factory=Rate)  # Their part of the team's rate.

    def observe(self, is_bad: bool, position: int, team: Rate, prior: float) -> None:
        """Weigh an observation against how often the author's colleagues have the same."""
        others = team.total - self.rate.total
        honest = (team.bad - self.rate.bad + prior * PRIOR_WEIGHT) / (others + PRIOR_WEIGHT)
        if is_bad:
            self.since = min(self.since, position) if self.odds else position
        if self.odds < DOUBTED_FROM:
            team.count(is_bad)
            self.rate.count(is_bad)
        self.shift(log(1 - SPOILED + SPOILED / honest) if is_bad else log(1 - SPOILED))

    def shift(self, change: float) -> None:
        self.odds = min(MOST_ODDS, max(0.0, self.odds + change))


class Author(msgspec.Struct, array_like=True):
    """What is known of one person as a teacher."""

    flaws: Record = msgspec.field(default_factory=Record)  # In their own post-edits.
    undone: Record = msgspec.field(default_factory=Record)  # Of their lessons, by colleagues.
    on_trial: dict[str, int] = {}  # The positions of lessons that nobody has kept yet, by id.
    judged: dict[str, bool] = {}  # Those of them that were undone. Each counts only once.

    @property
    def is_doubted(self) -> bool:
        return max(self.flaws.odds, self.undone.odds) >= DOUBTED_FROM


class DoubtedEntry(NamedTuple):
    """A post-edit that does not reach its author's colleagues, and why."""

    entry: HistoryEntry
    reason: Doubt


# An honest translator's rates, on development text. A team's own soon take their place.
FLAW_PRIOR, UNDONE_PRIOR = 0.05, 0.35


class Trust(Storable):
    """Follows each author's record, and knows which entries of the history are in doubt.

    An entry carries its own evidence, which `evidence.py` found when it was taught: a flaw, and
    verdicts on the colleagues' lessons that its suggestion used. So adding it up needs no model.

    >>> history = History()
    >>> trust = Trust(history)
    >>> for n, flaw in enumerate([None, *[Doubt.SPELLING] * 4, None]):
    ...     history.add(HistoryEntry(f"{n}", "…", "eve", suggestion="", flaw=flaw))
    ...     withdrawn = trust.add(n, None)
    >>> [str(each.reason) for each in trust.doubted()]
    ['author', 'spelling', 'spelling', 'spelling', 'spelling', 'author']
    """

    doubts: dict[int, Doubt]  # By position in the history.
    _own: dict[tuple[str, str], int]  # The latest doubted position, by author and source.
    _authors: dict[str, Author]
    _teachers: dict[str, str]  # The authors of the lessons on trial, by id.
    _flaws: Rate
    _undone: Rate

    def __init__(self, history: History) -> None:
        self._history = history
        self.doubts, self._own, self._authors, self._teachers = {}, {}, {}, {}
        self._flaws, self._undone = Rate(), Rate()

    def is_team_with(self, translator: str) -> bool:
        """Return whether anyone but this translator has post-edited."""
        return len(self._authors) > (translator in self._authors)

    @property
    def is_team(self) -> bool:
        return len(self._authors) > 1

    def own_version(self, translator: str, source: str) -> HistoryEntry | None:
        """Return the doubted post-edit of a source that reaches this translator alone, if any."""
        position = self._own.get((translator, source))
        return None if position not in self.doubts else self._history.entries[position]

    def doubted(self) -> list[DoubtedEntry]:
        """List the post-edits that wait for a colleague or a reviewer, oldest first."""
        entries, waiting = self._history.entries, []
        for position, reason in sorted(self.doubts.items()):
            entry = entries[position]
            latest = self._history.position_of(entry.source, entry.post_edit)
            if reason is not Doubt.REJECTED and latest in self.doubts:
                waiting.append(DoubtedEntry(entry, reason))
        return waiting

    def add(self, position: int, replaced: int | None) -> list[int]:
        """Judge the history's newest entry, and return the earlier ones that stop teaching."""
        entry, retired = self._history.entries[position], []
        if replaced is not None:
            self._end_trial(self._history.entries[replaced].id)
            retired += [] if self.doubts.pop(replaced, None) else [replaced]
        if not entry.is_post_edit:
            return retired
        author = self._authors.get(entry.translator) or Author()
        self._authors[entry.translator] = author
        self._own.pop((entry.translator, entry.source), None)
        if entry.review:
            self._review(position, author, entry.review.is_accepted)
        elif entry.translator not in self._history.reviewers:
            retired += self._judge(position, entry, author)
        if position not in self.doubts and not entry.review:
            for name, is_kept in entry.verdicts:
                retired += self._take_verdict(name, is_kept)
        return retired

    def _judge(self, position: int, entry: HistoryEntry, author: Author) -> list[int]:
        author.flaws.observe(entry.flaw is not None, position, self._flaws, FLAW_PRIOR)
        if author.undone.odds >= DOUBTED_FROM:
            author.undone.shift(-PROBATION)
        retired = self._withdraw(author)
        is_flawed = entry.flaw not in (None, Doubt.CHECKS)  # Checks raise false alarms.
        if author.is_doubted or is_flawed:
            self._doubt(position, entry.flaw or Doubt.AUTHOR)
        else:
            author.on_trial[entry.id], self._teachers[entry.id] = position, entry.translator
            if len(author.on_trial) > LESSONS_ON_TRIAL:
                self._end_trial(next(iter(author.on_trial)))
        return retired

    def _review(self, position: int, author: Author, is_accepted: bool) -> None:
        """Let a reviewer's word count as half of what it takes to doubt an author."""
        for record in author.flaws, author.undone:
            if is_accepted or record is author.undone:
                record.since = record.since if record.odds else position
                record.shift(DOUBTED_FROM / 2 * (-1 if is_accepted else 1))
        if not is_accepted:
            self._doubt(position, Doubt.REJECTED)

    def _take_verdict(self, name: str, is_kept: bool) -> list[int]:
        teacher = self._teachers.get(name)
        if teacher is None or teacher in self._history.reviewers:
            return []
        author = self._authors[teacher]
        if name in author.judged and not is_kept:
            return []
        author.judged[name] = is_kept
        author.undone.observe(not is_kept, author.on_trial[name], self._undone, UNDONE_PRIOR)
        if is_kept:
            self._end_trial(name)
        elif author.is_doubted:
            author.undone.shift(MOST_ODDS)
        return self._withdraw(author)

    def _withdraw(self, author: Author) -> list[int]:
        """Doubt a doubted author's lessons from when they went wrong, or all if none was kept."""
        if not author.is_doubted:
            return []
        records = (each for each in (author.flaws, author.undone) if each.odds >= DOUBTED_FROM)
        was_kept = author.undone.rate.bad < author.undone.rate.total
        since = min(each.since for each in records) if was_kept else 0
        withdrawn = {name: at for name, at in author.on_trial.items() if at >= since}
        for name, position in withdrawn.items():
            self._end_trial(name)
            self._doubt(position, self._history.entries[position].flaw or Doubt.AUTHOR)
        return list(withdrawn.values())

    def _doubt(self, position: int, reason: Doubt) -> None:
        self.doubts[position], entry = reason, self._history.entries[position]
        if reason not in VOID:
            self._own[entry.translator, entry.source] = position

    def _end_trial(self, name: str) -> None:
        if (teacher := self._teachers.pop(name, None)) is not None:
            del self._authors[teacher].on_trial[name]
            self._authors[teacher].judged.pop(name, None)
