"""Calls an OpenAI-compatible chat server, and tries again when it is busy or unreachable."""

import os
import time
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from onlinemt.errors import EngineError, InputError

KEY_VARIABLE = "OPENAI_API_KEY"
PATH = "/chat/completions"
FIRST_PAUSE = 0.5  # Seconds before the second attempt. Each later pause is twice as long.
ATTEMPTS = 4
PASSING_STATUSES = {408, 409, 429, 500, 502, 503, 504, 529}
REFUSING_STATUSES = {400, 413, 422}

Message = dict[str, str]


class Completion(NamedTuple):
    text: str
    is_cut_off: bool


class ChatContent(msgspec.Struct):
    content: str | None = None


class ChatChoice(msgspec.Struct):
    message: ChatContent
    finish_reason: str | None = None


class ChatResponse(msgspec.Struct):
    choices: list[ChatChoice]


class ChatClient:
    """Threads may share it. The key stays in the environment, and is read for each call."""

    def __init__(self, url: str, model: str, timeout: float) -> None:
        self._url, self._model, self._timeout = endpoint(url), model, timeout
        self._unsupported: set[str] = set()
        self._busy_until = 0.0  # By `time.monotonic`, as the last `Retry-After` gave it.

    def complete(self, messages: list[Message], **options: Any) -> Completion:
        """Servers differ in the `options` that they take, so any that one refuses are left out."""
        dropped = set(self._unsupported)
        while True:
            kept = {name: value for name, value in options.items() if name not in dropped}
            response = self._post({"model": self._model, "messages": messages} | kept)
            if response.status_code not in REFUSING_STATUSES:
                break
            if not kept:
                raise InputError(self._complaint(response))
            dropped |= {name for name in kept if name in response.text} or set(kept)
        if response.status_code != requests.codes.ok:
            raise EngineError(self._complaint(response))
        self._unsupported = dropped
        try:
            choices = msgspec.json.decode(response.content, type=ChatResponse).choices
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise EngineError(f"{self._url} did not answer as a chat server does.") from None
        if not choices:
            return Completion("", is_cut_off=False)
        is_cut_off = choices[0].finish_reason in ("length", "content_filter")
        return Completion(choices[0].message.content or "", is_cut_off)

    def _post(self, body: dict[str, Any]) -> requests.Response:
        """All the attempts and the pauses between them share the timeout."""
        deadline, failure = time.monotonic() + self._timeout, f"{self._url} is busy."
        next_attempt = 0.0
        for attempt in range(ATTEMPTS):
            start = max(time.monotonic(), next_attempt, self._busy_until)
            if start >= deadline:
                break
            time.sleep(max(0.0, start - time.monotonic()))
            try:
                response = requests.post(
                    self._url,
                    json=body,
                    auth=_authorize,
                    timeout=deadline - start,
                    allow_redirects=False,  # Users' text goes only where they said.
                )
            except requests.Timeout:
                raise EngineError(f"{self._url} gave no answer in {self._timeout:g} s.") from None
            except requests.RequestException as error:
                failure = f"Cannot reach {self._url}: {type(error).__name__}."
            else:
                if response.status_code not in PASSING_STATUSES:
                    return response
                failure = self._complaint(response)
                with suppress(InvalidHeader):
                    wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
                    self._busy_until = max(self._busy_until, time.monotonic() + wait)
            next_attempt = time.monotonic() + FIRST_PAUSE * 2**attempt
        if (wait := self._busy_until - time.monotonic()) > 0:
            failure += f" It asks for a wait of {wait:.0f} s."
        raise EngineError(failure)

    def _complaint(self, response: requests.Response) -> str:
        said = f"{self._url} answered {response.status_code}"
        if response.status_code in (401, 403):  # Their text may quote a part of the key.
            return f"{said}: set {KEY_VARIABLE} to a key that may use {self._model}."
        text = response.text.replace(_key(), "…") if _key() else response.text
        return f"{said}: {' '.join(text.split())[:300]!r}."


def endpoint(url: str) -> str:
    """
    >>> endpoint("http://localhost:8080")
    'http://localhost:8080/v1/chat/completions'
    """
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    # The messages leave the address out, as it may hold a key.
    if not is_address:
        raise InputError("A chat server's address looks like http://127.0.0.1:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "A chat server's address is stored, so it may have no login and no query. "
            f"Put the key in {KEY_VARIABLE}."
        )
    return parts._replace(path=(parts.path.rstrip("/").removesuffix(PATH) or "/v1") + PATH).geturl()


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):  # The HTTP library's own error would quote it.
        raise EngineError(f"{KEY_VARIABLE} holds a character that no key has.")
    return key


def _authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
    if key := _key():
        request.headers["Authorization"] = f"Bearer {key}"
    return request
