"""Receives the changes that Weblate's Webhook add-on sends, and keeps a profile in step with them.

The actions and the fields are those of `trans/actions.py` and `addons/webhooks.py` in Weblate
2026.10. A change tells neither its string's state nor its component's source language.
"""

import asyncio
from contextlib import suppress
from itertools import takewhile
from typing import Annotated

import py3langid
from aiohttp import web
from langcodes import Language, LanguageTagError
from msgspec import Meta, Struct
from standardwebhooks import Webhook, WebhookVerificationError
from standardwebhooks.webhooks import EmptyWebhookSecretError
from xxhash import xxh3_64_hexdigest

from agents.gateway import bodies
from agents.gateway.protocols.endpoint import Endpoint, Json, ToolProtocol, teach
from agents.gateway.service import Service, segment_number
from onlinemt.memory.history import HistoryEntry
from onlinemt.text.languages import (
    MODIFIER_SCRIPTS,
    UnknownPairError,
    code_of_locale,
    locale_of,
    normal,
    primary,
)
from streams import commands
from streams.topics import RUN

# Weblate names its actions in English, whatever its own language. With these a person finished a
# translation. It has others for one that a machine made or that was uploaded.
FINISHED = "Translation added", "Translation changed", "Translation approved", "Suggestion accepted"
REVERTED = "Translation reverted", "User edit reverted"  # To a text whose state is not told.
REPLACED = "Translation replaced"  # By search and replace, which keeps the state.
UNFINISHED = "Marked for edit", "Applied enforced check"

PLURAL_CATEGORIES = "zero", "one", "two", "few", "many", "other"  # In CLDR's and Weblate's order.
SEVERAL = 5  # It takes the general plural, where two, three or four may have a form of their own.
# By how much another language must be likelier than the model's, in nats. Of 1,500 strings of
# Weblate's own interface in each language, this takes no English one for foreign, and 85% of the
# German, French and Spanish ones.
FOREIGN_MARGIN = 12

Forms = Annotated[list[str], Meta(description="One text, or each of its plural forms.")]
InQuery = Annotated[str, Meta(description="For the query: Weblate omits it.")]

# The profile, project and component of those whose latest clear source was in another language.
foreign_components: set[tuple[str, str, str]] = set()


class WeblateChange(Struct, kw_only=True):
    """Teach a translation that was saved in Weblate, or undo one that was taken back."""

    action: str
    source: Forms = []
    target: Forms = []
    old: Forms = []
    translation: Annotated[str, Meta(description="The target language.")] = ""
    source_language: InQuery = ""
    target_language: InQuery = ""  # The one of Weblate's languages that teaches the profile.
    author: str = ""
    project: str = ""
    component: str = ""
    context: str = ""

    @property
    def id(self) -> str:
        """Identify the string, so that a translator's next change to it replaces this one."""
        return xxh3_64_hexdigest("\0".join([self.project, self.component, self.context]).encode())


async def learn(service: Service, change: WeblateChange, profile: str | None) -> Json:
    """Teach or undo a translation. Weblate keeps the answer in the add-on's activity log."""
    translator = change.author or bodies.DEFAULT_TRANSLATOR
    profile = profile or translator
    if change.action not in (*FINISHED, *REVERTED, REPLACED, *UNFINISHED) or not change.translation:
        return {"learned": 0, "skipped": "The change is not a finished translation."}
    try:
        service = await service.for_pair(change.source_language, change.translation)
    except UnknownPairError as error:
        return {"learned": 0, "skipped": str(error)}
    languages = await service.languages()
    if reason := other_variant(change, languages.target):
        return {"learned": 0, "skipped": reason}

    answer: Json = {}
    if change.action not in FINISHED:
        undone = await undo(service, change, profile)
        answer["undone"] = len(undone)
        # Only a text that was learned is known to have been finished.
        if change.action != REPLACED or not any(each.post_edit in change.old for each in undone):
            return {"learned": 0} | answer
    elif await asyncio.to_thread(is_foreign, change, profile, languages.source):
        return {"learned": 0, "skipped": f"The component's source is not in {languages.source}."}
    segment = {"id": change.id, "context": bodies.fitting_context(change.context)}
    pairs = [pair for pair in plural_pairs(change, languages) if all(map(str.strip, pair))]
    for source, target in pairs:
        await teach(service, source, target, translator=translator, profile=profile, **segment)
    return {"learned": len(pairs)} | answer


def other_variant(change: WeblateChange, model_language: str) -> str:
    """Say why the change's language may not teach the profile, which must hold only one variant."""
    language, chosen = change.translation, change.target_language
    if variant_of(language) == variant_of(chosen or model_language):
        return ""
    advice = f"To teach {language}, add a webhook for another profile, with ?target_language="
    return f"The profile is for {chosen or model_language}. {advice}{language}"


def variant_of(code: str) -> str:
    """Spell out the script and the region that a code stands for, so that codes can be compared.

    >>> variant_of("zh_Hant") == variant_of("zh-TW"), variant_of("es") == variant_of("es_MX")
    (True, False)
    """
    name, _, modifier = normal(code).partition("@")
    if name == "pt":  # For Weblate this is the language of Portugal, and for CLDR that of Brazil.
        return name
    with suppress(LanguageTagError):
        name = str(Language.get(code_of_locale(code)).maximize())
    return name if modifier in ("", *MODIFIER_SCRIPTS) else f"{name}@{modifier}"


def is_foreign(change: WeblateChange, profile: str, language: str) -> bool:
    """Return whether the source is in another language than the model's.

    One that is too short to tell is taken to be like its component's latest that was clear.
    """
    component = profile, change.project, change.component
    scores = dict(py3langid.rank(" ".join(change.source)))
    if (own := scores.get(primary(language))) is None:
        return False
    if (margin := max(scores.values()) - own) > FOREIGN_MARGIN:
        foreign_components.add(component)
    elif not margin:
        foreign_components.discard(component)
    return component in foreign_components


async def undo(service: Service, change: WeblateChange, profile: str) -> list[HistoryEntry]:
    """Forget the string's versions, whoever taught them, back to any that it has returned to."""
    restored = [] if change.action in UNFINISHED else change.target
    undone: list[HistoryEntry] = []
    for source in filter(str.strip, dict.fromkeys(change.source)):
        versions = await versions_of(service, change, source, profile)
        undone += takewhile(lambda each: each.post_edit not in restored, reversed(versions))
    for each in undone:
        about: Json = {"profile": profile, "translator": each.translator, "entry": each.id}
        await service.rpc.ask(commands.Forget(run=RUN, **about))
    return undone


async def versions_of(
    service: Service, change: WeblateChange, source: str, profile: str
) -> list[HistoryEntry]:
    """List what the string's source was taught as, oldest first."""
    context = bodies.fitting_context(change.context)
    segment = segment_number(bodies.SegmentBody(source=source, id=change.id, context=context))
    versions: list[HistoryEntry] = []
    while True:
        query = commands.ListEntries(run=RUN, profile=profile, segment=segment, start=len(versions))
        page = await service.rpc.ask(query)
        versions += page.history
        if page.next is None:
            return versions


def plural_pairs(change: WeblateChange, languages: bodies.LanguagesBody) -> list[tuple[str, str]]:
    """Pair the singular with the singular and the plural with the plural.

    In a language without plurals, the only form translates the plural.
    """
    sources, targets = change.source, change.target
    if not (sources and targets) or len(sources) == len(targets) <= 2:
        return list(zip(sources, targets, strict=False))
    has_zero = len(sources) > len(locale_of(languages.source).plural_form.tags | {"other"})
    here = forms_by_count(sources, languages.source, has_zero)
    there = forms_by_count(targets, change.translation, has_zero)
    # Of forms that fit no rule, the last is a plural, unless the source has no other.
    here = here or {1 if len(sources) == 1 else SEVERAL: sources[-1]}
    there = there or {SEVERAL: targets[-1]}
    return [(here[count], there[count]) for count in here if count in there]


def forms_by_count(forms: list[str], language: str, has_zero: bool) -> dict[int, str]:
    """Find the forms for one and for several, by CLDR's categories or gettext's fewer ones."""
    rule, added = locale_of(language).plural_form, {"zero"} if has_zero else set()
    for used in rule.tags | {"other"}, set(map(rule, range(1_000))):
        categories = [each for each in PLURAL_CATEGORIES if each in used | added]
        if len(categories) == len(forms):
            counts = (SEVERAL,) if rule(1) == rule(SEVERAL) else (1, SEVERAL)
            return {count: forms[categories.index(rule(count))] for count in counts}
    return {}


async def has_token(request: web.Request, fields: Json, token: str) -> bool:
    """Verify the body's signature. Weblate signs with its webhook secret, which is Base64."""
    try:
        Webhook(token).verify(await request.read(), dict(request.headers), json_parse=False)
    except (WebhookVerificationError, EmptyWebhookSecretError, ValueError):
        return False
    return True


PROTOCOL = ToolProtocol(
    "Weblate", [Endpoint("/weblate", WeblateChange, learn)], is_signed=has_token
)
