"""Adds up the agents' replies by run, honours erasures, and tells whether each run is under way."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterable, Callable, Hashable
from dataclasses import dataclass
from enum import StrEnum
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from agents.monitor.run_stats import ACTIVE_SECONDS, RunStats, TranslatorStats
from agents.monitor.totals import Histogram
from agents.state.profile_state import keep_newest
from streams.events import (
    SOME_ENTRIES,
    Addressed,
    Notice,
    Outcome,
    Rejection,
    Reply,
    SuggestionReply,
)

MAX_ERASURES = 100_000  # Our choice, which bounds the monitor's memory.


class Erasures:
    """Remembers whose text was forgotten or deleted, and when.

    A monitor that has just started may read an erasure before the outcomes that it applies to.
    """

    def __init__(self) -> None:
        self._times: dict[int, float] = {}  # By hashes, so that no name is kept.

    def add(self, notice: Notice) -> None:
        profile = notice.run, notice.profile
        person = *profile, notice.translator
        erased = [profile, (*person, "text"), (*person, "name")]
        for key in map(hash, erased[:-1] if notice.label == SOME_ENTRIES else erased):
            self._times[key] = max(notice.time, self._times.pop(key, -inf))
        keep_newest(self._times, MAX_ERASURES)

    def is_erased(self, reply: Addressed | Rejection, translator: str, what: str = "text") -> bool:
        """Return whether the translator's text or name left the profile after the reply."""
        return any(self._is_after(reply, name, what) for name in (None, translator))

    def redact(self, outcome: Outcome) -> Outcome | None:
        """Return what later erasures in its profile leave of an outcome, if anything."""
        if not self._is_after(outcome):
            return outcome
        if self.is_erased(outcome, outcome.translator):
            return None
        origins = [each for each in outcome.origins if not self.is_erased(outcome, each.translator)]
        return replace(outcome.withdrawn(), origins=tuple(origins))

    def _is_after(self, reply: Addressed | Rejection, *whose: str | None) -> bool:
        return reply.time <= self._times.get(hash((reply.run, reply.profile, *whose)), -inf)


# Our choices. A heartbeat is due every second, and a broker counts as away after 10 s.
STALLED_SECONDS = 10
INTERRUPTED_SECONDS = 30
CLOCK_SKEW_SECONDS = 30  # By how much a sender's clock may be behind the monitor's.


class Status(StrEnum):
    """Whether a run is under way. docs/metrics.md says when each status holds."""

    LIVE = "live"
    IDLE = "idle"
    STALLED = "stalled"
    UNREACHABLE = "unreachable"
    INTERRUPTED = "interrupted"
    FINISHED = "finished"


class Diagnosis(NamedTuple):
    """A run's status, and its explanation."""

    status: Status
    reason: str = ""  # A sentence, where something is wrong.

    @property
    def has_ended(self) -> bool:
        return self.status in (Status.FINISHED, Status.INTERRUPTED)


@dataclass
class ClusterHealth:
    """What the probes of the cluster have shown."""

    is_reachable: bool = True
    waiting_since: float = inf  # Since when there has been lag, which has not fallen.
    answered_at: float = -inf  # When the monitor last read a worker's reply.


def diagnose(run: RunStats, cluster: ClusterHealth, now: float) -> Diagnosis:
    """Work out a run's status. Only a simulator sends heartbeats and an end; `serve` does not."""
    if run.finished and run.is_cut_short:
        return Diagnosis(Status.INTERRUPTED, "The run was stopped before its end.")
    if run.finished:
        return Diagnosis(Status.FINISHED)
    if not cluster.is_reachable:
        return Diagnosis(Status.UNREACHABLE, "Kafka does not answer, so these figures may be old.")
    # The first term needs no common clock. The second serves a monitor that has just started.
    silence = max(now - run.last_read_at, now - run.last_reply - CLOCK_SKEW_SECONDS)
    if run.heartbeat:
        return by_heartbeat(silence, unanswered=run.heartbeat.seconds)
    if run.notices["run-start"] and silence > ACTIVE_SECONDS:
        return Diagnosis(Status.STALLED, "The run has fallen silent without an end.")
    if now - max(cluster.waiting_since, cluster.answered_at) > STALLED_SECONDS:
        return Diagnosis(Status.STALLED, "Events are waiting, and no worker answers.")
    return Diagnosis(Status.IDLE if silence > ACTIVE_SECONDS else Status.LIVE)


def by_heartbeat(silence: float, unanswered: float) -> Diagnosis:
    if silence > INTERRUPTED_SECONDS:
        return Diagnosis(Status.INTERRUPTED, "The simulator fell silent without ending its run.")
    if silence > STALLED_SECONDS:
        return Diagnosis(Status.STALLED, "The simulator's heartbeats have stopped.")
    if unanswered > STALLED_SECONDS:
        return Diagnosis(Status.STALLED, "Translators are waiting, and no worker answers.")
    return Diagnosis(Status.LIVE)


# Limits of our choice, which bound the monitor's memory and its number of series.
MAX_RUNS = 20
MAX_SEGMENT_BYTES = 128 * 2**20  # The text of all runs' segments.
KEEP_FINISHED_SECONDS = 3600
KEEP_SILENT_SECONDS = 7 * 24 * 3600  # As long as Kafka retains a topic by default.
MAX_REMEMBERED = 100_000  # Hashes of the replies that have no sequence number to deduplicate by.
MAX_DROPPED = 10_000  # Names of dropped runs, whose old replies are ignored.
BATCH = 200  # Replies counted before other tasks get the event loop.
RUN_NOTICES = ("run-start", "run-end", "stage", "fault", "event-fault", "heartbeat", "duplicate")
RECENT_SECONDS = 5  # A run with a reply as recent as this is not being read from history.


class Aggregator:
    """Adds up the agents' replies, for the metrics and the live page.

    It keeps a `RunStats` for each recent run. Kafka may deliver a reply twice, and replies on
    different topics in any order, so neither changes the totals.

    >>> aggregator = Aggregator()
    >>> start = Notice(run="monday", time=0.0, kind="run-start")
    >>> aggregator.observe(start), aggregator.observe(start)
    (True, False)
    >>> aggregator.runs["monday"].notices["run-start"]
    1
    """

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.runs: dict[str, RunStats] = {}
        self.recoveries = Histogram()
        self.cluster = ClusterHealth()
        self.lag: int | None = None
        self.workers: int | None = None
        self._remembered: OrderedDict[int, None] = OrderedDict()
        self._erasures = Erasures()
        self._dropped: OrderedDict[str, float] = OrderedDict()  # With their last reply's time.

    def observe(self, reply: Reply) -> bool:
        """Count a reply. Return False if it is a repeat, or of no concern to the monitor."""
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
        else:  # A heartbeat does no harm twice, and is too frequent to remember.
            fresh = (isinstance(reply, Notice) and reply.kind == "heartbeat") or self._is_new(reply)
        if fresh:
            self._add(run, reply)
        else:
            run.repeats += 1
        return fresh

    async def follow(self, replies: AsyncIterable[Reply]) -> None:
        """Count every reply of a stream, until it ends."""
        count = 0
        async for reply in replies:
            self.observe(reply)
            if (count := count + 1) % BATCH == 0:
                await asyncio.sleep(0)  # A long history must not keep scrapes waiting.

    def record_lag(self, lag: int | None) -> None:
        """Note the cluster's lag, which is None while the broker is away.

        The lag also goes into the timeline of each busy run that has no heartbeats to report it.
        """
        self.cluster.is_reachable, now = lag is not None, self.clock()
        if not lag or not self.lag or lag < self.lag:
            self.cluster.waiting_since = now if lag else inf
        self.lag = lag
        for run in self.runs.values():
            is_busy = not run.finished and now - run.last_reply < RECENT_SECONDS
            if lag is not None and is_busy and not run.heartbeat:
                run.timeline.at(run.timeline.end).record_lag(lag)

    def diagnose(self, run: RunStats) -> Diagnosis:
        return diagnose(run, self.cluster, self.clock())

    def active_translators(self, run: RunStats) -> int:
        return 0 if self.diagnose(run).has_ended else run.active_translators(self.clock())

    def expire(self) -> None:
        """Drop the runs that ended, or fell silent, long enough ago."""
        for run in list(self.runs.values()):
            keep = KEEP_FINISHED_SECONDS if run.finished else KEEP_SILENT_SECONDS
            if self.clock() - run.last_read_at > keep:
                self._drop(run)

    def _add(self, run: RunStats, reply: Reply) -> None:
        run.last_reply = max(run.last_reply, reply.time)
        run.timeline.extend_to(reply.time)
        if isinstance(reply, Notice):
            run.add_notice(reply)
            return
        self.cluster.answered_at = self.clock()
        if isinstance(reply, SuggestionReply):
            run.add_suggestion(reply)
        elif isinstance(reply, Rejection):
            run.add_rejection(reply, is_erased=self._erasures.is_erased(reply, reply.translator))
        else:
            run.add_outcome(reply, self._translator(run, reply))
            self._limit_text()

    def _limit_text(self) -> None:
        """Drop old segments from the run with the most, so that a load test empties no other."""
        stores = [run.segments for run in self.runs.values()]
        while sum(store.nbytes for store in stores) > MAX_SEGMENT_BYTES:
            max(stores, key=lambda store: store.nbytes).drop_oldest()

    def _erase(self, notice: Notice) -> None:
        self._erasures.add(notice)
        if run := self.runs.get(notice.run):
            run.erase(notice)
            if run.last_error and self._erasures.is_erased(
                run.last_error, run.last_error.translator
            ):
                run.last_error = None  # A system's reason may quote the segment.

    def _run_of(self, reply: Reply) -> RunStats:
        if reply.run not in self.runs:
            if len(self.runs) == MAX_RUNS:
                self._drop(
                    min(self.runs.values(), key=lambda r: (self._is_running(r), r.last_reply))
                )
            self.runs[reply.run] = RunStats(reply.run, reply.time, self._erasures.redact)
        run = self.runs[reply.run]
        run.last_read_at = self.clock()
        return run

    def _is_running(self, run: RunStats) -> bool:
        """Return whether a run is going on. Unlike `diagnose`, count one read from history."""
        is_dead = run.heartbeat and self.clock() - run.last_read_at > INTERRUPTED_SECONDS
        return not (run.finished or is_dead)

    def _drop(self, run: RunStats) -> None:
        del self.runs[run.name]
        self._dropped[run.name] = run.last_reply
        if len(self._dropped) > MAX_DROPPED:
            self._dropped.popitem(last=False)

    def _translator(self, run: RunStats, reply: SuggestionReply | Outcome) -> TranslatorStats:
        """Return the figures of the reply's translator. Those of a forgotten one are not kept."""
        if self._erasures.is_erased(reply, reply.translator, "name"):
            return TranslatorStats("", "")
        return run.translator(reply)

    def _is_new_answer(self, run: RunStats, reply: SuggestionReply | Outcome) -> bool:
        translator = self._translator(run, reply)
        translator.active_at = max(translator.active_at, reply.time)
        if reply.id:  # The agent numbered the event, and starts again if its profile is deleted.
            return self._is_new((run.name, reply.profile, reply.translator, reply.id))
        return run.is_new(reply)

    def _is_new(self, identity: Hashable) -> bool:
        if (key := hash(identity)) in self._remembered:
            return False
        self._remembered[key] = None
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.popitem(last=False)
        return True
