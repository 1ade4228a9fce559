"""Calls to the agents: each waits for its reply, and the number that may wait is limited."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, NamedTuple, TypeVar

from onlinemt.errors import CatstreamError
from onlinemt.text.languages import LanguagePair
from streams.codec import RefusedError
from streams.commands import Answer, Command
from streams.events import Outcome, PostEdit, Rejection, Reply, Request, SuggestionReply
from streams.transport import Transport

RETRY_SECONDS = 2  # What `Retry-After` says. A worker answers dozens of calls meanwhile.

T = TypeVar("T")


class Capacity(NamedTuple):
    calls: int = 256
    calls_per_profile: int = 32
    timeout: float = 30  # Seconds until the caller is told to try again.
    lost_after: float = 600  # Seconds until an unanswered call no longer counts as waiting.


class UnavailableError(CatstreamError):
    """The agents cannot answer now."""


class BusyProfileError(UnavailableError):
    """Too many calls wait for one profile."""


class RpcClient:
    def __init__(
        self, transport: Transport, capacity: Capacity, is_reachable: Callable[[], bool]
    ) -> None:
        self._transport, self._capacity, self._is_reachable = transport, capacity, is_reachable
        self._calls: set[asyncio.Task[Any]] = set()
        self._calls_of: Counter[str] = Counter()
        self._awaited: dict[str, asyncio.Future[SuggestionReply | Outcome | Rejection]] = {}

    async def send(self, event: Request | PostEdit) -> SuggestionReply | Outcome:
        reply = await self._call(event.profile, partial(self._exchange, event))
        if isinstance(reply, Rejection):
            raise RefusedError(reply.cause, reply.reason)
        return reply

    async def ask(self, command: Command) -> Answer:
        return await self._call(command.profile, partial(self._transport.ask, command))

    async def profiles(self, run: str, pair: LanguagePair) -> list[str]:
        return await self._call("", partial(self._transport.profiles, run, pair=pair))

    def resolve(self, reply: Reply) -> None:
        if isinstance(reply, SuggestionReply | Outcome | Rejection):
            awaited = self._awaited.get(reply.id)
            if awaited and not awaited.done():
                awaited.set_result(reply)

    def close(self) -> None:
        for call in self._calls:
            call.cancel()

    async def _exchange(self, event: Request | PostEdit) -> SuggestionReply | Outcome | Rejection:
        awaited = self._awaited[event.id] = asyncio.get_running_loop().create_future()
        try:
            await self._transport.send(event)
            return await awaited
        finally:
            del self._awaited[event.id]

    async def _call(self, profile: str, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """A call still counts after its caller has left, since its event is still queued."""
        capacity = self._capacity
        if not self._is_reachable():
            raise UnavailableError("Kafka does not answer.")
        if self._calls_of[profile] >= capacity.calls_per_profile:
            raise BusyProfileError(f"{capacity.calls_per_profile} calls wait for this profile.")
        if len(self._calls) >= capacity.calls:
            raise UnavailableError(f"{capacity.calls} calls wait for the agents.")
        call = asyncio.create_task(start())
        expiry = asyncio.get_running_loop().call_later(capacity.lost_after, call.cancel)
        self._calls.add(call)
        self._calls_of[profile] += 1
        call.add_done_callback(partial(self._release, profile, expiry))
        await asyncio.wait([call], timeout=capacity.timeout)
        if call.cancelled() or not call.done():
            raise UnavailableError(f"No worker answered within {capacity.timeout:g} s.")
        return call.result()

    def _release(self, profile: str, expiry: asyncio.TimerHandle, call: asyncio.Task[Any]) -> None:
        expiry.cancel()
        self._calls.remove(call)
        self._calls_of -= Counter([profile])
        if not call.cancelled():
            call.exception()  # Its caller may have left, and asyncio would log it as forgotten.
