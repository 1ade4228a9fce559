"""The swap file for profiles that do not fit in memory, and the metrics of the profile cache.

A profile that comes back from the swap file replays no step and repeats no search. The file is
only a cache: whatever it loses is recovered from the changelog.
"""

import ctypes
import logging
import os
from collections import Counter as Tally
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from threading import Lock
from typing import NamedTuple
from weakref import finalize

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram

from agents.state import recovery
from agents.state.changelog import ChangelogKey
from agents.state.profile_state import ProfileState, ReplayBacklog
from onlinemt import Model

log = logging.getLogger(__name__)

LIBC = ctypes.CDLL(None)
IS_GLIBC = hasattr(LIBC, "malloc_trim")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.
BLOCK_BYTES = 2**17


def reuse_freed_memory() -> None:
    """Have glibc keep freed buffers, for any thread, until `release_freed_memory`.

    Left to itself it maps each of a snapshot's buffers afresh, which doubles what a swap costs.
    """
    if IS_GLIBC:
        LIBC.mallopt(M_MMAP_THRESHOLD, 2**25)  # The most that it allows.
        LIBC.mallopt(M_TRIM_THRESHOLD, 2**26)
        LIBC.mallopt(M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Give the system the gaps in glibc's heap, so that the process is as large as its profiles."""
    if IS_GLIBC:
        LIBC.malloc_trim(0)


class SwappedState(NamedTuple):
    """The part of a swapped state that its snapshot lacks, and that stays in memory."""

    key: ChangelogKey
    backlog: ReplayBacklog
    blocks: list[int]  # Where each block of the snapshot starts in the file.
    nbytes: int


class SwapFile:
    """Holds the states that left memory while in use. Threads may share it.

    The file has no name, and ends with the process.
    """

    def __init__(self) -> None:
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        finalize(self, self._file.close)
        self._lock, self._end = Lock(), 0
        self._free: list[int] = []
        self._stale: set[int] = set()  # The free blocks that still hold text.

    def write(self, profile: bytes, state: ProfileState) -> SwappedState | None:
        data = memoryview(state.to_bytes())
        pieces = [data[start : start + BLOCK_BYTES] for start in range(0, len(data), BLOCK_BYTES)]
        key = state.changelog_key(profile, snapshot=True)
        swapped = SwappedState(key, state.backlog, [self._allocate() for _ in pieces], len(data))
        pieces[-1] = memoryview(bytes(pieces[-1]).ljust(BLOCK_BYTES, b"\0"))  # Over older text.
        with suppress(OSError):  # The disk may be full.
            written = map(partial(os.pwrite, self._file.fileno()), pieces, swapped.blocks)
            if all(count == BLOCK_BYTES for count in written):
                return swapped
        self.remove(swapped)
        return None

    def take(self, model: Model, swapped: SwappedState) -> ProfileState:
        data = np.empty(swapped.nbytes, np.uint8).data
        for number, block in enumerate(swapped.blocks):
            os.preadv(self._file.fileno(), [data[number * BLOCK_BYTES :][:BLOCK_BYTES]], block)
        self.remove(swapped)
        state = ProfileState(model)
        recovery.restore(state, swapped.key, data.toreadonly())
        state.backlog = swapped.backlog
        return state

    def remove(self, swapped: SwappedState) -> None:
        with self._lock:
            self._free += swapped.blocks
            self._stale.update(swapped.blocks)

    def scrub(self) -> None:
        """Overwrite all that the states which have left the file once held."""
        for block in list(self._stale):
            with self._lock, suppress(OSError):  # A block that cannot be written never was.
                if block in self._stale:
                    self._stale.remove(block)
                    os.pwrite(self._file.fileno(), bytes(BLOCK_BYTES), block)

    def _allocate(self) -> int:
        with self._lock:
            if not self._free:
                self._free.append(self._end)
                self._end += BLOCK_BYTES
            self._stale.discard(self._free[-1])
            return self._free.pop()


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
