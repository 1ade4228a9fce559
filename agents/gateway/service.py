"""What the gateway does, for the JSON API and for the tools' protocols alike."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from time import time
from typing import Any, cast
from uuid import uuid4

from msgspec.structs import asdict
from xxhash import xxh3_64_intdigest

from agents.gateway import bodies
from agents.gateway.rpc import PairClient
from onlinemt.errors import InputError
from onlinemt.formats.pairs import tidy
from onlinemt.formats.tmx import TranslationUnit, write_tmx
from onlinemt.memory.history import TermAction
from onlinemt.scoring.weeks import Effort, as_csv, by_week
from onlinemt.text.languages import LanguagePair
from streams import commands, events
from streams.codec import RefusedError
from streams.topics import RUN

SOURCES_ASKED = 16  # In one command. No model takes more at once.


class NotFoundError(InputError):
    """No profile or translator has that name."""


class Service:
    """The gateway's operations, for one language pair.

    The JSON API and the CAT tools' protocols both call these methods, each of which turns a body
    into events or commands for the agents. A method's docstring is its summary in /openapi.json.
    """

    def __init__(self, rpc: PairClient, control_share: float = 0.0) -> None:
        self.rpc, self._control_share = rpc, control_share

    async def translate(self, segment: bodies.SegmentBody) -> bodies.SuggestionBody:
        """Translate a segment."""
        request = events.Request(
            **fields_of(segment), control_share=self._control_share * segment.control
        )
        reply = cast(events.SuggestionReply, await self.rpc.send(request))
        return bodies.SuggestionBody(reply.text, reply.match, list(reply.warnings), reply.memory)

    async def translate_batch(self, batch: bodies.BatchBody) -> bodies.SuggestionsBody:
        """Translate many segments. Other calls are served in between."""
        sources = tuple((segment.source, segment.context) for segment in batch.segments)
        found: list[bodies.SuggestionBody] = []
        while rest := sources[len(found) :][:SOURCES_ASKED]:
            command = commands.Pretranslate(
                run=RUN, profile=batch.profile, translator=batch.translator, sources=rest
            )
            for each in (await self.rpc.ask(command)).translations:
                body = each.text, each.match, list(each.warnings), each.memory
                found.append(bodies.SuggestionBody(*body, error=each.error))
        return bodies.SuggestionsBody(found)

    async def post_edit(self, edit: bodies.PostEditBody) -> bodies.OutcomeBody:
        """Teach a post-edit. The answer comes once it is learned and stored."""
        event = events.PostEdit(
            **fields_of(edit),
            text=edit.post_edit,
            edited_at=edit.time,
            seconds=edit.seconds,
            is_from_suggestion=edit.control,
        )
        outcome = cast(events.Outcome, await self.rpc.send(event))
        return bodies.OutcomeBody(
            suggestion=outcome.suggestion,
            baseline=outcome.baseline,
            bleumix_suggestion=outcome.suggestion_score.bleumix,
            bleumix_baseline=outcome.baseline_score.bleumix,
            learned=list(outcome.learned),
            terms=list(outcome.terms),
        )

    async def check(self, pair: bodies.CheckBody) -> bodies.WarningsBody:
        """Check a translation's numbers, protected text, terms and negation."""
        fields = asdict(pair)
        fields["control_share"] = self._control_share * fields.pop("control")
        answer = await self.rpc.ask(commands.CheckTranslation(run=RUN, **fields))
        return bodies.WarningsBody(list(answer.failures))

    async def languages(self) -> bodies.LanguagesBody:
        """Name the model's languages."""
        return bodies.LanguagesBody(*await self.rpc.pair())

    async def list_pairs(self) -> bodies.LanguagePairsBody:
        """Name the languages of each model."""
        return bodies.LanguagePairsBody([bodies.LanguagesBody(*p) for p in await self.pairs()])

    async def pairs(self) -> list[LanguagePair]:
        """Return the language pair of each model, the default first."""
        return await self.rpc.pairs()

    async def for_pair(self, source: str, target: str) -> "Service":
        """Return the service for the model closest to these languages. Either may be empty."""
        return Service(await self.rpc.for_pair(source, target), self._control_share)

    async def list_profiles(self) -> bodies.ProfilesBody:
        """List the profiles."""
        return bodies.ProfilesBody(await self.rpc.profiles())

    async def inspect(self, profile: str) -> bodies.ProfileBody:
        """Describe a profile."""
        answer = await self.ask_existing(commands.Inspect(run=RUN, profile=profile))
        sizes = answer.segments, answer.profile_bytes
        return bodies.ProfileBody(
            profile, answer.mode.value, *sizes, answer.taught, answer.warning, [*answer.reviewers]
        )

    async def report(self, query: bodies.ReportQuery, profile: str) -> bodies.ReportBody:
        """Report the editing by week and translator, and the saving where there is a control."""
        efforts: list[Effort] = []
        start: int | None = 0
        entries = 0
        while start is not None:
            command = commands.ListEfforts(run=query.run, profile=profile, start=start)
            page = await self.ask_existing(command)
            if page.entries < entries:  # Someone was forgotten meanwhile, which moved the pages.
                return await self.report(query, profile)
            efforts += page.efforts
            start, entries = page.next, page.entries
        return bodies.ReportBody(await asyncio.to_thread(by_week, efforts))

    async def report_as_csv(self, query: bodies.ReportQuery, profile: str) -> Iterator[str]:
        """Give the same report as CSV."""
        return as_csv((await self.report(query, profile)).weeks)

    async def seed(self, seed: bodies.SeedBody, profile: str) -> None:
        """Teach a profile pairs from a memory or a glossary. A new name creates it."""
        command = commands.Seed(
            run=RUN,
            profile=profile,
            translator=seed.translator,
            kind=seed.kind,
            pairs=tuple((pair.source, pair.target) for pair in seed.pairs),
            contexts=tuple(pair.context for pair in seed.pairs),
            segments=tuple(
                None if pair.id is None else segment_number(pair) for pair in seed.pairs
            ),
        )
        await self.rpc.ask(command)

    async def list_terms(self, query: bodies.TermSearch, profile: str) -> bodies.TermsBody:
        """List or search a profile's terms, from glossaries, corrections and users alike."""
        command = commands.ListTerms(run=RUN, profile=profile, **asdict(query))
        page = await self.ask_existing(command)
        terms = [
            bodies.TermBody(t.source, t.target, t.is_forbidden, t.origin, t.translator, t.time)
            for t in page.terms
        ]
        return bodies.TermsBody(terms, page.next)

    async def add_term(self, term: bodies.NewTermBody, profile: str) -> None:
        """Add a term to a profile, or forbid a wording. A new name creates the profile."""
        fields = asdict(term)
        action = TermAction.FORBID if fields.pop("forbidden") else TermAction.ADD
        await self.rpc.ask(commands.EditTerm(run=RUN, profile=profile, action=action, **fields))

    async def remove_term(self, term: bodies.TermRemoval, profile: str) -> None:
        """Take a term or a ban out of a profile, whoever taught it."""
        await self.rpc.ask(
            commands.EditTerm(run=RUN, profile=profile, action=TermAction.REMOVE, **asdict(term))
        )

    async def export(self, profile: str) -> Iterator[str]:
        """Export a profile's memory as TMX, oldest first, with authors and dates."""
        units: list[TranslationUnit] = []
        start: int | None = 0
        while start is not None:
            page = await self.ask_existing(commands.Export(run=RUN, profile=profile, start=start))
            found = zip(page.pairs, page.times, page.contexts, strict=True)
            for (source, target, author), taught, context in found:
                units.append(TranslationUnit(source, target, "", author, taught, context))
            start = page.next
        return write_tmx(units, *page.languages)

    async def forget(self, profile: str, translator: str) -> None:
        """Take out of a profile one translator's name, and all that they taught or asked."""
        whose: dict[str, Any] = {"run": RUN, "profile": profile, "translator": translator}
        working = (await self.ask_existing(commands.Inspect(run=RUN, profile=profile))).translators
        if not (
            translator in working or (await self.rpc.ask(commands.ListEntries(**whose))).entries
        ):
            raise NotFoundError(f"The profile {profile} holds nothing of {translator}.")
        await self.rpc.ask(commands.Forget(**whose))

    async def delete(self, profile: str) -> None:
        """Delete a profile."""
        with suppress(RefusedError):  # One that cannot be inspected exists all the same.
            await self.inspect(profile)
        await self.rpc.ask(commands.Delete(run=RUN, profile=profile))

    async def migrate(self, migration: bodies.MigrationBody, profile: str) -> bodies.ProgressBody:
        """Rebuild a slice of a profile on the server's model. Call again until it is `done`."""
        command = commands.Migrate(run=RUN, profile=profile, model=migration.model)
        answer = await self.ask_existing(command)
        return bodies.ProgressBody(answer.next is None, answer.next or 0, answer.entries)

    async def ask_existing(self, command: commands.Command) -> commands.Answer:
        answer = await self.rpc.ask(command)
        if not answer.exists:
            raise NotFoundError(f"There is no profile named {command.profile}.")
        return answer


def fields_of(segment: bodies.SegmentBody) -> dict[str, Any]:
    """Return the fields that a segment's request and its post-edit have in common."""
    return {
        "run": RUN,
        "time": time(),
        "profile": segment.profile or segment.translator,
        "translator": segment.translator,
        "seq": events.NEXT,
        "id": uuid4().hex,
        "segment": segment_number(segment),
        "source": segment.source,
        "context": segment.context,
    }


def segment_number(segment: bodies.SegmentBody | bodies.PairBody) -> int:
    """Hash a segment to its number, which is the same on any gateway and after any restart.

    A post-edit that is sent again therefore replaces itself, and is never learned twice.
    """
    name = f"{segment.id}\0{tidy(segment.source)}" + (segment.context and f"\0{segment.context}")
    return xxh3_64_intdigest(name.encode()) % (events.NEXT // 2)
