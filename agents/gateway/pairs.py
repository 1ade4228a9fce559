"""Sends each call to the profile of its language pair, in whichever run that is kept."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar, cast

import msgspec

from agents.gateway.rpc import RpcClient
from onlinemt.text.languages import LanguagePair, closest_pair, fits
from streams import commands
from streams.codec import RefusedError
from streams.commands import Answer, Command
from streams.events import Outcome, PostEdit, Request, SuggestionReply
from streams.runs import RUN, run_of_pair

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
