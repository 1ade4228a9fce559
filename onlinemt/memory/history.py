"""A profile's history: its post-edits, seeded pairs and changes of terms as text, in their order.

It depends on no model, and everything else in a profile can be rebuilt from it.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from heapq import merge
from itertools import groupby

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from onlinemt.arrays.packed import PackedList, PositionIndex
from onlinemt.arrays.storable import Storable
from onlinemt.text.numbered_tags import without_tags

LONGEST_ACRONYM = 6  # Letters. A longer word is not looked for in capitals, which takes a search.
UNNUMBERED = -1  # As an entry's segment: it is known by its source and context alone.

SegmentName = tuple[str, int | str | None, str]


class TermAction(StrEnum):
    """What a user may do with a term."""

    ADD = "add"
    REMOVE = "remove"
    FORBID = "forbid"


class PairKind(StrEnum):
    """What a seeded pair comes from. A glossary's pairs are terms, and a memory's are not."""

    MEMORY = "memory"
    GLOSSARY = "glossary"


class Role(StrEnum):
    """How much say a person has in a profile. A reviewer's wording outranks any translator's."""

    TRANSLATOR = "translator"
    REVIEWER = "reviewer"


class Doubt(StrEnum):
    """Why a post-edit may be wrong."""

    MISMATCH = "mismatch"  # It does not translate its source.
    GARBLED = "garbled"  # It is far too short or too long, out of order, or the source again.
    STRAY_WORD = "stray-word"  # It has a word for which the source has none.
    SPELLING = "spelling"  # It has a word that is nearly a known one.
    CHECKS = "checks"  # It loses a number, a placeholder or a negation that its suggestion had.
    AUTHOR = "author"  # Its author's other post-edits were flawed, or colleagues undid them.
    REJECTED = "rejected"  # By a reviewer.


class Review(msgspec.Struct, frozen=True, array_like=True):
    """A reviewer's decision on someone's post-edit."""

    reviewer: str
    is_accepted: bool
    time: float | None = None


class Correction(msgspec.Struct, frozen=True, array_like=True):
    """The wording that a post-edit gave to some source words, in place of the suggestion's."""

    source: str
    target: str  # Empty if the translator was warned of the source's term, and did without it.
    is_certain: bool = True  # If not, it is no term, and only evidence for a later correction.


class HistoryEntry(msgspec.Struct, frozen=True, array_like=True):
    """One post-edit, one pair from a memory or a glossary, one action on a term, or one role."""

    source: str
    post_edit: str
    translator: str = ""
    segment: int | None = None  # A later entry with this translator, number and source replaces it.
    suggestion: str | None = None  # What was shown. A seeded pair has none.
    time: float | None = None  # Seconds since the epoch, if known.
    # Finding these takes a model's alignment, so they are kept for any later model.
    corrections: tuple[Correction, ...] = ()
    action: TermAction | None = None  # On the term with this source, and `post_edit` for target.
    context: str = ""  # Tells apart the meanings of one source, as gettext's `msgctxt` does.
    kind: PairKind | None = None  # A seeded pair without one is a term if it looks like one.
    warnings: int | None = None  # How many the suggestion was shown with, if known.
    seconds: float | None = None  # How long the translator worked on it, if known.
    control_share: float = 0.0  # The chance that it had of being shown as the baseline...
    is_control: bool = False  # ...and whether it was.
    baseline: str | None = None  # An engine's one translation, if the suggestion differed from it.
    role: Role | None = None  # Given to `translator`. Such an entry has no text.
    review: Review | None = None  # If so, the rest is a copy of the post-edit, which it replaces.
    flaw: Doubt | None = None  # Found in a team's post-edit when it was taught.
    # The ids of colleagues' post-edits that the suggestion drew on, and whether each was kept.
    verdicts: tuple[tuple[str, bool], ...] = ()

    @property
    def id(self) -> str:
        """A name for the entry, which stays the same in a backup and on another model."""
        named = self.translator, self.segment, self.source, self.post_edit, self.context, self.time
        return xxh3_64_hexdigest(msgspec.msgpack.encode(named))

    @property
    def author(self) -> str:
        """Who answers for the wording: a reviewer who accepted it, or else its translator."""
        return self.review.reviewer if self.review and self.review.is_accepted else self.translator

    @property
    def draft(self) -> str | None:
        """The engine's own translation if that is known, or else what was shown."""
        return self.suggestion if self.baseline is None else self.baseline

    @property
    def is_seeded(self) -> bool:
        return self.suggestion is None and self.is_pair

    @property
    def is_pair(self) -> bool:
        return self.action is None and self.role is None

    @property
    def is_post_edit(self) -> bool:
        return self.suggestion is not None


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """The entries to undo or forget: those that meet every condition that is given."""

    translator: str | None = None
    since: float | None = None  # Seconds since the epoch. An entry at this very time is taken...
    until: float | None = None  # ...and one at this time is not.
    id: str | None = None

    def takes(self, entry: HistoryEntry) -> bool:
        """Return whether an entry is selected. A review is the work of both people in it."""
        if self.id not in (None, self.id and entry.id):
            return False
        if entry.role:  # A role is no work, so it goes only with all of its person.
            return self == Selection(entry.translator)
        review = entry.review
        is_reviewers = review is not None and self._has(review.reviewer, review.time)
        return is_reviewers or self._has(entry.translator, entry.time)

    def _has(self, person: str, time: float | None) -> bool:
        is_late_enough = self.since is None or (time is not None and time >= self.since)
        is_early_enough = self.until is None or (time is not None and time < self.until)
        return self.translator in (None, person) and is_late_enough and is_early_enough


# Keeps the place of an entry in the memory or the learner, if that must not learn from it.
BLANK = HistoryEntry("", "")


class History(Storable):
    """A profile's entries in order, indexed by segment and by source.

    Iterating and counting leave out roles, and the entries that a second post-edit replaced.

    >>> first = HistoryEntry("Yes", "Si", "ana", segment=0)
    >>> history = History([first, HistoryEntry("Yes", "Sí", "ana", segment=0)])
    >>> [entry.post_edit for entry in history], history.counts
    (['Sí'], {'ana': 1})
    """

    counts: dict[str, int]  # Of each translator's entries.
    _reviewers: list[str]
    _is_replaced: bytearray
    _by_segment: PositionIndex
    _by_source: PositionIndex  # A pair with inline codes is also under its plain source.

    def __init__(self, entries: Iterable[HistoryEntry] = ()) -> None:
        self.entries = PackedList(HistoryEntry)  # The replaced ones too. They are stored apart.
        self.counts, self._reviewers, self._is_replaced = {}, [], bytearray()
        self._by_segment, self._by_source = PositionIndex(), PositionIndex()
        for entry in entries:
            self.add(entry)

    def __len__(self) -> int:
        return sum(self.counts.values())

    def __iter__(self) -> Iterator[HistoryEntry]:
        return map(self.entries.__getitem__, self.positions())

    @property
    def reviewers(self) -> frozenset[str]:
        return frozenset(self._reviewers)

    @property
    def nbytes(self) -> int:
        indexes = self._by_segment.nbytes + self._by_source.nbytes
        return self.entries.nbytes + indexes + len(self._is_replaced)

    def positions(self) -> Iterator[int]:
        """Yield the positions of the entries that have not been replaced."""
        return (n for n, is_replaced in enumerate(self._is_replaced) if not is_replaced)

    def is_replaced(self, position: int) -> bool:
        return bool(self._is_replaced[position])

    def find(self, name: str) -> HistoryEntry | None:
        """Return the entry with this id, unless another has replaced it."""
        latest = (self.entries[n] for n in reversed(list(self.positions())))
        return next((entry for entry in latest if entry.id == name), None)

    def having(self, word: str, among: int) -> Iterator[int]:
        """Yield from the latest back which of so many last entries may have a word, capital or not.

        This searches their bytes, so the caller decodes only those few, and must check them.
        """
        ending, first = word[1:] or word, max(0, len(self.entries) - among)
        casings = {ending, ending.lower(), *[ending.upper()] * (len(word) <= LONGEST_ACRONYM)}
        found = (self.entries.having(each, first) for each in casings)
        return (position for position, _ in groupby(merge(*found, reverse=True)))

    def versions(self, source: str) -> Iterator[tuple[int, HistoryEntry]]:
        """Yield the pairs that answer a source, from the latest back, with their positions.

        A pair with inline codes also answers its plain source, and then comes without them.
        """
        for position in reversed(self._by_source.find(_key(source))):
            entry = self.entries[position]
            if entry.source == source:
                yield position, entry
            elif without_tags(entry.source) == source:
                post_edit = without_tags(entry.post_edit)
                yield position, msgspec.structs.replace(entry, source=source, post_edit=post_edit)

    def position_of(self, source: str, post_edit: str) -> int:
        """Return the position of the latest entry with these texts, or -1."""
        return next((n for n, entry in self.versions(source) if entry.post_edit == post_edit), -1)

    def revised_by(self, entry: HistoryEntry) -> int | None:
        """Return the position of the post-edit that `entry` would replace, if there is one."""
        if entry.review:
            return next((n for n, each in self.versions(entry.source) if each.id == entry.id), None)
        if entry.segment is None or not (named := self._by_segment.find(_key(segment_name(entry)))):
            return None
        # A number may have been used again, for another segment.
        is_same = self.entries[named[-1]].source == entry.source
        return named[-1] if is_same and not self._is_replaced[named[-1]] else None

    def is_repeat(self, entry: HistoryEntry) -> bool:
        """Return whether the segment has this very post-edit already."""
        if (position := self.revised_by(entry)) is None:
            return False
        earlier = self.entries[position]
        if entry.review:
            return entry.review == earlier.review
        return earlier.post_edit == entry.post_edit and entry.kind in (None, earlier.kind)

    def as_first_shown(self, entry: HistoryEntry) -> HistoryEntry:
        """Give a segment's second post-edit the suggestion that its first was made from."""
        earlier = self.revised_by(entry)
        shown = None if earlier is None else self.entries[earlier].suggestion
        return msgspec.structs.replace(entry, suggestion=shown) if shown else entry

    def add(self, entry: HistoryEntry) -> int | None:
        """Add an entry, and return the position of the one that it replaces, if any."""
        position, replaced = len(self.entries), self.revised_by(entry)
        self.entries.append(entry)
        self._is_replaced.append(entry.role is not None)
        if entry.role:
            others = [name for name in self._reviewers if name != entry.translator]
            self._reviewers = others + [entry.translator] * (entry.role is Role.REVIEWER)
        elif replaced is None:
            self.counts[entry.translator] = self.counts.get(entry.translator, 0) + 1
        else:
            self._is_replaced[replaced] = True
        if entry.segment is not None:
            name = _key(segment_name(entry))
            if not entry.review or self._by_segment.find(name)[-1:] == [replaced]:
                self._by_segment.add(name, position)
        if entry.is_pair:
            for source in dict.fromkeys([entry.source, without_tags(entry.source) or entry.source]):
                self._by_source.add(_key(source), position)
        return replaced


def _key(value: object) -> int:
    return xxh3_64_intdigest(msgspec.msgpack.encode(value)) >> 1


def segment_name(entry: HistoryEntry) -> SegmentName:
    """Return what an entry has in common with the later ones that may replace it."""
    segment = entry.source if entry.segment == UNNUMBERED else entry.segment
    return entry.translator, segment, entry.context
