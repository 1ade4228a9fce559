"""Seconds since the run began."""

import asyncio
import time
from math import inf


class RunClock:
    def __init__(self, seconds: float = inf) -> None:
        self.end = seconds
        self.start()

    def start(self) -> None:
        self.epoch = time.time()
        self._zero = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._zero

    async def reach(self, moment: float) -> bool:
        """Wait for `moment`. False if the run's time is up first."""
        now = self.now()
        if now < moment < inf:
            await asyncio.sleep(min(moment, self.end) - now)
        return max(moment, now) < self.end
