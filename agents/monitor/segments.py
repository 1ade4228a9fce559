"""The text of a run's segments, for the live page to open."""

from collections import OrderedDict
from collections.abc import Callable

from msgspec import msgpack

from streams.events import Outcome

ENTRY_BYTES = 1100  # What an outcome takes besides its bytes, as tracemalloc measured it.

Key = tuple[str, str, int]  # A profile, a translator, and one of their segments.


class SegmentStore:
    """Outcomes by their number on their translator's curve, which counts from 1.

    A second post-edit has no point of its own, so it is kept with the point before it.
    """

    def __init__(self) -> None:
        self.nbytes = 0
        # Oldest first. As MessagePack, outcomes take a third of the memory.
        self._packed: OrderedDict[Key, list[bytes]] = OrderedDict()
        self._numbers: dict[Key, int] = {}  # By an outcome's `segment`, which may be a hash.

    def add(self, outcome: Outcome, number: int) -> None:
        whose, packed = (outcome.profile, outcome.translator), msgpack.encode(outcome)
        self._packed.setdefault((*whose, number), []).append(packed)
        self.nbytes += len(packed) + ENTRY_BYTES
        if not outcome.revision:
            self._numbers[*whose, outcome.segment] = number

    def at(self, profile: str, translator: str, number: int) -> list[Outcome]:
        """Oldest first. There are none if they were dropped or erased."""
        packed = self._packed.get((profile, translator, number), ())
        return [msgpack.decode(each, type=Outcome) for each in packed]

    def number_of(self, profile: str, translator: str, segment: int | None) -> int | None:
        return None if segment is None else self._numbers.get((profile, translator, segment))

    def drop_oldest(self) -> None:
        self._pop(next(iter(self._packed)))

    def redact(self, profile: str, name: str, redact: Callable[[Outcome], Outcome | None]) -> None:
        """Keep only what `redact` leaves of the profile's outcomes that have `name` in them."""
        text = name.encode()  # Searching the bytes spares decoding the rest of a large team's.
        for key, packed in list(self._packed.items()):
            if key[0] == profile and any(text in each for each in packed):
                for kept in filter(None, map(redact, self._pop(key))):
                    self.add(kept, key[2])

    def _pop(self, key: Key) -> list[Outcome]:
        outcomes = self.at(*key)
        self.nbytes -= sum(len(each) + ENTRY_BYTES for each in self._packed.pop(key))
        for outcome in outcomes:
            if self._numbers.get(segment := (*key[:2], outcome.segment)) == key[2]:
                del self._numbers[segment]
        return outcomes
