"""Turns a run's replies into the rows, notices and counts of its folder."""

from collections import Counter, defaultdict
from collections.abc import Collection

from onlinemt.scoring.totals import ScoreTotals
from simulator.results.folder import RunWriter
from simulator.results.latencies import Latencies
from simulator.results.records import TimedNotice
from simulator.results.rows import Row
from simulator.translators.clock import RunClock
from streams.events import Notice, Outcome, Rejection, Reply

RECORDED_NOTICES = ("stage", "fault", "event-fault", "recovery")


class Recorder:
    """Records each reply once, however often it is delivered."""

    def __init__(
        self, writer: RunWriter, clock: RunClock, recorded: Collection[str], played: Collection[str]
    ) -> None:
        """Record the translators named in `recorded`, of whom this process plays `played`."""
        self.totals = ScoreTotals()
        self.notices: list[TimedNotice] = []
        self.event_faults: defaultdict[str, list[float]] = defaultdict(list)  # Times, by kind.
        self.counts: Counter[str] = Counter()
        self.first_error = ""
        self.error_times: list[float] = []
        # Of the translators whom other processes of a shared run play.
        self.others_latencies = Latencies()
        self.others_segments: Counter[str] = Counter()  # By translator.
        self._writer = writer
        self._clock = clock
        self._played = set(played)
        self._last_seq = dict.fromkeys(recorded, -1)
        self._seen: set[int] = set()

    def observe(self, reply: Reply) -> None:
        if isinstance(reply, Outcome) and self._is_new(reply) and reply.revision == 0:
            self._add_row(Row.of(reply, self._clock.epoch))
        elif isinstance(reply, Rejection) and self._is_first(reply):
            self._count_rejection(reply)
        elif isinstance(reply, Notice) and reply.kind in RECORDED_NOTICES and self._is_first(reply):
            self._add_notice(reply)

    def _is_new(self, outcome: Outcome) -> bool:
        """A translator's outcomes come in order, so an old number is a repeat."""
        if outcome.seq <= self._last_seq.get(outcome.translator, outcome.seq):
            return False
        self._last_seq[outcome.translator] = outcome.seq
        return True

    def _is_first(self, reply: Rejection | Notice) -> bool:
        known = len(self._seen)
        self._seen.add(hash(reply))
        return len(self._seen) > known

    def _add_row(self, row: Row) -> None:
        self._writer.add(row)
        self.totals.add(row.scores)
        if row.translator not in self._played:
            self.others_latencies.add(row.requested or 0.0, row.latency_ms)
            self.others_segments[row.translator] += 1

    def _add_notice(self, notice: Notice) -> None:
        time = self._time_of(notice)
        if notice.kind == "event-fault":
            self.event_faults[notice.label].append(time)
        else:
            self.notices.append(TimedNotice(time, notice.kind, notice.label, notice.seconds))

    def _count_rejection(self, rejection: Rejection) -> None:
        self.counts["rejected"] += 1
        if rejection.translator in self._last_seq:  # Not an invalid event that was sent on purpose.
            self.counts["errors"] += 1
            self.first_error = self.first_error or rejection.reason
            self.error_times.append(self._time_of(rejection))

    def _time_of(self, reply: Reply) -> float:
        return round(max(0, reply.time - self._clock.epoch), 3)
