"""Adds up the agents' replies by run, counting each reply once."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterable, Callable, Hashable
from math import inf

from agents.monitor.latency import Histogram
from agents.monitor.run_stats import ACTIVE_SECONDS, RunStats
from streams.events import Notice, Outcome, Rejection, Reply, SuggestionReply

# Limits of our choice, which bound the monitor's memory and its number of series.
MAX_RUNS = 20
KEEP_FINISHED_SECONDS = 3600
KEEP_SILENT_SECONDS = 7 * 24 * 3600  # As long as Kafka retains a topic by default.
MAX_REMEMBERED = 100_000  # Hashes of the replies that have no sequence number to deduplicate by.
MAX_DROPPED = 10_000  # Names of dropped runs, whose old replies are ignored.
BATCH = 200  # Replies counted before other tasks get the event loop.
RUN_NOTICES = ("run-start", "run-end", "stage", "fault", "duplicate")


class Aggregator:
    """The totals of recent runs. Neither repeats nor the order of replies change them."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.runs: dict[str, RunStats] = {}
        self.recoveries = Histogram()
        self.lag: int | None = None
        self.workers: int | None = None
        self._remembered: OrderedDict[int, None] = OrderedDict()
        self._erased: dict[tuple[str, str, str | None], float] = {}  # When, by whose text it was.
        self._dropped: OrderedDict[str, float] = OrderedDict()  # With their last reply's time.

    def observe(self, reply: Reply) -> bool:
        """Count a reply. False means that it is a repeat, or of no concern to the monitor."""
        if isinstance(reply, Notice) and reply.kind == "erasure":
            self._erase(reply)
        if isinstance(reply, Notice) and reply.kind not in RUN_NOTICES:
            if fresh := reply.kind == "recovery" and self._is_new(reply):
                self.recoveries.add(reply.seconds)
            return fresh
        if reply.time <= self._dropped.get(reply.run, -inf):
            return False  # Counting it would bring back only a part of a dropped run.
        run = self._run_of(reply)
        if isinstance(reply, SuggestionReply | Outcome):
            fresh = self._is_new_answer(run, reply)
        else:
            fresh = self._is_new(reply)
        if not fresh:
            run.repeats += 1
        elif isinstance(reply, Outcome):
            run.add_outcome(reply, is_erased=self._is_erased(reply))
        elif isinstance(reply, Rejection):
            run.add_rejection(reply)
        elif isinstance(reply, Notice):
            run.add_notice(reply)
        return fresh

    async def follow(self, replies: AsyncIterable[Reply]) -> None:
        """Count every reply of a stream, until it ends."""
        count = 0
        async for reply in replies:
            self.observe(reply)
            if (count := count + 1) % BATCH == 0:
                await asyncio.sleep(0)  # A long history must not keep scrapes waiting.

    def record_lag(self, lag: int | None) -> None:
        """Lag belongs to the cluster, so it goes into the history of every run under way."""
        self.lag, now = lag, self.clock()
        for run in self.runs.values():
            if lag is not None and not run.finished and now - run.last_reply < ACTIVE_SECONDS:
                run.timeline.at(now).record_lag(lag)

    def expire(self) -> None:
        """Drop the runs that ended, or fell silent, long enough ago."""
        for run in list(self.runs.values()):
            keep = KEEP_FINISHED_SECONDS if run.finished else KEEP_SILENT_SECONDS
            if self.clock() - run.last_read_at > keep:
                self._drop(run)

    def _erase(self, notice: Notice) -> None:
        """It is remembered, since a monitor that starts may read it before the older outcomes."""
        whose = notice.run, notice.profile, notice.translator
        self._erased[whose] = max(notice.time, self._erased.pop(whose, -inf))
        if len(self._erased) > MAX_REMEMBERED:
            del self._erased[next(iter(self._erased))]
        run = self.runs.get(notice.run)
        for translator in run.translators.values() if run else ():
            if translator.profile == notice.profile:
                translator.drop_outcomes(self._is_erased)

    def _is_erased(self, outcome: Outcome) -> bool:
        whose = ((outcome.run, outcome.profile, name) for name in (None, outcome.translator))
        return any(outcome.time <= self._erased.get(each, -inf) for each in whose)

    def _run_of(self, reply: Reply) -> RunStats:
        if reply.run not in self.runs:
            if len(self.runs) == MAX_RUNS:
                self._drop(min(self.runs.values(), key=lambda r: (not r.finished, r.last_reply)))
            self.runs[reply.run] = RunStats(reply.run, reply.time)
        run = self.runs[reply.run]
        run.last_read_at = self.clock()
        run.last_reply = max(run.last_reply, reply.time)
        run.timeline.extend_to(reply.time)
        return run

    def _drop(self, run: RunStats) -> None:
        del self.runs[run.name]
        self._dropped[run.name] = run.last_reply
        if len(self._dropped) > MAX_DROPPED:
            self._dropped.popitem(last=False)

    def _is_new_answer(self, run: RunStats, reply: SuggestionReply | Outcome) -> bool:
        translator = run.translator(reply)
        translator.active_at = max(translator.active_at, reply.time)
        if reply.id:  # The agent numbered the event, and starts again if its profile is deleted.
            return self._is_new((run.name, reply.profile, reply.translator, reply.id))
        return translator.is_new(reply.seq)

    def _is_new(self, identity: Hashable) -> bool:
        if (key := hash(identity)) in self._remembered:
            return False
        self._remembered[key] = None
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.popitem(last=False)
        return True
