"""Receives the changes that Weblate's Webhook add-on sends, and learns the finished ones."""

from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct
from standardwebhooks import Webhook, WebhookVerificationError
from standardwebhooks.webhooks import EmptyWebhookSecretError
from xxhash import xxh3_64_hexdigest

from agents.gateway import bodies
from agents.gateway.protocols.endpoint import Endpoint, Json, ToolProtocol, teach
from agents.gateway.service import Service
from onlinemt.text.languages import UnknownPairError

# A person finished the translation. Weblate has other actions for one that still needs editing,
# that a machine made or that was uploaded. It names them in English, whatever its own language.
FINISHED = "Translation added", "Translation changed", "Translation approved", "Suggestion accepted"

Forms = Annotated[list[str], Meta(description="One text, or each of its plural forms.")]


class WeblateChange(Struct, kw_only=True):
    """Teach a translation that was saved in Weblate. Other changes are skipped."""

    action: str
    source: Forms = []
    target: Forms = []
    translation: Annotated[str, Meta(description="The target language.")] = ""
    source_language: Annotated[str, Meta(description="For the query: Weblate omits it.")] = ""
    author: str = ""
    project: str = ""
    component: str = ""
    context: str = ""

    @property
    def id(self) -> str:
        """Identify the string, so that a translator's next change to it replaces this one."""
        return xxh3_64_hexdigest("\0".join([self.project, self.component, self.context]).encode())


async def learn(service: Service, change: WeblateChange, profile: str | None) -> Json:
    """Teach a finished translation. Weblate keeps the answer in the add-on's activity log."""
    if change.action not in FINISHED or not change.translation:
        return {"learned": 0, "skipped": "The change is not a finished translation."}
    try:
        service = await service.for_pair(change.source_language, change.translation)
    except UnknownPairError as error:
        return {"learned": 0, "skipped": str(error)}
    whose = {"translator": change.author or bodies.DEFAULT_TRANSLATOR, "profile": profile}
    context = bodies.fitting_context(change.context)
    pairs = [pair for pair in plural_pairs(change) if all(map(str.strip, pair))]
    for source, target in pairs:
        await teach(service, source, target, id=change.id, context=context, **whose)
    return {"learned": len(pairs)}


def plural_pairs(change: WeblateChange) -> list[tuple[str, str]]:
    """Pair up the plural forms, or only the last if the two sides have different numbers.

    Weblate does not say which form is the singular, but the last is a plural or the only form.
    """
    if len(change.source) == len(change.target):
        return list(zip(change.source, change.target, strict=True))
    return list(zip(change.source[-1:], change.target[-1:], strict=False))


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
