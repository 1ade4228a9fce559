"""The profiles that the table keeps in memory, in the order of their last use."""

from collections import OrderedDict
from collections.abc import Container
from time import monotonic
from typing import NamedTuple

import faust
from faust.stores import memory

from agents.state.profile_state import ProfileState

MEMORY_MB = 2048  # About 200 profiles of 1,000 segments.
IDLE_SECONDS = 600  # 95% of post-edits take under 250 s (Scarton et al., IWSLT 2019).


class LastUse(NamedTuple):
    time: float
    nbytes: int


class ProfileCache(memory.Store):
    def __init__(self, table: faust.Table, max_bytes: int) -> None:
        super().__init__("memory://", table.app, table)
        self.max_bytes, self.nbytes = max_bytes, 0
        self._uses: OrderedDict[bytes, LastUse] = OrderedDict()  # The longest idle first.

    def __setitem__(self, key: bytes, state: ProfileState) -> None:
        del self[key]
        self.data[key], self._uses[key] = state, LastUse(monotonic(), state.nbytes)
        self.nbytes += self._uses[key].nbytes

    def __delitem__(self, key: bytes) -> None:
        if use := self._uses.pop(key, None):
            self.nbytes -= use.nbytes
            del self.data[key]

    def idle_seconds(self, key: bytes) -> float:
        return monotonic() - self._uses[key].time

    def next_to_evict(self, in_use: Container[bytes]) -> bytes | None:
        """The longest idle, while they do not all fit."""
        # Evicting a profile would start its migration afresh, perhaps for ever.
        free = (key for key in self._uses if key not in in_use and not self.data[key].rebuilt)
        return next(free, None) if self.nbytes > self.max_bytes else None

    def evict_idle(self, in_use: Container[bytes] = ()) -> None:
        for key in list(self._uses):
            if key not in in_use and self.idle_seconds(key) > IDLE_SECONDS:
                del self[key]
