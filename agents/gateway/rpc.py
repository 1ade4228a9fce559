"""Calls the agents: waits for replies, limits the load, and finds the run of a language pair."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import msgspec

from onlinemt.errors import CatstreamError
from onlinemt.text.languages import LanguagePair, closest_pair, fits
from streams import commands
from streams.codec import RefusedError
from streams.commands import Answer, Command
from streams.events import Outcome, PostEdit, Rejection, Reply, Request, SuggestionReply
from streams.topics import RUN, run_of_pair
from streams.transport import Transport

T = TypeVar("T")

RETRY_SECONDS = 2  # What `Retry-After` says. A worker answers dozens of calls meanwhile.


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


PROFILES_REMEMBERED = 100_000
# These also reach a profile whose languages no model has, so that it can be saved and erased.
NEEDS_NO_MODEL = (
    commands.Inspect
    | commands.Export
    | commands.ListTerms
    | commands.Forget
    | commands.Delete
    | commands.Migrate
)

Call = TypeVar("Call", bound=Request | PostEdit | Command)


class Found(NamedTuple):
    """What a run holds under a name."""

    exists: bool
    pair: LanguagePair  # Of the model that the agents give it.
    is_stranded: bool = False  # Its own languages are others.


@dataclass(frozen=True)
class PairClient:
    """An `RpcClient` for one pair. Those of all pairs share what they have found out."""

    rpc: RpcClient
    chosen: LanguagePair | None = None  # Or else the default.
    _pairs: list[LanguagePair] = field(default_factory=list)
    _runs: dict[tuple[str, LanguagePair], str] = field(default_factory=dict)

    async def send(self, event: Request | PostEdit) -> SuggestionReply | Outcome:
        return await self.rpc.send(await self._addressed(event))

    async def ask(self, command: Command) -> Answer:
        return await self.rpc.ask(await self._addressed(command))

    async def profiles(self) -> list[str]:
        pair = await self.pair()
        names = [await self.rpc.profiles(run, pair) for run in (RUN, run_of_pair(pair))]
        return sorted({*names[0], *names[1]})

    async def pairs(self) -> list[LanguagePair]:
        """Asks the agents, whose workers may have been restarted with other models."""
        await self._look(RUN, "")
        return list(self._pairs)

    async def pair(self) -> LanguagePair:
        return self.chosen or (self._pairs or await self.pairs())[0]

    async def for_pair(self, source: str, target: str) -> "PairClient":
        is_known = any(fits(LanguagePair(source, target), pair) for pair in self._pairs)
        offered = self._pairs if is_known else await self.pairs()
        return replace(self, chosen=closest_pair(offered, source, target))

    async def _addressed(self, call: Call) -> Call:
        run = self._runs.get((call.profile, await self.pair())) if self._pairs else None
        if run is None:
            run, is_settled = await self._locate(call.profile, isinstance(call, NEEDS_NO_MODEL))
            if is_settled:
                if len(self._runs) >= PROFILES_REMEMBERED:
                    self._runs.clear()
                self._runs[call.profile, await self.pair()] = run
        return msgspec.structs.replace(call, run=run)

    async def _locate(self, profile: str, takes_stranded: bool) -> tuple[str, bool]:
        """The profile's run, and whether it is there already. Deleting it leaves it its place."""
        plain = await self._look(RUN, profile)
        pair = await self.pair()
        is_ours = plain.pair == pair
        if is_ours and plain.exists and not plain.is_stranded:
            return RUN, True
        if (await self._look(run_of_pair(pair), profile)).exists:
            return run_of_pair(pair), True
        is_usable = is_ours and (takes_stranded or not plain.is_stranded)
        return RUN if is_usable else run_of_pair(pair), False

    async def _look(self, run: str, profile: str) -> Found:
        try:
            answer = await self.rpc.ask(commands.Inspect(run=run, profile=profile))
        except RefusedError:  # One that cannot be read is still listed, and can be deleted.
            for offered in await self.pairs() if profile else ():
                if profile in await self.rpc.profiles(run, offered):
                    return Found(True, offered)
            raise
        self._pairs[:], pair = answer.model_pairs, cast(LanguagePair, answer.model_pair)
        return Found(answer.exists, pair, not fits(LanguagePair(*answer.languages), pair))
