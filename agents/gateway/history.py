"""The API's calls about a profile's history: listing and undoing entries, reviews and roles."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict

from agents.gateway import bodies
from agents.gateway.bodies import DEFAULT_TRANSLATOR, Name, Start
from agents.gateway.service import NotFoundError, Service
from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry, Role, TermAction
from streams import commands
from streams.events import LAST_DATE
from streams.topics import RUN

SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")
# Taken for seconds, "since 2026" and "since 20260301" would select everything.
YEAR_OR_DAY = re.compile(r"(19|20)[0-9]{2}([0-9]{2}){0,2}")

Time = Annotated[
    str, Meta(description="ISO 8601, in UTC unless it names a zone, or seconds since the epoch.")
]


def seconds_of(text: str) -> float:
    """Read a time that a user wrote, as seconds since the epoch.

    >>> seconds_of("1970-01-02"), seconds_of("1970-01-02T01:00+01:00"), seconds_of("86400")
    (86400.0, 86400.0, 86400.0)
    """
    with suppress(ValueError):
        if SECONDS.fullmatch(text):
            seconds = float(text)
        else:
            moment = datetime.fromisoformat(text)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if 0 <= seconds <= LAST_DATE and not YEAR_OR_DAY.fullmatch(text):
            return seconds
    raise InputError(f"{text!r:.40} is not a time such as 2026-03-01 or 2026-03-01T09:30Z")


class Period(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The query for the time from `since` until just before `until`. Either may be left out."""

    since: Time | None = None
    until: Time | None = None

    def __post_init__(self) -> None:
        if len(limits := self.limits) == 2 and limits["since"] >= limits["until"]:
            raise InputError("`since` must be earlier than `until`")

    @property
    def limits(self) -> dict[str, Any]:
        """The limits that are given, in seconds."""
        given = {"since": self.since, "until": self.until}
        return {name: seconds_of(text) for name, text in given.items() if text is not None}


class PageOfPeriod(Period):
    """The query for a page of a period's entries."""

    start: Start = 0


class Paging(Struct, forbid_unknown_fields=True):
    """The query for a page of entries."""

    start: Start = 0


class EntryBody(Struct):
    """One entry of a profile's history."""

    id: str
    kind: Annotated[str, Meta(description="post-edit, pair, term, role or review.")]
    source: str
    target: str
    suggestion: Annotated[str | None, Meta(description="What a post-edit was made from.")]
    context: str
    segment: Annotated[int | None, Meta(description="A later entry with it replaces this one.")]
    translator: str
    time: Annotated[float | None, Meta(description="In seconds since the epoch, if known.")]
    reason: Annotated[str, Meta(description="Why it is doubted, in the list of doubts.")]

    @classmethod
    def of(cls, entry: HistoryEntry, reason: str = "") -> "EntryBody":
        texts = entry.source, entry.post_edit, entry.suggestion, entry.context
        taught = entry.segment, entry.translator, entry.time
        return cls(entry.id, kind_of(entry), *texts, *taught, reason)


class EntriesBody(Struct):
    """A page of entries, oldest first."""

    entries: list[EntryBody]
    total: Annotated[int, Meta(description="How many all the pages have.")]
    next: bodies.Next


class VerdictBody(Struct, kw_only=True, forbid_unknown_fields=True):
    """Whether a reviewer accepts or rejects a post-edit."""

    accepted: bool
    translator: Annotated[Name, Meta(description="The reviewer.")] = DEFAULT_TRANSLATOR

    def __post_init__(self) -> None:
        bodies.check_name(self.translator)


class TermVerdictBody(VerdictBody, kw_only=True):
    """Whether a reviewer accepts or rejects an inferred term."""

    source: bodies.Text
    target: bodies.Text


class RoleBody(Struct, forbid_unknown_fields=True):
    """A translator's role in a profile."""

    role: Role


def kind_of(entry: HistoryEntry) -> str:
    marks = {"role": entry.role, "review": entry.review, "term": entry.action}
    default = "pair" if entry.is_seeded else "post-edit"
    return next((kind for kind, mark in marks.items() if mark), default)


async def list_work(
    service: Service, query: PageOfPeriod, profile: str, translator: str
) -> EntriesBody:
    """List what a translator taught. It is what DELETE would undo, with the same parameters."""
    command = commands.ListEntries(
        run=RUN, profile=profile, translator=translator, start=query.start, **query.limits
    )
    return await list_entries(service, command)


async def forget(service: Service, period: Period, profile: str, translator: str) -> None:
    """Take out of a profile what one translator taught it, in a period or ever."""
    if not period.limits:
        await service.forget(profile, translator)
        return
    selection = {"run": RUN, "profile": profile, "translator": translator, **period.limits}
    if not (await list_entries(service, commands.ListEntries(**selection))).total:
        raise NotFoundError(f"{translator} taught the profile {profile} nothing in that period.")
    await service.rpc.ask(commands.Forget(**selection))


async def show_entry(service: Service, profile: str, entry: str) -> EntryBody:
    """Show one entry of a profile's history."""
    found = await list_entries(service, commands.ListEntries(run=RUN, profile=profile, entry=entry))
    if not found.entries:
        raise NotFoundError(f"The profile {profile} has no entry {entry}.")
    return found.entries[0]


async def undo_entry(service: Service, profile: str, entry: str) -> None:
    """Undo one post-edit, or any other entry of a profile's history."""
    author = (await show_entry(service, profile, entry)).translator
    await service.rpc.ask(commands.Forget(run=RUN, profile=profile, translator=author, entry=entry))


async def list_doubts(service: Service, query: Paging, profile: str) -> EntriesBody:
    """List the doubted post-edits, which reach only their authors, with the reasons."""
    command = commands.ListDoubts(run=RUN, profile=profile, start=query.start)
    return await list_entries(service, command)


async def review_entry(service: Service, verdict: VerdictBody, profile: str, entry: str) -> None:
    """Accept a post-edit, so that it reaches everyone, or reject it."""
    await show_entry(service, profile, entry)
    command = commands.ReviewEntry(run=RUN, profile=profile, entry=entry, **asdict(verdict))
    await service.rpc.ask(command)


async def review_term(service: Service, verdict: TermVerdictBody, profile: str) -> None:
    """Accept an inferred term, which makes it a given one, or reject it, which removes it."""
    fields = asdict(verdict)
    action = TermAction.ADD if fields.pop("accepted") else TermAction.REMOVE
    command = commands.EditTerm(run=RUN, profile=profile, action=action, is_review=True, **fields)
    await service.rpc.ask(command)


async def set_role(service: Service, body: RoleBody, profile: str, translator: str) -> None:
    """Make someone a reviewer of a profile, or a translator again. A new name creates it."""
    command = commands.SetRole(run=RUN, profile=profile, translator=translator, role=body.role)
    await service.rpc.ask(command)


async def list_entries(
    service: Service, query: commands.ListEntries | commands.ListDoubts
) -> EntriesBody:
    page = await service.ask_existing(query)
    entries = map(EntryBody.of, page.history, page.reasons or [""] * len(page.history))
    return EntriesBody(list(entries), page.entries, page.next)
