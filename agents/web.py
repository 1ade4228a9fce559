"""Serves an aiohttp application to those who may see it: this machine, or holders of a token."""

import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from ipaddress import ip_address

import msgspec
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from agents.tokens import (
    ADMINISTRATOR,
    NOBODY,
    TOKEN_VARIABLE,
    Caller,
    TokenFile,
    Tokens,
    cookie_of,
)
from onlinemt.errors import InputError

log = logging.getLogger(__name__)


TOKENS, CALLER = web.AppKey("tokens", Tokens), web.RequestKey("caller", Caller)
HEALTH, READINESS = "/healthz", "/readyz"
FRONT_PAGES = "/", "/review"  # A person may follow a link to these, and sign in there.
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
SIGN_IN = """<!doctype html>
<html lang="en"><title>catstream</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<h1>catstream</h1><p>This page needs your own token, or the one that its server was started with.
</p>{alert}
<form><label>Token <input name="token" type="password" autofocus></label> <button>Open</button>
</form></html>"""
WRONG_TOKEN = '<p role="alert"><strong>That is not the token.</strong></p>'

# Finds who made a call that has its token, if at all, elsewhere than in a header or the query.
Admission = Callable[[web.Request, Tokens], Awaitable[Caller | None]]


@asynccontextmanager
async def listening(
    app: web.Application,
    host: str,
    port: int,
    token: str | None = None,
    is_ready: Callable[[], bool] = lambda: True,
    admits: Admission | None = None,
    people: TokenFile | None = None,
) -> AsyncIterator[str]:
    """Serve `app` behind the guard, and yield its address. Port 0 takes any free port."""
    check_exposure(host, token)
    app[TOKENS] = Tokens(token, people if token else None)
    app.middlewares.insert(0, guard(app[TOKENS], admits))
    async with listening_openly(app, host, port, is_ready) as url:
        yield url


@asynccontextmanager
async def listening_openly(
    app: web.Application, host: str, port: int, is_ready: Callable[[], bool]
) -> AsyncIterator[str]:
    """Serve `app` and the two probes with no guard, and yield the address."""

    async def probe(request: web.Request) -> web.Response:
        is_well = request.path == HEALTH or is_ready()
        return web.Response(text="ok") if is_well else web.Response(status=503, text="not ready")

    app.on_response_prepare.append(add_headers)
    app.add_routes([web.get(HEALTH, probe), web.get(READINESS, probe)])
    log.addFilter(quotes_no_request)  # A request may hold the token, so none is logged.
    runner = web.AppRunner(app, logger=log, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, OverflowError, UnicodeError) as error:
            raise InputError(f"Cannot listen on {host}, port {port}: {error}") from None
        yield str(URL.build(scheme="http", host=host or "localhost", port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()


def quotes_no_request(record: logging.LogRecord) -> bool:
    """Filter out aiohttp's errors about malformed requests, which may quote the token."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def check_exposure(host: str, token: str | None) -> None:
    """Refuse to listen beyond loopback without a token."""
    if not token and not is_loopback(host):
        raise InputError(
            f"Listening on {host or 'every address'} would show users' text to other machines: "
            f"set {TOKEN_VARIABLE} or --token."
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(tokens: Tokens, admits: Admission | None) -> Middleware:
    """Make the middleware that sets a request's `CALLER`, and keeps other sites' pages out."""

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in (HEALTH, READINESS):
            request[CALLER] = NOBODY
        elif not tokens.administrator:
            if not is_loopback(host_asked_for(request)):
                reason = "Without a token, this server answers only as localhost."
                raise web.HTTPForbidden(text=reason)
            check_site(request)
            request[CALLER] = ADMINISTRATOR
        elif request.path in FRONT_PAGES and "token" in request.query:
            return sign_in(request, tokens)
        elif caller := await identify(request, tokens, admits):
            request[CALLER] = caller
        else:
            return ask_for_token(request)
        return await handler(request)

    return admit


async def identify(request: web.Request, tokens: Tokens, admits: Admission | None) -> Caller | None:
    """Find whose token a call has: in a header or the query, in a cookie, or in a tool's way."""
    if caller := tokens.holder(offered_token(request)):
        return caller
    if caller := tokens.holder_of_cookie(request.cookies.get(cookie_name(tokens), "")):
        check_site(request)
        return caller
    return await admits(request, tokens) if admits else None


def check_site(request: web.Request) -> None:
    if sent_by_another_site(request):
        raise web.HTTPForbidden(text="Other sites' pages may not call this server.")


def host_asked_for(request: web.Request) -> str:
    """Return the Host header's name, which gives away a site that points its name at loopback."""
    return re.sub(r":\d+$", "", request.host).strip("[]")


def offered_token(request: web.Request) -> str:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials
    return request.query.get("token") or request.query.get("key", "")  # MyMemory's name for it.


def sent_by_another_site(request: web.Request) -> bool:
    """Return whether another site's page made this call, other than by a link to our page.

    Browsers attach cookies to, and reach loopback for, any page that asks.
    """
    if request.method == "GET" and request.path in FRONT_PAGES:
        return False
    origin = request.headers.get("Origin")
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return origin is not None and origin.partition("://")[2] != request.host


def sign_in(request: web.Request, tokens: Tokens) -> web.Response:
    """Trade the token in the address for a cookie."""
    if not tokens.holder(token := offered_token(request)):
        return ask_for_token(request)
    redirect = web.HTTPSeeOther(request.rel_url.without_query_params("token"))
    redirect.set_cookie(cookie_name(tokens), cookie_of(token), httponly=True, samesite="Lax")
    raise redirect


def ask_for_token(request: web.Request) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"}
    if request.path not in FRONT_PAGES:
        return web.Response(status=401, headers=headers, text="Send Authorization: Bearer TOKEN.")
    if "token" in request.query:  # A browser replaces the address, which may be nearly right.
        headers["Refresh"] = "0; url=?wrong-token"
    page = SIGN_IN.format(alert=WRONG_TOKEN if {"token", "wrong-token"} & {*request.query} else "")
    return web.Response(status=401, headers=headers, text=page, content_type="text/html")


def cookie_name(tokens: Tokens) -> str:
    """Name the cookie after its server's token, since cookies ignore ports."""
    return f"catstream-{cookie_of(tokens.administrator or '')[:8]}"


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


def as_json(body: object, status: int = 200) -> web.Response:
    text = msgspec.json.encode(body) + b"\n"
    return web.Response(body=text, status=status, content_type="application/json")
