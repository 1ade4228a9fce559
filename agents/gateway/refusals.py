"""Turns what went wrong into a status, and a body in the caller's format."""

from collections.abc import Callable

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from agents.gateway import bodies
from agents.gateway.api import as_json
from agents.gateway.rpc import RETRY_SECONDS, BusyProfileError
from agents.gateway.service import NotFoundError
from onlinemt.errors import CatstreamError, InputError
from streams.codec import DISK, ENGINE, RefusedError

STATUS_OF_CAUSE = {
    "unknown-term": 404,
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
    match error:
        case web.HTTPRequestEntityTooLarge():
            return 413, f"A call may have at most {bodies.MAX_BODY_BYTES:,} bytes."
        case web.HTTPClientError():
            return error.status, f"{error.reason}. /openapi.json describes the API."
        case UnicodeError():
            return 400, "The text is not UTF-8."
        case RefusedError():
            return STATUS_OF_CAUSE.get(error.cause, 400), str(error)
        case NotFoundError():
            return 404, str(error)
        case InputError() | msgspec.DecodeError():
            return 400, str(error)
        case BusyProfileError():
            return 429, str(error)
    return 503, str(error)
