"""Calls an OpenAI-compatible chat server."""

import os
from typing import Any, NamedTuple

import msgspec

from onlinemt.engines.http_client import (
    REFUSING_STATUSES,
    ApiKey,
    HttpClient,
    split_address,
    wants_key,
)
from onlinemt.errors import InputError

KEY_VARIABLE = "OPENAI_API_KEY"
PROVIDER = "https://api.openai.com"
BASE_URL_VARIABLE = "OPENAI_BASE_URL"  # Where the official clients send that key.
PATH = "/chat/completions"
CONCURRENCY = 4  # As llama.cpp serves by default. More would spend their timeout in its queue.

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
    """Threads may share it."""

    def __init__(self, url: str, model: str, timeout: float) -> None:
        known = [PROVIDER, *os.environ.get(BASE_URL_VARIABLE, "").split()]
        self.key = ApiKey(KEY_VARIABLE, endpoint(url), known)
        self._http = HttpClient(self.key, timeout, concurrency=CONCURRENCY)
        self._model = model
        self._unsupported: set[str] = set()

    def complete(self, messages: list[Message], **options: Any) -> Completion:
        """Servers differ in the `options` that they take, so any that one refuses are left out."""
        dropped = set(self._unsupported)
        while True:
            kept = {name: value for name, value in options.items() if name not in dropped}
            body = {"model": self._model, "messages": messages} | kept
            response = self._http.send("POST", headers=self.key.header(), json=body)
            if response.status_code not in REFUSING_STATUSES or wants_key(response):
                break
            if not kept:
                raise InputError(self._http.complaint(response))
            dropped |= {name for name in kept if name in response.text} or set(kept)
        choices = self._http.decode(response, ChatResponse).choices
        self._unsupported = dropped
        if not choices:
            return Completion("", is_cut_off=False)
        is_cut_off = choices[0].finish_reason in ("length", "content_filter")
        return Completion(choices[0].message.content or "", is_cut_off)


def endpoint(url: str) -> str:
    """
    >>> endpoint("http://localhost:8080")
    'http://localhost:8080/v1/chat/completions'
    """
    parts = split_address(url, "A chat server", KEY_VARIABLE)
    return parts._replace(path=(parts.path.rstrip("/").removesuffix(PATH) or "/v1") + PATH).geturl()
