"""How a client reaches the agents, through Kafka or in-process channels."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable
from typing import Protocol
from weakref import WeakSet

from onlinemt.text.languages import LanguagePair
from streams import codec
from streams.commands import Answer, Command, ListProfiles
from streams.events import MAX_EVENT_BYTES, Event, Notice, Reply


class Cluster(Protocol):
    """The faults that can be injected into a broker and workers that this process started."""

    @property
    def pids(self) -> list[int]:
        """The workers' process ids."""

    async def kill_worker(self) -> None:
        """Kill a worker with SIGKILL. Its supervisor starts another."""

    async def add_worker(self) -> None: ...

    async def restart_broker(self) -> None: ...


Inbox = asyncio.Queue[Reply | BaseException]


class Transport(ABC):
    """A client's way to the agents, which is the same on Kafka and embedded.

    Events are sent without waiting, and their replies come back on one stream. A command waits for
    its answer. `agents.runtime.transports.connect` opens a transport.
    """

    cluster: Cluster | None = None  # Only `--kafka local` has one.
    partitions = 1

    def __init__(self) -> None:
        self._unread: Inbox | None = Inbox()  # Kept for the first reader.
        self._inboxes = WeakSet([self._unread])
        self._asked: dict[str, asyncio.Future[Answer]] = {}
        self._failure: BaseException | None = None

    @property
    def is_reachable(self) -> bool:
        """Whether the broker answers, as far as the calls of `lag` and `workers` have shown."""
        return True

    @abstractmethod
    async def put(self, key: bytes, payload: bytes, partition: int | None = None) -> None:
        """Put a record on the events topic."""

    @abstractmethod
    async def announce(self, notice: Notice) -> None:
        """Send a notice to every reader of replies."""

    @abstractmethod
    async def lag(self) -> int | None:
        """Count the events that wait for an agent, or return None while the broker is away."""

    @abstractmethod
    async def workers(self) -> int | None:
        """Count the workers that are alive, or return None while the broker is away."""

    async def send(self, event: Event | Notice) -> None:
        """Queue an event for its profile's agent, or a notice for every reader of replies."""
        if isinstance(event, Notice):
            await self.announce(event)
        else:
            await self._send(event)

    async def send_bytes(self, run: str, profile: str, payload: bytes) -> None:
        """Queue bytes that need not be a valid event."""
        self.check()
        # One byte too many is enough to be rejected, and Kafka might not take the rest.
        await self.put(codec.profile_key(run, profile), payload[: MAX_EVENT_BYTES + 1])

    def replies(self) -> AsyncIterator[Reply]:
        """Yield all runs' replies from now on, with repeats. The first reader misses none."""
        inbox, self._unread = self._unread or Inbox(), None
        self._inboxes.add(inbox)
        return self._read(inbox)

    async def ask(self, command: Command, partition: int | None = None) -> Answer:
        """Send a command and wait for its answer. A refusal raises `InputError`."""
        awaited = self._asked[command.id] = asyncio.get_running_loop().create_future()
        try:
            await self._send(command, partition)
            answer: Answer = await awaited
        finally:
            self._asked.pop(command.id, None)
        if answer.error:
            raise codec.RefusedError(answer.cause, answer.error)
        return answer

    async def profiles(
        self, run: str, other_model: bool = False, pair: LanguagePair | None = None
    ) -> list[str]:
        """List a run's profiles, sorted. `ListProfiles` explains the two filters."""
        lists = (self._list(run, n, other_model, pair) for n in range(self.partitions))
        parts = await asyncio.gather(*lists)
        return sorted({name for part in parts for name in part})

    def dispatch(self, messages: Iterable[Reply | Answer]) -> None:
        inboxes = list(self._inboxes)
        for message in messages:
            if not isinstance(message, Answer):
                for inbox in inboxes:
                    inbox.put_nowait(message)
            elif (awaited := self._asked.get(message.id)) and not awaited.done():
                awaited.set_result(message)

    def fail(self, error: BaseException) -> None:
        """Raise `error` in whoever waits on this transport, now or later."""
        self._failure = self._failure or error
        for inbox in self._inboxes:
            inbox.put_nowait(error)
        for awaited in self._asked.values():
            if not awaited.done():
                awaited.set_exception(error)

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def backlog(self) -> int:
        """Count the replies that the quickest reader has yet to take."""
        return 0 if self._unread else min((box.qsize() for box in self._inboxes), default=0)

    async def _send(self, event: Event | Command, partition: int | None = None) -> None:
        self.check()
        payload = codec.encode(event)
        if isinstance(event, Command) or len(payload) > MAX_EVENT_BYTES:
            codec.decode_event(payload)  # Its rejection could not tell the sender whose it is.
        await self.put(codec.key_of(event), payload, partition)

    async def _read(self, inbox: Inbox) -> AsyncIterator[Reply]:
        self.check()
        while not isinstance(reply := await inbox.get(), BaseException):
            yield reply
        raise reply

    async def _list(
        self, run: str, partition: int, other_model: bool, pair: LanguagePair | None
    ) -> list[str]:
        names: list[str] = []
        start: int | None = 0
        while start is not None:
            query = ListProfiles(run=run, start=start, other_model=other_model, pair=pair)
            answer = await self.ask(query, partition)
            names += answer.profiles
            start = answer.next
        return names
