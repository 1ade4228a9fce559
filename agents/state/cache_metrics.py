"""How the profile cache of this process's agents is doing. Without agents there are no samples."""

import logging
from collections import Counter as Tally

from prometheus_client import CollectorRegistry, Counter, Histogram

log = logging.getLogger(__name__)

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
    registry.register(LOOKUPS)
    registry.register(LOAD_SECONDS)


class CacheStatistics:
    def __init__(self) -> None:
        self._recent: Tally[str] = Tally()

    def count(self, source: str, seconds: float) -> None:
        self._recent[source] += 1
        LOOKUPS.labels(source).inc()
        if source != MEMORY:
            LOAD_SECONDS.labels(source).observe(seconds)

    def warn_if_thrashing(self, max_bytes: int) -> None:
        """It judges by the events since the last call."""
        loads, events = self._recent[SWAP], self._recent.total()
        self._recent.clear()
        if loads >= max(THRASHING_LOADS, THRASHING_SHARE * events):
            log.warning(
                "The profile cache is thrashing: %d of the last %d events had to wait for a "
                "profile that did not fit in %d MB. Raise --memory, or add workers.",
                *(loads, events, max_bytes // 2**20),
            )
