"""The profiles that the table keeps in memory: the most recently used, up to a size."""

from collections import OrderedDict
from collections.abc import Callable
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
        while self.nbytes > self.max_bytes:
            # Evicting a profile would start its migration afresh, perhaps for ever.
            others = (k for k in self._uses if k != key and self.data[k].rebuilt is None)
            if (oldest := next(others, None)) is None:
                break
            del self[oldest]

    def __delitem__(self, key: bytes) -> None:
        if use := self._uses.pop(key, None):
            self.nbytes -= use.nbytes
            del self.data[key]

    def evict(self, is_stale: Callable[[bytes], bool]) -> None:
        for key in list(filter(is_stale, self._uses)):
            del self[key]

    def evict_idle(self) -> None:
        self.evict(lambda key: monotonic() - self._uses[key].time > IDLE_SECONDS)
