"""What a client needs of the way to the agents, be it in-process channels or Kafka."""

from collections.abc import AsyncIterator
from typing import Protocol

from streams.events import Event, Notice, Reply


class Transport(Protocol):
    async def send(self, event: Event | Notice) -> None:
        """Queue an event for its profile's agent, or a notice for every reader of replies."""

    async def send_bytes(self, run: str, profile: str, payload: bytes) -> None:
        """Queue bytes that need not be a valid event."""

    def replies(self) -> AsyncIterator[Reply]:
        """Every reply since the transport was opened, of any run. Repeats are possible."""

    async def lag(self) -> int:
        """How many events wait for an agent."""
