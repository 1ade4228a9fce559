"""MyMemory's `get` and `set`, which CAT tools already speak."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Meta, Struct

from agents.gateway import bodies
from agents.gateway.api import PROFILE, as_json, names, pattern
from agents.gateway.service import Service, number
from onlinemt.errors import InputError
from onlinemt.languages import primary

# How MyMemory marks and rates machine translation. Clients sort and filter by these.
MACHINE, MACHINE_MATCH, MACHINE_QUALITY = "MT!", 0.85, 70

Json = dict[str, Any]


class Fields(Struct, kw_only=True):
    langpair: Annotated[str, Meta(description="The source and target languages: `en|es`.")]
    user: Annotated[str, Meta(description="The translator.")] = ""
    de: Annotated[str, Meta(description="The translator, if there is no `user`.")] = ""


class Get(Fields, kw_only=True):
    """Translate a segment, as MyMemory's `get`."""

    q: bodies.Text
    mt: Annotated[str, Meta(description="With 0, only an exact match is given.")] = "1"


class Set(Fields, kw_only=True):
    """Teach a post-edit, as MyMemory's `set`."""

    seg: bodies.Text
    tra: bodies.Text


async def get(service: Service, fields: Get, whose: Json) -> Json:
    segment = msgspec.convert(whose | {"source": fields.q}, bodies.SegmentBody)
    reply = await service.translate(segment)
    is_exact = reply.match == 100
    if fields.mt == "0" and not is_exact:
        return answer({"translatedText": "", "match": 0}, matches=[])
    source, _, target = fields.langpair.partition("|")
    now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")
    match = {
        "id": 0,
        "segment": fields.q,
        "translation": reply.suggestion,
        "source": source,
        "target": target,
        "match": 1 if is_exact else MACHINE_MATCH,
        "quality": 100 if is_exact else MACHINE_QUALITY,
        "reference": "catstream",
        "usage-count": 1,
        "subject": "All",
        "created-by": MACHINE,
        "last-updated-by": MACHINE,
        "create-date": now,
        "last-update-date": now,
    }
    return answer({"translatedText": reply.suggestion, "match": match["match"]}, matches=[match])


async def set_(service: Service, fields: Set, whose: Json) -> Json:
    edit = msgspec.convert(
        whose | {"source": fields.seg, "post_edit": fields.tra}, bodies.PostEditBody
    )
    await service.post_edit(edit)
    return answer("OK", responseDetails=[number(edit)])


Action = Callable[[Service, Any, Json], Awaitable[Json]]
PATHS: dict[str, tuple[type[Fields], Action]] = {
    "/get": (Get, get),
    "/set": (Set, set_),
    PROFILE + "/get": (Get, get),
    PROFILE + "/set": (Set, set_),
}


def routes(service: Service) -> list[web.RouteDef]:
    return [
        web.route(method, pattern(path), handler(service, *call))
        for path, call in PATHS.items()
        for method in ("GET", "POST")
    ]


def handler(service: Service, takes: type[Fields], action: Action) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        fields = msgspec.convert({**request.query, **await form(request)}, takes)
        check_languages(fields.langpair, await service.languages())
        translator = fields.user or fields.de or bodies.DEFAULT_TRANSLATOR
        return as_json(await action(service, fields, names(request) | {"translator": translator}))

    return handle


async def form(request: web.Request) -> Json:
    try:
        return dict(await request.post())
    except (ValueError, LookupError) as error:
        raise InputError(f"The form cannot be read: {error}") from None


def check_languages(pair: str, model: bodies.LanguagesBody) -> None:
    """Regions do not count, because some clients add one of their own choice."""
    if list(map(primary, pair.split("|"))) != [primary(model.source), primary(model.target)]:
        raise InputError(f"This server translates {model.source}|{model.target}, not {pair:.40}.")


def answer(data: object, **fields: Any) -> Json:
    return {
        "responseData": data,
        "responseDetails": "",
        "responseStatus": 200,
        "quotaFinished": False,
    } | fields


def refusal(status: int, reason: str) -> Json:
    """The reason stays out of `translatedText`, which a tool would put in the document."""
    data = {"translatedText": "", "match": 0}
    return answer(data, responseDetails=reason, responseStatus=status, matches=[])
