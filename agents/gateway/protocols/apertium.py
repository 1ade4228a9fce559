"""The protocol of Apertium's web service APy, which OmegaT speaks. It has no call that teaches."""

from msgspec import Struct

from agents.gateway import bodies
from agents.gateway.protocols.endpoint import (
    Endpoint,
    Json,
    LangPair,
    NoFields,
    ToolProtocol,
    Translator,
    for_langpair,
    suggest,
)
from agents.gateway.service import Service
from agents.tokens import Rank


class ApyTranslation(Struct, kw_only=True):
    """Translate a segment, as APy's `translate`."""

    q: bodies.Text
    langpair: LangPair
    translator: Translator = bodies.DEFAULT_TRANSLATOR


async def list_pairs(service: Service, fields: NoFields, profile: str | None) -> Json:
    pairs = await service.pairs()
    return answer([{"sourceLanguage": s, "targetLanguage": t} for s, t in pairs])


async def translate(service: Service, fields: ApyTranslation, profile: str | None) -> Json:
    service = await for_langpair(service, fields.langpair)
    reply = await suggest(service, fields.q, translator=fields.translator, profile=profile)
    return answer({"translatedText": reply.suggestion})


def answer(data: object) -> Json:
    return {"responseData": data, "responseDetails": None, "responseStatus": 200}


def refusal(status: int, reason: str) -> Json:
    return answer(None) | {"responseDetails": reason, "responseStatus": status}


PROTOCOL = ToolProtocol(
    "Apertium APy",
    [
        Endpoint("/listPairs", NoFields, list_pairs, Rank.NOBODY),
        Endpoint("/translate", ApyTranslation, translate, Rank.TRANSLATOR),
    ],
    token_field="key",
    tokens_in=lambda key: [key, key.replace(" ", "+")],  # OmegaT does not escape a plus.
    refusal=refusal,
)
