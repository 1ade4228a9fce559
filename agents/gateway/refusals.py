"""Turns what went wrong into a status, and a body in the caller's format: ours or MyMemory's."""

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from agents.gateway import bodies, mymemory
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


@web.middleware
async def explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (CatstreamError, msgspec.DecodeError, UnicodeError, web.HTTPClientError) as error:
        status, reason = diagnose(error)
        resource = request.match_info.route.resource
        is_mymemory = resource is not None and resource.canonical in mymemory.PATHS
        body = mymemory.refusal(status, reason) if is_mymemory else bodies.ErrorBody(reason)
        response = as_json(body, status)
        if status in (429, 503):
            response.headers["Retry-After"] = str(RETRY_SECONDS)
        if isinstance(error, web.HTTPMethodNotAllowed):
            response.headers["Allow"] = error.headers["Allow"]
        return response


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
