"""What the monitor keeps of one translator."""

from array import array

from agents.monitor.totals import OutcomeTotals, scores_of
from streams.events import Outcome

CURVE_POINTS = 256  # Beyond this, every second point of the curves is dropped.
BLOCK = 1024  # Sequence numbers per bit mask.


class TranslatorStats:
    """A translator's totals and cumulative curves, in bounded memory."""

    def __init__(self, profile: str, name: str) -> None:
        self.profile, self.name = profile, name
        self.mode = self.kind = ""
        self.active_at = 0.0
        self.totals = OutcomeTotals()
        self.worst: int | None = None  # The number of the segment with the largest loss.
        self._worst_difference = 0.0
        self._seen: dict[int, int] = {}
        self._curve, self._clean_curve = array("d", [0.0]), array("d", [0.0])
        self._stride = 1

    def is_new(self, seq: int) -> bool:
        """Whether this is the first reply to event `seq`, in whatever order replies come."""
        block, bit = divmod(seq, BLOCK)
        mask = self._seen.get(block, 0)
        self._seen[block] = mask | 1 << bit
        return not mask >> bit & 1

    def add(self, outcome: Outcome) -> None:
        self.mode, self.kind = outcome.mode, outcome.kind
        if outcome.revision:
            return
        self.totals.add(outcome)
        if (difference := scores_of(outcome).difference) < self._worst_difference:
            self.worst, self._worst_difference = self.totals.scores.segments, difference
        self._extend_curves()

    def curve(self) -> tuple[list[int], list[float], list[float]]:
        """Counts of segments, with the cumulative difference and the clean one after each."""
        scores = self.totals.scores
        counts = list(range(0, scores.segments, self._stride))
        return (
            [*counts, scores.segments],
            [*self._curve[: len(counts)], scores.difference],
            [*self._clean_curve[: len(counts)], scores.clean_difference],
        )

    def _extend_curves(self) -> None:
        scores = self.totals.scores
        if scores.segments % self._stride == 0:
            self._curve.append(scores.difference)
            self._clean_curve.append(scores.clean_difference)
        if len(self._curve) > CURVE_POINTS:
            self._curve, self._clean_curve = self._curve[::2], self._clean_curve[::2]
            self._stride *= 2
