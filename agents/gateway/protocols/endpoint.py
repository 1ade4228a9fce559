"""What a protocol is made of, and what its calls share."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NamedTuple

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from agents.gateway import api, bodies
from agents.gateway.service import Service
from agents.tokens import Rank
from onlinemt.errors import InputError

Json = dict[str, Any]
LangPair = Annotated[str, Meta(description="The source and target languages: `en|es`.")]
Translator = Annotated[bodies.Name, Meta(description="Who is working. catstream's own field.")]


class Endpoint(NamedTuple):
    """One call of a CAT tool's protocol."""

    path: str
    takes: type[Struct]  # From the query, a form or JSON. Other fields are ignored.
    action: Callable[[Service, Any, str | None], Awaitable[object]]  # Last is the profile.
    needs: Rank = Rank.ADMINISTRATOR  # With NOBODY, it must tell nothing of any profile.


class ToolProtocol(NamedTuple):
    """A CAT tool's protocol: its calls, where its clients put the token, and how it refuses."""

    name: str
    endpoints: list[Endpoint]
    token_field: str = ""
    tokens_in: Callable[[str], list[str]] = lambda text: [text]  # What in that field may be one.
    # Whether a call is signed with the administrator's token, the only one that is not hashed.
    is_signed: Callable[[web.Request, Json, str], Awaitable[bool]] | None = None
    translator_field: str = "translator"
    refusal: Callable[[int, str], object] = api.plain  # From a status and its reason.
    # For a call whose path names no profile. With None, each translator has their own.
    default_profile: str | None = bodies.DEFAULT_TRANSLATOR


class NoFields(Struct):
    """List the languages."""


async def for_langpair(service: Service, langpair: str) -> Service:
    source, _, target = langpair.partition("|")
    if not (source and target):
        raise InputError(f"`langpair` must be two languages, such as en|es, not {langpair!r:.40}.")
    return await service.for_pair(source, target)


async def suggest(service: Service, source: str, **segment: Any) -> bodies.SuggestionBody:
    """Translate a segment, whose fields are checked as those of the JSON API are."""
    body = msgspec.convert(segment | {"source": source}, bodies.SegmentBody)
    return await service.translate(body)


async def teach(
    service: Service, source: str, post_edit: str, **segment: Any
) -> bodies.PostEditBody:
    fields = segment | {"source": source, "post_edit": post_edit}
    edit = msgspec.convert(fields, bodies.PostEditBody)
    await service.post_edit(edit)
    return edit
