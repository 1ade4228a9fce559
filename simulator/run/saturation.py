"""Whether the simulator itself keeps up. If it does not, its figures are its own."""

import asyncio
import time

TICK_SECONDS = 0.1
LATE_SECONDS = 0.1
LEAST_SECONDS = 3  # A shorter run says little.


class SaturationDetector:
    def __init__(self) -> None:
        self.seconds = self.late_seconds = self.busy_seconds = 0.0

    async def watch(self) -> None:
        while True:
            wall, processor = time.monotonic(), time.process_time()
            await asyncio.sleep(TICK_SECONDS)
            passed = time.monotonic() - wall
            self.seconds += passed
            self.busy_seconds += time.process_time() - processor
            if passed - TICK_SECONDS > LATE_SECONDS:
                self.late_seconds += passed - TICK_SECONDS

    def warning(self, embedded: bool) -> str | None:
        """Embedded agents run in this process, where a busy processor is no sign of anything."""
        if self.seconds < LEAST_SECONDS:
            return None
        late, busy = self.late_seconds / self.seconds, self.busy_seconds / self.seconds
        if late > 0.2:
            sign = f"its timers ran late for {late:.0%} of the run"
        elif busy > 0.9 and not embedded:
            sign = f"it used {busy:.0%} of a core"
        else:
            return None
        cure = "Move the agents out with --kafka" if embedded else "Split the run with --share"
        return f"The simulator is itself the bottleneck: {sign}. {cure}."
