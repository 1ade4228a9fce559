"""LibreTranslate's protocol, which Weblate and many libraries speak."""

from collections import defaultdict
from itertools import product
from typing import Annotated

from babel import Locale
from msgspec import Meta, Struct

from agents.gateway import bodies
from agents.gateway.protocols.endpoint import (
    Endpoint,
    Json,
    NoFields,
    ToolProtocol,
    Translator,
    suggest,
    teach,
)
from agents.gateway.service import Service
from agents.tokens import Rank
from onlinemt.text.languages import UnknownPairError, primary

AUTO = "auto"
MAX_TEXTS = 100  # In one call. Weblate sends 20.
Texts = Annotated[list[bodies.OptionalText], Meta(max_length=MAX_TEXTS)]


class LibreLanguages(Struct, kw_only=True):
    """The fields that every call of LibreTranslate's has."""

    source: Annotated[bodies.Name, Meta(description="With `auto`, `target` chooses the model.")]
    target: bodies.Name
    translator: Translator = bodies.DEFAULT_TRANSLATOR

    async def choose_model(self, service: Service) -> Service:
        return await service.for_pair("" if self.source == AUTO else self.source, self.target)


class LibreTranslation(LibreLanguages, kw_only=True):
    """Translate a text or a list of them, as LibreTranslate's `translate`."""

    q: bodies.OptionalText | Texts


class LibreSuggestion(LibreLanguages, kw_only=True):
    """Teach `s` as the post-edit of `q`, as LibreTranslate's `suggest`."""

    q: bodies.Text
    s: bodies.Text


# Weblate saves a service's settings only if this call succeeds, whatever its languages are.
WEBLATE_PROBE = LibreTranslation(q=["test"], source="en", target="de")


async def languages(service: Service, fields: NoFields, profile: str | None) -> list[Json]:
    targets = defaultdict[str, set[str]](set)
    for pair in await service.pairs():
        for source, target in product(codes(pair.source), codes(pair.target)):
            targets[source].add(target)
            targets.setdefault(target, set())
    names = Locale("en").languages
    return [
        {"code": code, "name": names.get(primary(code), code), "targets": sorted(targets[code])}
        for code in sorted(targets)
    ]


def codes(language: str) -> set[str]:
    """Spell a language in each way that a client may look for: `pt_BR` as `pt-BR` and `pt`."""
    return {language.replace("_", "-"), primary(language)}


async def translate(service: Service, fields: LibreTranslation, profile: str | None) -> Json:
    try:
        service = await fields.choose_model(service)
    except UnknownPairError:
        if fields == WEBLATE_PROBE:
            return {"translatedText": fields.q}
        raise

    async def translated(text: str) -> str:
        whose = {"translator": fields.translator, "profile": profile}
        return (await suggest(service, text, **whose)).suggestion if text.strip() else text

    # Nothing is detected: the language is the model's, with no confidence.
    detected = {"language": (await service.languages()).source, "confidence": 0}
    if isinstance(fields.q, str):
        answer: Json = {"translatedText": await translated(fields.q), "detectedLanguage": detected}
    else:
        texts = [await translated(text) for text in fields.q]
        answer = {"translatedText": texts, "detectedLanguage": [detected] * len(texts)}
    if fields.source != AUTO:
        del answer["detectedLanguage"]
    return answer


async def learn(service: Service, fields: LibreSuggestion, profile: str | None) -> Json:
    service = await fields.choose_model(service)
    await teach(service, fields.q, fields.s, translator=fields.translator, profile=profile)
    return {"success": True}


PROTOCOL = ToolProtocol(
    "LibreTranslate",
    [
        Endpoint("/languages", NoFields, languages, Rank.NOBODY),  # Weblate sends no key here.
        Endpoint("/translate", LibreTranslation, translate, Rank.TRANSLATOR),
        Endpoint("/suggest", LibreSuggestion, learn, Rank.TRANSLATOR),
    ],
    token_field="api_key",
)
