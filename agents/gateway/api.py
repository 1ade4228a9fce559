"""The JSON API: its routes, how a call reaches the service, and how a failure becomes a status."""

from collections.abc import Awaitable, Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from agents.gateway import backups, bodies, history, why
from agents.gateway.access import ForbiddenError, People, require, service_for, with_defaults
from agents.gateway.rpc import RETRY_SECONDS, BusyProfileError
from agents.gateway.service import NotFoundError, Service
from agents.tokens import Person, Rank, UnknownPersonError
from agents.web import CALLER, as_json
from onlinemt.errors import CatstreamError, InputError
from streams.codec import DISK, ENGINE, RefusedError

TMX, CSV, GZIP = "application/x-tmx+xml", "text/csv", "application/gzip"
PAIR = bodies.PairQuery.__struct_fields__
PIECES_PER_WRITE = 500


class Route(NamedTuple):
    """One call of the API. Its handler and its OpenAPI description are both made from this."""

    method: str
    path: str
    # Takes the service, the query and the body if there are any, and then the path's names.
    action: Callable[..., Awaitable[Any]]
    takes: type | str | None = None  # A type for JSON, or the media type of a file.
    gives: type | str | None = None  # Likewise.
    query: type | None = None
    needs: Rank = Rank.ADMINISTRATOR

    @property
    def is_about_people(self) -> bool:
        """Whether the action takes `People` in place of a language pair's service."""
        return self.action in vars(People).values()


def open_to(rank: Rank, *routes: Route) -> list[Route]:
    return [route._replace(needs=rank) for route in routes]


PROFILE = "/v1/profiles/{profile}"
TERMS, REPORT, RESTORES = PROFILE + "/terms", PROFILE + "/report", PROFILE + "/restores"
WORK, ENTRY = PROFILE + "/translators/{translator}", PROFILE + "/entries/{entry}"
FOR_TRANSLATORS = open_to(
    Rank.TRANSLATOR,
    Route("POST", "/v1/translate", Service.translate, bodies.SegmentBody, bodies.SuggestionBody),
    Route("POST", "/v1/batch", Service.translate_batch, bodies.BatchBody, bodies.SuggestionsBody),
    Route("POST", "/v1/post-edit", Service.post_edit, bodies.PostEditBody, bodies.OutcomeBody),
    Route("POST", "/v1/check", Service.check, bodies.CheckBody, bodies.WarningsBody),
    Route("POST", "/v1/why", why.explain, why.WhyBody, why.ExplanationBody),
    Route("GET", "/v1/me", People.identify, gives=bodies.CallerBody),
    Route("GET", "/v1/languages", Service.languages, gives=bodies.LanguagesBody),
    Route("GET", "/v1/language-pairs", Service.list_pairs, gives=bodies.LanguagePairsBody),
    Route("GET", "/v1/profiles", Service.list_profiles, gives=bodies.ProfilesBody),
    Route("GET", PROFILE, Service.inspect, gives=bodies.ProfileBody),
    Route("GET", TERMS, Service.list_terms, gives=bodies.TermsBody, query=bodies.TermSearch),
    Route("POST", TERMS, Service.add_term, takes=bodies.NewTermBody),
    Route("DELETE", TERMS, Service.remove_term, query=bodies.TermRemoval),
    Route("GET", WORK, history.list_work, gives=history.EntriesBody, query=history.PageOfPeriod),
    Route("DELETE", WORK, history.forget, query=history.Period),
    Route("GET", ENTRY, history.show_entry, gives=history.EntryBody),
    Route("DELETE", ENTRY, history.undo_entry),
)
FOR_REVIEWERS = open_to(
    Rank.REVIEWER,
    Route(
        "GET", PROFILE + "/doubts", history.list_doubts, None, history.EntriesBody, history.Paging
    ),
    Route("POST", ENTRY + "/review", history.review_entry, takes=history.VerdictBody),
    Route("POST", TERMS + "/review", history.review_term, takes=history.TermVerdictBody),
    Route("POST", PROFILE + "/pairs", Service.seed, takes=bodies.SeedBody),
    Route("GET", REPORT, Service.report, gives=bodies.ReportBody, query=bodies.ReportQuery),
    Route("GET", REPORT + ".csv", Service.report_as_csv, gives=CSV, query=bodies.ReportQuery),
    Route("GET", PROFILE + "/tmx", Service.export, gives=TMX),
)
ROUTES = [
    *FOR_TRANSLATORS,
    *FOR_REVIEWERS,
    Route("DELETE", PROFILE, Service.delete),
    Route("PUT", WORK + "/role", history.set_role, takes=history.RoleBody),
    Route("POST", PROFILE + "/migrate", Service.migrate, bodies.MigrationBody, bodies.ProgressBody),
    Route("GET", PROFILE + "/backup", backups.back_up, gives=GZIP),
    Route("POST", RESTORES, backups.upload_backup, GZIP, backups.RestoreBody, backups.RestoreQuery),
    Route("POST", RESTORES + "/{restore}", backups.finish_restore, gives=bodies.ProgressBody),
    Route("GET", "/v1/tokens", People.list_tokens, gives=bodies.TokensBody),
    Route("POST", "/v1/tokens", People.add_token, Person, bodies.NewTokenBody),
    Route("DELETE", "/v1/tokens/{name}", People.revoke_token),
]


def routes(service: Service) -> list[web.RouteDef]:
    return [web.route(each.method, pattern(each.path), handler(service, each)) for each in ROUTES]


def pattern(path: str) -> str:
    """Make a path's variables accept braces, which aiohttp's own pattern leaves out."""
    return path.replace("}", ":[^/]+}")


def handler(service: Service, route: Route) -> Handler:
    """Make a route's handler, which checks all of a call before it does anything."""

    async def handle(request: web.Request) -> web.StreamResponse:
        require(caller := request[CALLER], route.needs)
        data = await read_body(request, route.takes)
        languages, query = read_query(request, route.query or bodies.Nothing)
        given = [query] if route.query else []
        if kind := route.takes:
            given.append(data if isinstance(kind, str) else msgspec.json.decode(data, type=kind))
        arguments, in_path = [with_defaults(each, caller) for each in given], names(request)
        result = await route.action(await receiver(request, languages), *arguments, **in_path)
        if isinstance(result, bytes):
            return web.Response(body=result, content_type=GZIP)
        if isinstance(route.gives, str):
            return await stream(request, result, route.gives)
        return as_json(result) if route.gives else web.Response(status=204)

    async def receiver(request: web.Request, languages: list[str]) -> Service | People:
        if not route.is_about_people:
            own = service_for(service, request[CALLER])
            return await own.for_pair(*languages) if any(languages) else own
        if any(languages):
            raise InputError("A token is for every language pair, so this call takes none.")
        return People.of(request)

    return handle


async def read_body(request: web.Request, kind: type | str | None) -> bytes:
    if isinstance(kind, str):  # A backup, which is as large as its profile.
        return await request.content.read()
    data = await request.read()
    if kind is None and data.strip() not in (b"", b"{}"):
        raise InputError("This call takes no body.")
    return data


def read_query(request: web.Request, kind: type) -> tuple[list[str], Any]:
    """Return the languages that the query names, and its other parameters as a `kind`.

    Whatever is unknown or ambiguous is refused: ignoring it could widen what a call deletes.
    """
    query = dict(request.query)
    if len(query) < len(request.query):
        raise InputError("The query has a parameter twice.")
    if "" in map(query.get, PAIR):
        raise InputError("The query's language is empty.")
    languages = [query.pop(name, "") for name in PAIR]
    query.pop("token", None)  # The server's guard has checked it.
    try:
        return languages, msgspec.convert(query, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The query is refused: {error}") from None


def names(request: web.Request) -> dict[str, str]:
    """Return the names in the call's path, once they are checked."""
    found = msgspec.convert(dict(request.match_info), dict[str, bodies.Name])
    for name in found.values():
        bodies.check_name(name)
    return found


async def stream(request: web.Request, pieces: Iterator[str], kind: str) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": kind})
    await response.prepare(request)
    while text := "".join(islice(pieces, PIECES_PER_WRITE)):
        await response.write(text.encode())
    return response


STATUS_OF_CAUSE = {
    "forbidden": 403,
    "unknown-term": 404,
    "unknown-entry": 404,
    "exists": 409,
    "interrupted": 410,
    "model": 409,
    "wrong-model": 412,
    "too-large": 413,
    "error": 500,
    ENGINE: 503,
    DISK: 503,
}
EXPLAINED = CatstreamError, msgspec.DecodeError, UnicodeError, web.HTTPClientError


@web.middleware
async def explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Answer a call that fails with a status and a reason."""
    try:
        return await handler(request)
    except EXPLAINED as error:
        return refuse(error, plain)


def refuse(error: Exception, body: Callable[[int, str], object]) -> web.Response:
    status, reason = diagnose(error)
    response = as_json(body(status, reason), status)
    if status in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    if isinstance(error, web.HTTPMethodNotAllowed):
        response.headers["Allow"] = error.headers["Allow"]
    return response


def plain(status: int, reason: str) -> bodies.ErrorBody:
    return bodies.ErrorBody(reason)


def diagnose(error: Exception) -> tuple[int, str]:
    """Return the HTTP status and the message for an error."""
    match error:
        case web.HTTPRequestEntityTooLarge():
            return 413, f"A call may have at most {bodies.MAX_BODY_BYTES:,} bytes."
        case web.HTTPClientError():
            return error.status, f"{error.reason}. /openapi.json describes the API."
        case UnicodeError():
            return 400, "The text is not UTF-8."
        case RefusedError():
            return STATUS_OF_CAUSE.get(error.cause, 400), str(error)
        case ForbiddenError():
            return 403, str(error)
        case NotFoundError() | UnknownPersonError():
            return 404, str(error)
        case InputError() | msgspec.DecodeError():
            return 400, str(error)
        case BusyProfileError():
            return 429, str(error)
    return 503, str(error)
