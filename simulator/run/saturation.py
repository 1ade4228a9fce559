"""Detects a simulator that cannot keep up, whose latencies then measure itself."""

import asyncio
import time

TICK_SECONDS = 0.1
# The rest are our choices, loose enough that a garbage collection raises no warning.
LATE_SECONDS = 0.1  # A timer that fires later than this counts as late.
MAX_LATE_SHARE = 0.2  # Of the run's time.
MAX_CPU_SHARE = 0.9  # Of one core.
LEAST_SECONDS = 3  # A shorter run says little.


class SaturationDetector:
    """Measures how late the event loop's timers fire, and this process's CPU time."""

    def __init__(self) -> None:
        self.seconds = self.late_seconds = self.cpu_seconds = 0.0

    async def watch(self) -> None:
        while True:
            wall, cpu = time.monotonic(), time.process_time()
            await asyncio.sleep(TICK_SECONDS)
            passed = time.monotonic() - wall
            self.seconds += passed
            self.cpu_seconds += time.process_time() - cpu
            if passed - TICK_SECONDS > LATE_SECONDS:
                self.late_seconds += passed - TICK_SECONDS

    def warning(self, embedded: bool) -> str | None:
        """A warning for the summary if the simulator was saturated.

        Embedded agents run in this process, so high CPU use then says nothing of the simulator.
        """
        if self.seconds < LEAST_SECONDS:
            return None
        late, busy = self.late_seconds / self.seconds, self.cpu_seconds / self.seconds
        if late > MAX_LATE_SHARE:
            sign = f"its timers ran late for {late:.0%} of the run"
        elif busy > MAX_CPU_SHARE and not embedded:
            sign = f"it used {busy:.0%} of a core"
        else:
            return None
        remedy = "Move the agents out with --kafka" if embedded else "Split the run with --share"
        return f"The simulator is itself the bottleneck: {sign}. {remedy}."
