"""Keeps each person to their own name and profiles, and to the calls of their rank.

A route is the administrator's unless it names a lower rank. Whatever a route sends to the agents
is then checked for its profile and its translator, so no route can forget to check them.
"""

import re
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from msgspec.structs import replace

from agents.gateway import bodies
from agents.gateway.rpc import PairClient
from agents.gateway.service import Service
from agents.tokens import ADMINISTRATOR, NOBODY, Caller, Person, Rank, TokenFile, digest
from agents.web import CALLER, HEALTH, READINESS, TOKENS
from onlinemt.errors import InputError
from onlinemt.memory.history import Role
from streams import commands
from streams.events import Outcome, PostEdit, Request, SuggestionReply
from streams.topics import RUN

# What any person may fetch besides the API and the tools' calls. None of it holds a profile's text.
OPEN_PAGES = {
    "/",
    "/static",
    "/live/static",
    "/review",
    "/editor/settings",
    "/editor/open",
    "/editor/check",
    "/editor/save",
    "/openapi.json",
    HEALTH,
    READINESS,
}
KEY_DIGITS = 24
OF_A_KEY = re.compile(rf"/key-[0-9a-f]{{{KEY_DIGITS}}}\Z")


class ForbiddenError(InputError):
    """The caller's token does not allow the call."""


def require(caller: Caller, rank: Rank) -> None:
    if caller.rank < rank:
        who = "the administrator" if rank is Rank.ADMINISTRATOR else f"a {rank.name.lower()}"
        raise ForbiddenError(f"Only {who} may make this call.")


def closed_but_for(routes: list[web.RouteDef]) -> Middleware:
    """Make the middleware that lets people reach the open pages, and routes that check a rank."""
    checking = {route.handler for route in routes}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        route = request.match_info.route  # One without a resource only answers 404 or 405.
        page = route.resource and route.resource.canonical
        if page and page not in OPEN_PAGES and route.handler not in checking:
            require(request[CALLER], Rank.ADMINISTRATOR)
        return await handler(request)

    return check


def profile_of_key(profile: str, key: str) -> str:
    """Name the profile that keeps apart what is taught under a CAT tool's private key.

    Whoever may use `profile` may use this one, but can only work out its name from the key.
    """
    return f"{profile}/key-{digest(key)[:KEY_DIGITS]}"


def with_defaults(body: Any, caller: Caller) -> Any:
    """Put a person's name and first profile into a body or a query that names none."""
    if caller == ADMINISTRATOR:
        return body
    own, default = {}, bodies.DEFAULT_TRANSLATOR
    if getattr(body, "translator", None) == default:
        own["translator"] = caller.name
    profile = getattr(body, "profile", "")
    if profile in (None, default) and profile not in caller.profiles:
        own["profile"] = caller.profiles[0]
    return replace(body, **own) if own else body


def service_for(service: Service, caller: Caller) -> Service:
    """Return the service as a caller may use it."""
    if caller == ADMINISTRATOR:
        return service
    limited = copy(service)
    limited.rpc = PersonClient(**vars(service.rpc), caller=caller)
    return limited


@dataclass(frozen=True)
class PersonClient(PairClient):
    """Sends the agents only what a person may send, and gives a reviewer's work their rank."""

    caller: Caller = NOBODY

    async def send(self, event: Request | PostEdit) -> SuggestionReply | Outcome:
        await self._admit(event)
        return await super().send(event)

    async def ask(self, command: commands.Command) -> commands.Answer:
        await self._admit(command)
        is_translator = self.caller.rank < Rank.REVIEWER
        if is_translator and isinstance(command, commands.EditTerm):
            command = replace(command, spares_others=True)
        return await super().ask(command)

    async def profiles(self) -> list[str]:
        return [name for name in await super().profiles() if name in self.caller.profiles]

    async def _admit(self, message: Request | PostEdit | commands.Command) -> None:
        rank, name, profiles = self.caller
        is_own = message.profile in profiles or OF_A_KEY.sub("", message.profile) in profiles
        if message.run != RUN or not is_own:
            raise ForbiddenError(f"This token is only for the profiles {', '.join(profiles)}.")
        if getattr(message, "translator", None) not in (None, name):
            if not isinstance(message, commands.Selecting):
                raise ForbiddenError(f"This token acts only under the name {name}.")
            require(self.caller, Rank.REVIEWER)
        if isinstance(message, PostEdit) and message.edited_at and rank < Rank.REVIEWER:
            # Dated back, it would escape an undo of the period in which it was taught.
            raise ForbiddenError("Only a reviewer may give a post-edit its `time`.")
        if rank is Rank.REVIEWER and isinstance(message, PostEdit | commands.Teaching):
            # Each time, since the profile may have been deleted or restored since the last.
            promotion = commands.SetRole(
                run=RUN, profile=message.profile, translator=name, role=Role.REVIEWER
            )
            await super().ask(promotion)


class People(NamedTuple):
    """The API's calls about who is calling, and about people's tokens."""

    caller: Caller
    file: TokenFile | None

    @classmethod
    def of(cls, request: web.Request) -> "People":
        return cls(request[CALLER], request.app[TOKENS].people)

    async def identify(self) -> bodies.CallerBody:
        """Say whose token this is."""
        rank, name, profiles = self.caller
        return bodies.CallerBody(name, rank.name.lower(), profiles or None)

    async def list_tokens(self) -> bodies.TokensBody:
        """List the people who have tokens."""
        stored = sorted(self._file().read().values(), key=lambda each: each.person.name)
        return bodies.TokensBody([bodies.TokenBody(each.person, each.time) for each in stored])

    async def add_token(self, person: Person) -> bodies.NewTokenBody:
        """Make a person's token. It is shown only this once."""
        for name in person.name, *person.profiles:
            bodies.check_name(name)
        return bodies.NewTokenBody(self._file().add(person))

    async def revoke_token(self, name: str) -> None:
        """Revoke a person's token. Their next call is refused."""
        self._file().revoke(name)

    def _file(self) -> TokenFile:
        if self.file is None:
            raise InputError("This server asks for no token: start it with CATSTREAM_TOKEN set.")
        return self.file
