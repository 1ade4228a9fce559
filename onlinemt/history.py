"""A profile's history: its post-edits and seeded pairs as text, in their order.

It depends on no model, and everything else in a profile can be rebuilt from it.
"""

from collections.abc import Iterable, Iterator

import msgspec

# What Python and the translation memory take for an entry and its update, besides their contents.
# benchmarks/streaming.py checks the resulting size against what a profile really allocates.
ENTRY_BYTES = 900


class HistoryEntry(msgspec.Struct, frozen=True, array_like=True):
    """One post-edit, or one pair from a memory or a glossary."""

    source: str
    post_edit: str
    translator: str = ""
    segment: int | None = None  # A later entry with this translator, number and source replaces it.
    suggestion: str | None = None  # What was shown. A seeded pair has none.
    time: float | None = None  # Seconds since the epoch, if known.


class History:
    """Iterating and counting leave out the entries that a second post-edit replaced."""

    def __init__(self, entries: Iterable[HistoryEntry] = ()) -> None:
        self.entries: list[HistoryEntry] = []  # The replaced ones too.
        self.nbytes = 0
        self._positions: dict[tuple[str, int], int] = {}
        self._replaced: set[int] = set()
        for entry in entries:
            self.add(entry)

    def __len__(self) -> int:
        return len(self.entries) - len(self._replaced)

    def __iter__(self) -> Iterator[HistoryEntry]:
        return map(self.entries.__getitem__, self.positions())

    def positions(self) -> Iterator[int]:
        """Where in `entries` those are that still count."""
        return (n for n in range(len(self.entries)) if n not in self._replaced)

    def add(self, entry: HistoryEntry) -> int | None:
        """Returns the position of the entry that this one replaces."""
        earlier = None
        if entry.segment is not None:
            name = entry.translator, entry.segment
            earlier, self._positions[name] = self._positions.get(name), len(self.entries)
        if earlier is not None and self.entries[earlier].source != entry.source:
            earlier = None  # The number has been used again, for another segment.
        if earlier is not None:
            self._replaced.add(earlier)
        self.entries.append(entry)
        self.nbytes += ENTRY_BYTES + len(msgspec.msgpack.encode(entry))
        return earlier
