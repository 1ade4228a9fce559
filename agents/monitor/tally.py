"""Counts every reply once, under its run."""

import time
from collections import OrderedDict
from collections.abc import Callable

from agents.monitor.latency import Histogram
from agents.monitor.run import ACTIVE_SECONDS, Run
from streams.events import Notice, Outcome, Rejection, Reply, Suggestion

MAX_RUNS = 20
KEEP_FINISHED_SECONDS = 3600
KEEP_SILENT_SECONDS = 7 * 24 * 3600
MAX_REMEMBERED = 100_000  # Notices and rejections, which have no sequence number to go by.


class Tally:
    """The totals of recent runs. Neither repeats nor the order of replies change them."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.runs: dict[str, Run] = {}
        self.recoveries = Histogram()
        self.lag: int | None = None
        self.workers: int | None = None
        self._remembered: OrderedDict[int, None] = OrderedDict()

    def observe(self, reply: Reply) -> bool:
        """Count a reply. False means that it had been counted before."""
        if isinstance(reply, Notice) and reply.kind == "recovery":
            if fresh := self._first_sight(reply):
                self.recoveries.add(reply.seconds)
            return fresh
        run = self._run_of(reply)
        if isinstance(reply, Suggestion | Outcome):
            translator = run.translator(reply)
            translator.active_at = max(translator.active_at, reply.time)
            fresh = translator.first_sight(reply.seq)
        else:
            fresh = self._first_sight(reply)
        if not fresh:
            run.repeats += 1
        elif isinstance(reply, Outcome):
            run.add_outcome(reply)
        elif isinstance(reply, Rejection):
            run.add_rejection(reply)
        elif isinstance(reply, Notice):
            run.add_notice(reply)
        return fresh

    def note_lag(self, lag: int | None) -> None:
        """Lag belongs to the cluster, so it goes into the history of every run under way."""
        self.lag, now = lag, self.clock()
        for run in self.runs.values():
            if lag is not None and not run.finished and now - run.last_reply < ACTIVE_SECONDS:
                run.timeline.at(now).note_lag(lag)

    def expire(self) -> None:
        for run in list(self.runs.values()):
            keep = KEEP_FINISHED_SECONDS if run.finished else KEEP_SILENT_SECONDS
            if self.clock() - run.heard_at > keep:
                del self.runs[run.name]

    def _run_of(self, reply: Reply) -> Run:
        run = self.runs.get(reply.run)
        if run is None:
            run = self.runs[reply.run] = Run(reply.run, reply.time)
            if len(self.runs) > MAX_RUNS:
                del self.runs[min(self.runs.values(), key=lambda each: each.last_reply).name]
        run.heard_at = self.clock()
        run.last_reply = max(run.last_reply, reply.time)
        run.timeline.reach(reply.time)
        return run

    def _first_sight(self, reply: Notice | Rejection) -> bool:
        if (key := hash(reply)) in self._remembered:
            return False
        self._remembered[key] = None
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.popitem(last=False)
        return True
