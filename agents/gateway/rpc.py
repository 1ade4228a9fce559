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
    """How many calls may wait for the agents, and for how long."""

    calls: int = 256
    calls_per_profile: int = 32
    timeout: float = 30  # Seconds until the caller is told to try again.
    lost_after: float = 600  # Seconds until an unanswered call no longer counts as waiting.


class UnavailableError(CatstreamError):
    """The agents cannot answer now."""


class BusyProfileError(UnavailableError):
    """Too many calls wait for one profile."""


class RpcClient:
    """Turns the agents' streams of events and replies into calls that return.

    Each call sends an event or a command, and waits for the reply with the same id. A call beyond
    the `Capacity` is refused at once, so that an overloaded server builds no queue.
    """

    def __init__(self, transport: Transport, capacity: Capacity) -> None:
        self._transport, self._capacity = transport, capacity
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
        """Pass a reply to the call that waits for it, if any does."""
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
        """Make a call within the limits. It counts until its reply, even if its caller leaves."""
        capacity = self._capacity
        if not self._transport.is_reachable:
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
    | commands.ListEntries
    | commands.ReadBackup
    | commands.ListEfforts
    | commands.ListTerms
    | commands.Forget
    | commands.Delete
    | commands.Migrate
)

Call = TypeVar("Call", bound=Request | PostEdit | Command)


class ProfileLookup(NamedTuple):
    """What one run holds under a profile's name."""

    exists: bool
    pair: LanguagePair  # That of the model which the workers run the profile on.
    lacks_model: bool = False  # The profile's own languages are not that pair's.


@dataclass(frozen=True)
class PairClient:
    """Sends each call to the run that keeps its profile in one language pair.

    The clients of all pairs share a cache of the workers' pairs and of each profile's run.
    """

    rpc: RpcClient
    chosen: LanguagePair | None = None  # Or else the default.
    _pairs: list[LanguagePair] = field(default_factory=list)
    _runs: dict[tuple[str, LanguagePair], str] = field(default_factory=dict)

    async def send(self, event: Request | PostEdit) -> SuggestionReply | Outcome:
        return await self.rpc.send(await self._with_run(event))

    async def ask(self, command: Command) -> Answer:
        return await self.rpc.ask(await self._with_run(command))

    async def profiles(self) -> list[str]:
        pair = await self.pair()
        names = [await self.rpc.profiles(run, pair) for run in (RUN, run_of_pair(pair))]
        return sorted({*names[0], *names[1]})

    async def pairs(self) -> list[LanguagePair]:
        """Ask the workers for their pairs, since they may have restarted with other models."""
        await self._look_up(RUN, "")
        return list(self._pairs)

    async def pair(self) -> LanguagePair:
        return self.chosen or (self._pairs or await self.pairs())[0]

    async def for_pair(self, source: str, target: str) -> "PairClient":
        is_known = any(fits(LanguagePair(source, target), pair) for pair in self._pairs)
        offered = self._pairs if is_known else await self.pairs()
        return replace(self, chosen=closest_pair(offered, source, target))

    async def _with_run(self, call: Call) -> Call:
        """Return the call with its `run` set to the one that keeps its profile."""
        if call.run != RUN:  # A simulation's.
            return call
        run = self._runs.get((call.profile, await self.pair())) if self._pairs else None
        if run is None:
            run, exists = await self._locate(call.profile, isinstance(call, NEEDS_NO_MODEL))
            if exists:
                if len(self._runs) >= PROFILES_REMEMBERED:
                    self._runs.clear()
                self._runs[call.profile, await self.pair()] = run
        return msgspec.structs.replace(call, run=run)

    async def _locate(self, profile: str, needs_no_model: bool) -> tuple[str, bool]:
        """Return the run for a profile, and whether the profile exists there already."""
        in_serve = await self._look_up(RUN, profile)
        pair = await self.pair()
        is_this_pair = in_serve.pair == pair
        if is_this_pair and in_serve.exists and not in_serve.lacks_model:
            return RUN, True
        if (await self._look_up(run_of_pair(pair), profile)).exists:
            return run_of_pair(pair), True
        is_usable = is_this_pair and (needs_no_model or not in_serve.lacks_model)
        return RUN if is_usable else run_of_pair(pair), False

    async def _look_up(self, run: str, profile: str) -> ProfileLookup:
        try:
            answer = await self.rpc.ask(commands.Inspect(run=run, profile=profile))
        except RefusedError:  # One that cannot be read is still listed, and can be deleted.
            for offered in await self.pairs() if profile else ():
                if profile in await self.rpc.profiles(run, offered):
                    return ProfileLookup(True, offered)
            raise
        self._pairs[:], pair = answer.model_pairs, cast(LanguagePair, answer.model_pair)
        return ProfileLookup(answer.exists, pair, not fits(LanguagePair(*answer.languages), pair))
