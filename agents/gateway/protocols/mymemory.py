"""MyMemory's protocol, which MateCat and Okapi speak."""

from datetime import UTC, datetime
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from agents.gateway import bodies
from agents.gateway.protocols.endpoint import (
    Endpoint,
    Json,
    LangPair,
    ToolProtocol,
    for_langpair,
    suggest,
    teach,
)
from agents.gateway.service import Service, segment_number
from agents.web import secrets_match

# How MyMemory marks and rates machine translation. Clients sort and filter by these.
MACHINE, MACHINE_MATCH, MACHINE_QUALITY = "MT!", 0.85, 70
NO_MATCH = {"translatedText": "", "match": 0}
FALSE = "0", "", "false"  # PHP writes its `false` as nothing.
NOBODY = "0"  # MateCat's `client_id` for one who has not signed in.
MAX_KEYS = 50  # More than a job has, and too few to guess a token with.


class Fields(Struct, kw_only=True):
    """The fields that every call of MyMemory's has."""

    langpair: LangPair
    user: Annotated[str, Meta(description="The translator.")] = ""
    client_id: Annotated[str, Meta(description="The translator, if there is no `user`.")] = ""
    de: Annotated[str, Meta(description="The translator, if there is neither.")] = ""

    @property
    def translator(self) -> str:
        client = "" if self.client_id == NOBODY else self.client_id
        return self.user or client or self.de or bodies.DEFAULT_TRANSLATOR


class Get(Fields, kw_only=True):
    """Translate a segment, as MyMemory's `get`."""

    q: bodies.Text
    mt: Annotated[str, Meta(description="With 0, only an exact match is given.")] = "1"
    conc: Annotated[str, Meta(description="A concordance search finds nothing.")] = ""


class Set(Fields, kw_only=True):
    """Teach a post-edit, as MyMemory's `set`."""

    seg: bodies.Text
    tra: bodies.Text


class UpdateFields(Fields, kw_only=True):
    """Teach a post-edit in place of the segment's last, as MyMemory's `update`."""

    seg: bodies.Text
    newseg: Annotated[bodies.OptionalText, Meta(description="The source, if not `seg`.")] = ""
    newtra: bodies.Text


class KeyCheck(Struct):
    """Answer 1 to a caller who has the token, as MyMemory's `authkey`."""


async def get(service: Service, fields: Get, profile: str | None) -> Json:
    service = await for_langpair(service, fields.langpair)
    if fields.conc not in FALSE:
        return answer(NO_MATCH, matches=[])
    wants_mt = fields.mt not in FALSE  # Without it, the suggestion may never be shown.
    reply = await suggest(
        service, fields.q, translator=fields.translator, profile=profile, control=wants_mt
    )
    is_exact = reply.match == 100
    if not (wants_mt or is_exact):
        return answer(NO_MATCH, matches=[])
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


async def set_(service: Service, fields: Set, profile: str | None) -> Json:
    segment = await contribute(service, fields, fields.seg, fields.tra, profile)
    return answer("OK", responseDetails=[segment])


async def update(service: Service, fields: UpdateFields, profile: str | None) -> Json:
    """Teach a post-edit. MateCat calls this for a segment's first translation too."""
    segment = await contribute(service, fields, fields.newseg or fields.seg, fields.newtra, profile)
    return answer("OK", number_of_results=1, segment_ids=[segment])


async def contribute(
    service: Service, fields: Fields, source: str, target: str, profile: str | None
) -> int:
    """Teach a post-edit, and return its segment's number."""
    service = await for_langpair(service, fields.langpair)
    edit = await teach(service, source, target, translator=fields.translator, profile=profile)
    return segment_number(edit)


async def accept_key(service: Service, fields: KeyCheck, profile: str | None) -> int:
    """Confirm a key, which MateCat asks for before it adds one. The guard stops a wrong key."""
    return 1


async def has_token(request: web.Request, fields: Json, token: str) -> bool:
    """Look for the token in `key`, where MateCat joins all of a job's keys with commas."""
    keys = str(fields.get("key", ""))
    return any(secrets_match(key, token) for key in (keys, *keys.split(",", MAX_KEYS)))


def answer(data: object, **fields: Any) -> Json:
    return {
        "responseData": data,
        "responseDetails": "",
        "responseStatus": 200,
        "quotaFinished": False,
    } | fields


def refusal(status: int, reason: str) -> Json:
    """Word a refusal. Its reason stays out of `translatedText`, which goes in the document."""
    return answer(NO_MATCH, responseDetails=reason, responseStatus=status, matches=[])


PROTOCOL = ToolProtocol(
    "MyMemory",
    [
        Endpoint("/get", Get, get),
        Endpoint("/set", Set, set_),
        Endpoint("/update", UpdateFields, update),
        Endpoint("/authkey", KeyCheck, accept_key),
    ],
    has_token,
    refusal,
    default_profile=None,
)
