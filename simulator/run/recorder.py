"""Records a run: turns its replies into rows, notices and counts, and watches its own load."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Collection

from agents.monitor.taught_errors import TaughtErrors
from onlinemt.scoring.totals import ScoreTotals
from simulator.analysis.folder import RunWriter
from simulator.analysis.rows import Row
from simulator.analysis.summary import Latencies, TimedNotice
from simulator.translators.client import RunClock
from streams.events import Notice, Outcome, Rejection, Reply

RECORDED_NOTICES = ("stage", "fault", "event-fault", "recovery")

TICK_SECONDS = 0.1
# The rest are our choices, loose enough that a garbage collection raises no warning.
LATE_SECONDS = 0.1  # A timer that fires later than this counts as late.
MAX_LATE_SHARE = 0.2  # Of the run's time.
MAX_CPU_SHARE = 0.9  # Of one core.
LEAST_SECONDS = 3  # A shorter run says little.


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
        self._taught_errors = TaughtErrors()
        self._clock = clock
        self._played = set(played)
        self._last_seq = dict.fromkeys(recorded, -1)
        self._seen: set[int] = set()

    def observe(self, reply: Reply) -> None:
        if isinstance(reply, Outcome) and self._is_new(reply) and reply.revision == 0:
            self._add_row(Row.of(reply, self._clock.epoch, self._taught_errors.observe(reply)))
        elif isinstance(reply, Rejection) and self._is_first(reply):
            self._count_rejection(reply)
        elif isinstance(reply, Notice) and reply.kind in RECORDED_NOTICES and self._is_first(reply):
            self._add_notice(reply)

    def _is_new(self, outcome: Outcome) -> bool:
        """Return whether an outcome is no repeat. A translator's outcomes come in `seq` order."""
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


class SaturationDetector:
    """Detects a simulator that cannot keep up, from its late timers and its CPU time."""

    def __init__(self) -> None:
        self.seconds = self.late_seconds = self.cpu_seconds = 0.0

    async def watch(self) -> None:
        while True:
            wall, cpu = time.monotonic(), time.process_time()
            await asyncio.sleep(TICK_SECONDS)
            passed = time.monotonic() - wall
            self.seconds += passed
            self.cpu_seconds += time.process_time() - cpu
            if passed - TICK_SECONDS > LATE_SECONDS:
                self.late_seconds += passed - TICK_SECONDS

    def warning(self, embedded: bool) -> str | None:
        """Return a warning for the summary if the simulator was saturated.

        Embedded agents run in this process, so high CPU use then says nothing of the simulator.
        """
        if self.seconds < LEAST_SECONDS:
            return None
        late, busy = self.late_seconds / self.seconds, self.cpu_seconds / self.seconds
        if late > MAX_LATE_SHARE:
            sign = f"its timers ran late for {late:.0%} of the run"
        elif busy > MAX_CPU_SHARE and not embedded:
            sign = f"it used {busy:.0%} of a core"
        else:
            return None
        remedy = "Move the agents out with --kafka" if embedded else "Split the run with --share"
        return f"The simulator is itself the bottleneck: {sign}. {remedy}."
