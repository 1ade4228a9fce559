"""Calls an OpenAI-compatible chat server."""

from typing import Any, NamedTuple

import msgspec

from onlinemt.engines.http_client import HttpClient, split_address
from onlinemt.errors import InputError

KEY_VARIABLE = "OPENAI_API_KEY"
PATH = "/chat/completions"
REFUSING_STATUSES = {400, 413, 422}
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
        self._http = HttpClient(endpoint(url), KEY_VARIABLE, timeout, concurrency=CONCURRENCY)
        self._model = model
        self._unsupported: set[str] = set()

    def complete(self, messages: list[Message], **options: Any) -> Completion:
        """Servers differ in the `options` that they take, so any that one refuses are left out."""
        dropped, key = set(self._unsupported), self._http.key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        while True:
            kept = {name: value for name, value in options.items() if name not in dropped}
            body = {"model": self._model, "messages": messages} | kept
            response = self._http.send("POST", headers=headers, json=body)
            if response.status_code not in REFUSING_STATUSES:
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
