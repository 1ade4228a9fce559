"""Whose text was forgotten or deleted, and when."""

from math import inf

from msgspec.structs import replace

from streams.events import Notice, Outcome, Rejection

MAX_ERASURES = 100_000  # Our choice, which bounds the monitor's memory.


class Erasures:
    """They are remembered, since a monitor that starts may read one before the older outcomes."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, str, str | None], float] = {}

    def add(self, notice: Notice) -> None:
        whose = notice.run, notice.profile, notice.translator
        self._times[whose] = max(notice.time, self._times.pop(whose, -inf))
        if len(self._times) > MAX_ERASURES:
            del self._times[next(iter(self._times))]

    def cover(self, reply: Outcome | Rejection, translator: str) -> bool:
        """Whether what `translator` gave to the reply's profile has been erased since the reply."""
        whose = ((reply.run, reply.profile, name) for name in (None, translator))
        return any(reply.time <= self._times.get(each, -inf) for each in whose)

    def redact(self, outcome: Outcome) -> Outcome | None:
        """What may be kept of an outcome: nothing, or all but its forgotten teachers."""
        if self.cover(outcome, outcome.translator):
            return None
        origins = [each for each in outcome.origins if not self.cover(outcome, each.translator)]
        return replace(outcome, origins=tuple(origins))
