"""What the monitor keeps of one translator."""

from array import array
from collections import deque
from collections.abc import Callable

from msgspec import msgpack

from agents.monitor.totals import OutcomeTotals
from streams.events import Outcome

LATEST = 10  # Outcomes that the live page shows.
CURVE_POINTS = 256  # Beyond this, every second point of the curve is dropped.
BLOCK = 1024  # Sequence numbers per bit mask.


class TranslatorStats:
    """A translator's totals, cumulative curve and latest outcomes, in bounded memory."""

    def __init__(self, profile: str, name: str) -> None:
        self.profile, self.name = profile, name
        self.mode = self.kind = ""
        self.active_at = 0.0
        self.totals = OutcomeTotals()
        self._seen: dict[int, int] = {}
        # As MessagePack, outcomes take a third of the memory.
        self._latest: deque[bytes] = deque(maxlen=LATEST)
        self._curve = array("d", [0.0])
        self._stride = 1

    def is_new(self, seq: int) -> bool:
        """Whether this is the first reply to event `seq`, in whatever order replies come."""
        block, bit = divmod(seq, BLOCK)
        mask = self._seen.get(block, 0)
        self._seen[block] = mask | 1 << bit
        return not mask >> bit & 1

    def add(self, outcome: Outcome, is_erased: bool) -> None:
        """One whose text was erased still counts."""
        self.mode, self.kind = outcome.mode, outcome.kind
        if not is_erased:
            self._latest.appendleft(msgpack.encode(outcome))
        if outcome.revision == 0:
            self.totals.add(outcome)
            self._extend_curve()

    def drop_outcomes(self, is_erased: Callable[[Outcome], bool]) -> None:
        kept = (msgpack.encode(outcome) for outcome in self.latest() if not is_erased(outcome))
        self._latest = deque(kept, maxlen=LATEST)

    def latest(self) -> list[Outcome]:
        """Newest first."""
        return [msgpack.decode(packed, type=Outcome) for packed in self._latest]

    def curve(self) -> tuple[list[int], list[float]]:
        """Counts of segments, and the cumulative difference after each."""
        points = {index * self._stride: value for index, value in enumerate(self._curve)}
        points[self.totals.scores.segments] = self.totals.scores.difference
        return list(points), list(points.values())

    def _extend_curve(self) -> None:
        if self.totals.scores.segments % self._stride == 0:
            self._curve.append(self.totals.scores.difference)
        if len(self._curve) > CURVE_POINTS:
            self._curve, self._stride = self._curve[::2], self._stride * 2
