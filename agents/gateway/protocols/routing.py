"""Turns an HTTP request into a call of one protocol's endpoint."""

from collections import defaultdict
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from agents.gateway import api
from agents.gateway.access import require, service_for
from agents.gateway.api import PROFILE, names, pattern
from agents.gateway.protocols import apertium, libretranslate, mymemory, weblate
from agents.gateway.protocols.endpoint import Endpoint, Json, ToolProtocol
from agents.gateway.service import Service
from agents.tokens import ADMINISTRATOR, NOBODY, Caller, Rank, Tokens
from agents.web import CALLER, TOKENS, as_json
from onlinemt.errors import InputError

PROTOCOLS = mymemory.PROTOCOL, libretranslate.PROTOCOL, apertium.PROTOCOL, weblate.PROTOCOL

Candidate = tuple[ToolProtocol, Endpoint]


def by_path() -> dict[str, list[Candidate]]:
    """Group the endpoints by path. LibreTranslate and Apertium both have `/translate`."""
    found = defaultdict[str, list[Candidate]](list)
    for base in "", PROFILE:
        for protocol in PROTOCOLS:
            for endpoint in protocol.endpoints:
                found[base + endpoint.path].append((protocol, endpoint))
    return dict(found)


PATHS = by_path()


def routes(service: Service) -> list[web.RouteDef]:
    return [web.get("/omegat.groovy", omegat_script)] + [
        web.route(method, pattern(path), handler(service, candidates))
        for path, candidates in PATHS.items()
        for method in ("GET", "POST")
    ]


async def omegat_script(request: web.Request) -> web.FileResponse:
    require(request[CALLER], Rank.TRANSLATOR)
    return web.FileResponse(Path(__file__).with_name("omegat.groovy"))


def handler(service: Service, candidates: list[Candidate]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        protocol, _ = candidates[0]
        try:
            fields = await read_fields(request)
            protocol, endpoint = choose(candidates, fields)
            require(caller := request[CALLER], endpoint.needs)
            fields = without_tokens(fields, protocol, request.app[TOKENS])
            default = protocol.default_profile
            if caller.profiles:  # A tool's own name for a person may be a number, or a login.
                fields[protocol.translator_field], default = caller.name, caller.profiles[0]
            call = msgspec.convert(fields, endpoint.takes)
            profile = names(request).get("profile", default)
            return as_json(await endpoint.action(service_for(service, caller), call, profile))
        except api.EXPLAINED as error:
            return api.refuse(error, protocol.refusal)

    return handle


def without_tokens(fields: Json, protocol: ToolProtocol, tokens: Tokens) -> Json:
    """Take the tokens out of a call's fields, leaving any other keys that stand beside them."""
    keys = f",{fields.get(protocol.token_field, '')},"
    for token in filter(tokens.holder, protocol.tokens_in(keys[1:-1])):
        keys = keys.replace(f",{token},", ",")
    return fields | {protocol.token_field: keys[1:-1]}


async def admits(request: web.Request, tokens: Tokens) -> Caller | None:
    """Find who made a tool's call, by a token in the tool's own way. A public one needs none."""
    resource = request.match_info.route.resource
    if resource is None or resource.canonical not in PATHS:
        return None
    try:
        fields = await read_fields(request)
    except (InputError, msgspec.DecodeError, UnicodeError):
        return None
    protocol, endpoint = choose(PATHS[resource.canonical], fields)
    if protocol.is_signed:
        is_signed = await protocol.is_signed(request, fields, tokens.administrator or "")
        return ADMINISTRATOR if is_signed else None
    offered = protocol.tokens_in(str(fields.get(protocol.token_field, "")))
    # A MateCat job may have the administrator's token beside the user's own.
    holders = sorted(filter(None, map(tokens.holder, offered)), key=ADMINISTRATOR.__eq__)
    return next(iter(holders), NOBODY if endpoint.needs is Rank.NOBODY else None)


async def read_fields(request: web.Request) -> Json:
    """Gather the fields of the query and of the body, which is JSON or a form of either kind."""
    if request.content_type == "application/json" and (body := await request.read()):
        return {**request.query, **msgspec.json.decode(body, type=Json)}
    try:
        return {**request.query, **await request.post()}
    except (ValueError, LookupError) as error:
        raise InputError(f"The form cannot be read: {error}") from None


def choose(candidates: list[Candidate], fields: Json) -> Candidate:
    """Choose the endpoint that knows most of the call's fields, or the first of equals."""
    return max(candidates, key=lambda each: len(fields.keys() & each[1].takes.__struct_fields__))
