"""What the translators of one process have in common."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from simulator.results.latencies import Latencies
from simulator.scenario.schema import Scenario
from simulator.translators.client import AgentClient
from simulator.translators.clock import RunClock
from simulator.translators.load import Load


@dataclass(kw_only=True)
class RunContext:
    """The run's settings, client and schedule, and the figures that every translator adds to."""

    run: str
    scenario: Scenario
    client: AgentClient
    clock: RunClock
    load: Load
    expires_after: float  # Idle seconds after which the cluster may drop a profile.
    counts: Counter[str]
    latencies: Latencies
    notice: Callable[[str, str], Awaitable[object]]  # Marks the time axis with a kind and a label.
    wait_for_fault: Callable[[], Awaitable[None]]  # May pause while a fault of the cluster lasts.
