"""MyMemory's protocol, which MateCat and Okapi speak."""

from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from agents.gateway import bodies
from agents.gateway.access import profile_of_key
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
from agents.tokens import Rank
from onlinemt.errors import InputError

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
    key: Annotated[str, Meta(description="Any token and private keys, with commas.")] = ""

    @property
    def translator(self) -> str:
        client = "" if self.client_id == NOBODY else self.client_id
        return self.user or client or self.de or bodies.DEFAULT_TRANSLATOR

    def private_profiles(self, profile: str | None) -> list[str]:
        """Name a profile for each private key. By now the tokens are taken out of `key`."""
        keys = list(filter(None, dict.fromkeys(map(str.strip, self.key.split(",")))))
        if len(keys) > MAX_KEYS:
            raise InputError(f"A call may have at most {MAX_KEYS} keys.")
        return [profile_of_key(profile or self.translator, key) for key in keys]


class Get(Fields, kw_only=True):
    """Translate a segment, as MyMemory's `get`."""

    q: bodies.Text
    mt: Annotated[str, Meta(description="With 0, only an exact match is given.")] = "1"
    conc: Annotated[str, Meta(description="A concordance search finds nothing.")] = ""
    onlyprivate: Annotated[str, Meta(description="With 1, only the keys' profiles answer.")] = ""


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
    private = fields.private_profiles(profile)
    public = [] if private and fields.onlyprivate not in FALSE else [profile]
    about = {"translator": fields.translator, "control": wants_mt}
    replies = [await suggest(service, fields.q, profile=p, **about) for p in [*private, *public]]
    reply = max(replies, key=lambda each: each.match)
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
    """Teach a post-edit under each private key, as MyMemory does, and return its number."""
    service = await for_langpair(service, fields.langpair)
    for each in fields.private_profiles(profile) or [profile or fields.translator]:
        edit = await teach(service, source, target, translator=fields.translator, profile=each)
    return segment_number(edit)


async def accept_key(service: Service, fields: KeyCheck, profile: str | None) -> int:
    """Confirm a key, which MateCat asks for before it adds one. The guard stops a wrong key."""
    return 1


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
        Endpoint("/get", Get, get, Rank.TRANSLATOR),
        Endpoint("/set", Set, set_, Rank.TRANSLATOR),
        Endpoint("/update", UpdateFields, update, Rank.TRANSLATOR),
        Endpoint("/authkey", KeyCheck, accept_key, Rank.TRANSLATOR),
    ],
    token_field="key",
    # MateCat joins with commas the job's keys that may read, or those that may write.
    tokens_in=lambda keys: [keys, *keys.split(",", MAX_KEYS)],
    translator_field="user",
    refusal=refusal,
    default_profile=None,
)
