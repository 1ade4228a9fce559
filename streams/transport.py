"""What a client needs to reach the agents, through in-process channels or Kafka."""

from collections.abc import AsyncIterator
from typing import Protocol

from onlinemt.text.languages import LanguagePair
from streams.commands import Answer, Command
from streams.events import Event, Notice, Reply


class Cluster(Protocol):
    """The faults that can be injected into a broker and workers that this process started."""

    @property
    def address(self) -> str:
        """The broker's HOST:PORT."""

    @property
    def pids(self) -> list[int]:
        """The workers' process ids."""

    async def kill_worker(self) -> None:
        """Kill a worker with SIGKILL. Its supervisor starts another."""

    async def add_worker(self) -> None: ...

    async def restart_broker(self) -> None: ...


class Transport(Protocol):
    @property
    def cluster(self) -> Cluster | None:
        """Present on `--kafka local` only."""

    async def send(self, event: Event | Notice) -> None:
        """Queue an event for its profile's agent, or a notice for every reader of replies."""

    async def send_bytes(self, run: str, profile: str, payload: bytes) -> None:
        """Queue bytes that need not be a valid event."""

    def replies(self) -> AsyncIterator[Reply]:
        """Every reply since the transport was opened, of any run. Repeats are possible.

        A second reader gets the replies from its call on.
        """

    async def ask(self, command: Command) -> Answer:
        """Send a command and wait for its answer. A refusal raises `InputError`."""

    async def profiles(
        self, run: str, other_model: bool = False, pair: LanguagePair | None = None
    ) -> list[str]:
        """The names of a run's profiles, sorted: all, or those learned on another model.

        With `pair`, only those that get its model.
        """

    async def lag(self) -> int | None:
        """How many events wait for an agent. None while the broker does not answer."""

    async def workers(self) -> int | None:
        """How many workers are alive. None while the broker does not answer."""
