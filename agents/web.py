"""Serves an aiohttp application to those who may see it: this machine, or holders of a token."""

import hmac
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from hashlib import sha256
from ipaddress import ip_address

import msgspec
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from onlinemt.errors import InputError

log = logging.getLogger(__name__)


TOKEN_VARIABLE = "CATSTREAM_TOKEN"
HEALTH, READINESS = "/healthz", "/readyz"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
SIGN_IN = """<!doctype html>
<html lang="en"><title>catstream</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<h1>catstream</h1><p>This page needs the token that its server was started with.</p>{alert}
<form><label>Token <input name="token" type="password" autofocus></label> <button>Open</button>
</form></html>"""
WRONG_TOKEN = '<p role="alert"><strong>That is not the token.</strong></p>'

# Whether a call may pass that has the token, if at all, elsewhere than in a header or the query.
Admission = Callable[[web.Request, str], Awaitable[bool]]


@asynccontextmanager
async def listening(
    app: web.Application,
    host: str,
    port: int,
    token: str | None = None,
    is_ready: Callable[[], bool] = lambda: True,
    admits: Admission | None = None,
) -> AsyncIterator[str]:
    """Serve `app` behind the guard, and yield its address. Port 0 takes any free port."""
    check_exposure(host, token)
    app.middlewares.insert(0, guard(token, admits))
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


def guard(token: str | None, admits: Admission | None) -> Middleware:
    """Make the middleware that checks the token, and keeps other sites' pages out."""

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in (HEALTH, READINESS):
            return await handler(request)
        if token and request.path == "/" and "token" in request.query:
            if secrets_match(offered_token(request), token):
                raise sign_in(request, token)
            return ask_for_token(request)
        if token and secrets_match(offered_token(request), token):
            return await handler(request)
        if token and not secrets_match(
            request.cookies.get(cookie_name(token), ""), cookie_value(token)
        ):
            if admits and await admits(request, token):
                return await handler(request)
            return ask_for_token(request)
        if not token and not is_loopback(host_asked_for(request)):
            raise web.HTTPForbidden(text="Without a token, this server answers only as localhost.")
        if sent_by_another_site(request):
            raise web.HTTPForbidden(text="Other sites' pages may not call this server.")
        return await handler(request)

    return admit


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
    if request.method == "GET" and request.path == "/":
        return False
    origin = request.headers.get("Origin")
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return origin is not None and origin.partition("://")[2] != request.host


def sign_in(request: web.Request, token: str) -> web.HTTPSeeOther:
    """Trade the token in the address for a cookie."""
    redirect = web.HTTPSeeOther(request.rel_url.without_query_params("token"))
    redirect.set_cookie(cookie_name(token), cookie_value(token), httponly=True, samesite="Lax")
    return redirect


def ask_for_token(request: web.Request) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"}
    if request.path != "/":
        return web.Response(status=401, headers=headers, text="Send Authorization: Bearer TOKEN.")
    if "token" in request.query:  # A browser replaces the address, which may be nearly right.
        headers["Refresh"] = "0; url=?wrong-token"
    page = SIGN_IN.format(alert=WRONG_TOKEN if {"token", "wrong-token"} & {*request.query} else "")
    return web.Response(status=401, headers=headers, text=page, content_type="text/html")


def cookie_name(token: str) -> str:
    """Name the cookie after its token. Cookies ignore ports, so servers would share one."""
    return f"catstream-{cookie_value(token)[:8]}"


def cookie_value(token: str) -> str:
    return digest(f"cookie {token}")


def secrets_match(offered: str, wanted: str) -> bool:
    """Compare two secrets in constant time."""
    return hmac.compare_digest(digest(offered), digest(wanted))


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


def as_json(body: object, status: int = 200) -> web.Response:
    text = msgspec.json.encode(body) + b"\n"
    return web.Response(body=text, status=status, content_type="application/json")
