"""The time axis of a run."""

import asyncio
import time
from math import inf


class RunClock:
    """Counts seconds from `start`, up to the time limit `end`."""

    def __init__(self, seconds: float = inf) -> None:
        self.end = seconds
        self.start()

    def start(self) -> None:
        self.epoch = time.time()  # Places the agents' timestamps on this axis.
        self._zero = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._zero

    async def wait_until(self, moment: float) -> bool:
        """Wait for `moment`. False if the run's time is up first."""
        now = self.now()
        if now < moment < inf:
            await asyncio.sleep(min(moment, self.end) - now)
        return max(moment, now) < self.end
