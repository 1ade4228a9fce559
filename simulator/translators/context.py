"""What the translators of one process have in common."""

from array import array
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property

from simulator.scenario.schema import Scenario
from simulator.translators.client import AgentClient
from simulator.translators.clock import RunClock
from simulator.translators.load import Load
from simulator.translators.think_time import LONGEST_PAUSE


@dataclass(kw_only=True)
class RunContext:
    """The run's settings, client and schedule, and the figures that every translator adds to."""

    run: str
    scenario: Scenario
    client: AgentClient
    clock: RunClock
    load: Load
    counts: Counter[str]
    latencies: "array[float]"  # In milliseconds, from each request to its suggestion.
    notice: Callable[[str, str], Awaitable[None]]  # Marks the time axis with a kind and a label.
    wait_for_fault: Callable[[], Awaitable[None]]  # May pause while a fault of the cluster lasts.

    @cached_property
    def expires_after(self) -> float:
        """Idle seconds after which the cluster may drop a profile: longer than any pause."""
        slowness = 1 if self.scenario.speed == "max" else max(1, 1 / self.scenario.speed)
        return 2 * LONGEST_PAUSE * slowness + sum(stage.seconds for stage in self.scenario.stages)
