"""Whether a run is under way, and if not, why."""

from dataclasses import dataclass
from enum import StrEnum
from math import inf
from typing import NamedTuple

from agents.monitor.run_stats import ACTIVE_SECONDS, RunStats

# Our choices. A heartbeat is due every second, and a broker counts as away after 10 s.
STALLED_SECONDS = 10
INTERRUPTED_SECONDS = 30
CLOCK_SKEW_SECONDS = 30  # By how much a sender's clock may be behind the monitor's.


class Status(StrEnum):
    LIVE = "live"
    IDLE = "idle"
    STALLED = "stalled"
    UNREACHABLE = "unreachable"
    INTERRUPTED = "interrupted"
    FINISHED = "finished"


class Diagnosis(NamedTuple):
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
    """A simulator says when its run ends, and sends heartbeats until then. `serve` does neither."""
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
