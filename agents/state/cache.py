"""The swap file for profiles that do not fit in memory, and the metrics of the profile cache.

A profile that comes back from the swap file replays no step and repeats no search. The file is
only a cache: whatever it loses is recovered from the changelog.
"""

import logging
import sqlite3
from collections import Counter as Tally
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram

from agents.state import recovery
from agents.state.changelog import ChangelogKey
from agents.state.profile_state import ProfileState, ReplayBacklog
from onlinemt import Model

log = logging.getLogger(__name__)

SCHEMA = """
PRAGMA page_size = 65536;
PRAGMA journal_mode = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE snapshots (profile BLOB PRIMARY KEY, value BLOB);
"""


class SwappedState(NamedTuple):
    """The part of a swapped state that its snapshot lacks, and that stays in memory."""

    key: ChangelogKey
    backlog: ReplayBacklog


class SwapFile:
    """Holds the states that left memory while in use. Threads may share it.

    The file has no name, and ends with the process.
    """

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._db.executescript(SCHEMA)
        self._lock = Lock()

    def write(self, profile: bytes, state: ProfileState) -> SwappedState | None:
        row = profile, state.to_bytes()
        with suppress(sqlite3.Error, OverflowError), self._lock:  # The disk may be full.
            self._db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", row)
            return SwappedState(state.changelog_key(profile, snapshot=True), state.backlog)
        return None

    def take(self, model: Model, swapped: SwappedState) -> ProfileState | None:
        if not (data := self.remove(swapped.key.profile)):
            return None
        state = ProfileState(model)
        recovery.restore(state, swapped.key, data)
        state.backlog = swapped.backlog
        return state

    def remove(self, profile: bytes) -> bytes | None:
        with suppress(sqlite3.Error), self._lock:
            rows = self._db.execute("SELECT value FROM snapshots WHERE profile = ?", [profile])
            found = rows.fetchall()
            self._db.execute("DELETE FROM snapshots WHERE profile = ?", [profile])
            return found[0][0] if found else None
        return None


MEMORY, SWAP, CHANGELOG = "memory", "swap", "changelog"  # Where a profile was found.
LOOKUPS = Counter(
    "catstream_profile_cache_lookups",
    "Events, by where their profile was. Any source but memory is a cache miss.",
    ["source"],
    registry=None,
)
LOAD_SECONDS = Histogram(
    "catstream_profile_load_seconds",
    "How long a cache miss took, its wait for a thread included.",
    ["source"],
    registry=None,
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
)

# A translator's post-edit and next request come together, so at worst half of all events miss.
THRASHING_SHARE, THRASHING_LOADS = 0.1, 10


def register(registry: CollectorRegistry) -> None:
    """Add the cache's metrics to a registry. They have samples only where agents run."""
    registry.register(LOOKUPS)
    registry.register(LOAD_SECONDS)


class CacheStatistics:
    """Counts where each event's profile was found."""

    def __init__(self) -> None:
        self._recent: Tally[str] = Tally()

    def count(self, source: str, seconds: float) -> None:
        self._recent[source] += 1
        LOOKUPS.labels(source).inc()
        if source != MEMORY:
            LOAD_SECONDS.labels(source).observe(seconds)

    def warn_if_thrashing(self, max_bytes: int) -> None:
        """Log a warning if many events since the last call had to wait for the swap file."""
        loads, events = self._recent[SWAP], self._recent.total()
        self._recent.clear()
        if loads >= max(THRASHING_LOADS, THRASHING_SHARE * events):
            log.warning(
                "The profile cache is thrashing: %d of the last %d events had to wait for a "
                "profile that did not fit in %d MB. Raise --memory, or add workers.",
                *(loads, events, max_bytes // 2**20),
            )
