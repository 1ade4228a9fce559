"""What the gateway does, whichever dialect of HTTP asks for it."""

from collections.abc import Iterator
from time import time
from typing import Any, cast
from uuid import uuid4

from xxhash import xxh3_64_intdigest

from agents.gateway import bodies
from agents.gateway.line import RUN, Line
from onlinemt.corpora import Pair, write_tmx
from onlinemt.corpora.corpus import tidy
from onlinemt.errors import InputError
from streams import commands, events


class NotFoundError(InputError):
    """No profile or translator has that name."""


class Service:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._languages: bodies.Languages | None = None

    async def translate(self, segment: bodies.Segment) -> bodies.Suggestion:
        """Translate a segment."""
        request = events.Request(**address(segment), source=segment.source)
        reply = cast(events.Suggestion, await self._line.send(request))
        return bodies.Suggestion(reply.text, reply.match)

    async def post_edit(self, edit: bodies.PostEdit) -> bodies.Outcome:
        """Teach a post-edit. The answer comes once it is learned and stored."""
        event = events.PostEdit(**address(edit), source=edit.source, text=edit.post_edit)
        outcome = cast(events.Outcome, await self._line.send(event))
        return bodies.Outcome(
            suggestion=outcome.suggestion,
            baseline=outcome.baseline,
            bleumix_suggestion=outcome.suggestion_score.bleumix,
            bleumix_baseline=outcome.baseline_score.bleumix,
            learned=list(outcome.learned),
        )

    async def languages(self) -> bodies.Languages:
        """Name the model's languages."""
        if self._languages is None:
            answer = await self._line.ask(commands.Inspect(run=RUN, profile=""))
            self._languages = bodies.Languages(*answer.languages)
        return self._languages

    async def list_profiles(self) -> bodies.Profiles:
        """List the profiles."""
        return bodies.Profiles(await self._line.profiles())

    async def inspect(self, profile: str) -> bodies.Profile:
        """Describe a profile."""
        answer = await self._ask_existing(commands.Inspect(run=RUN, profile=profile))
        sizes = answer.segments, answer.profile_bytes
        return bodies.Profile(profile, answer.mode.value, *sizes, answer.taught)

    async def seed(self, seed: bodies.Seed, profile: str) -> None:
        """Teach a profile pairs from a memory or a glossary. A new name creates it."""
        pairs = tuple((pair.source, pair.target) for pair in seed.pairs)
        await self._line.ask(
            commands.Seed(run=RUN, profile=profile, pairs=pairs, translator=seed.translator)
        )

    async def export(self, profile: str) -> Iterator[str]:
        """Export a profile's memory as TMX, oldest first."""
        pairs: list[Pair] = []
        start: int | None = 0
        while start is not None:
            page = await self._ask_existing(commands.Export(run=RUN, profile=profile, start=start))
            pairs += [Pair(source, target) for source, target, _ in page.pairs]
            start = page.next
        return write_tmx(pairs, *page.languages)

    async def forget(self, profile: str, translator: str) -> None:
        """Take out of a profile all that one translator taught it."""
        if translator not in (await self.inspect(profile)).translators:
            raise NotFoundError(f"{translator} has taught the profile {profile} nothing.")
        await self._line.ask(commands.Forget(run=RUN, profile=profile, translator=translator))

    async def delete(self, profile: str) -> None:
        """Delete a profile."""
        await self.inspect(profile)
        await self._line.ask(commands.Delete(run=RUN, profile=profile))

    async def _ask_existing(self, command: commands.Command) -> commands.Answer:
        answer = await self._line.ask(command)
        if not answer.exists:
            raise NotFoundError(f"There is no profile named {command.profile}.")
        return answer


def address(segment: bodies.Segment) -> dict[str, Any]:
    return {
        "run": RUN,
        "time": time(),
        "profile": segment.profile or segment.translator,
        "translator": segment.translator,
        "seq": events.NEXT,
        "id": uuid4().hex,
        "segment": number(segment),
    }


def number(segment: bodies.Segment) -> int:
    """The same on any gateway and after any restart, so that a retry is never learned twice."""
    name = f"{segment.id}\0{tidy(segment.source)}"
    return xxh3_64_intdigest(name.encode()) % (events.NEXT // 2)
