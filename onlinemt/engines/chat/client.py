"""Calls an OpenAI-compatible chat server, with the options that it turns out to accept."""

import logging
import os
import re
from typing import Any

import msgspec

from onlinemt.engines.http_client import (
    REFUSING_STATUSES,
    ApiKey,
    HttpClient,
    split_address,
    wants_key,
)
from onlinemt.errors import NoTranslationError

log = logging.getLogger(__name__)

KEY_VARIABLE = "OPENAI_API_KEY"
PROVIDER = "https://api.openai.com"
BASE_URL_VARIABLE = "OPENAI_BASE_URL"  # Where the official clients send that key.
PATH = "/chat/completions"
CONCURRENCY = 4  # As llama.cpp serves by default. More would spend their timeout in its queue.

# How a server names each option that it refuses. Without `max_tokens`, which older servers need,
# the limit goes as `max_completion_tokens`, which newer OpenAI models need. It is never left out.
OPTIONS = {
    "max_tokens": re.compile(r"max_tokens"),
    "temperature": re.compile(r"temperature"),
    "response_format": re.compile(r"(?i)response.format|schema|grammar|guided|structured"),
}
# vLLM names `max_tokens` when that and the prompt overflow its context, and OpenAI when it is more
# than the model can write. Neither refuses the option.
TOO_LONG = re.compile(r"(?i)context|too (?:large|long)|model len")
FEWEST_TOKENS = 64  # A limit that is too high is halved down to this.
# The finish reasons of an answer that ended by itself. vLLM's others are `length`, `abort`, `error`
# and `repetition`, and OpenAI's `content_filter` and those for calls of tools.
FINISHED = {None, "", "stop", "eos", "eos_token", "end_turn"}

Message = dict[str, str]


class ChatMessage(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class Completion(msgspec.Struct):
    """What a chat model wrote, and why it stopped."""

    message: ChatMessage
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        return self.message.content or ""

    @property
    def is_finished(self) -> bool:
        return self.finish_reason in FINISHED


class ChatResponse(msgspec.Struct):
    choices: list[Completion]


class ChatClient:
    """Asks one model of a chat server for completions. Threads may share it."""

    def __init__(self, url: str, model: str, timeout: float) -> None:
        known = [PROVIDER, *os.environ.get(BASE_URL_VARIABLE, "").split()]
        self.key = ApiKey(KEY_VARIABLE, endpoint(url), known)
        self._http = HttpClient(self.key, timeout, concurrency=CONCURRENCY)
        self._model = model
        self._unsupported: set[str] = set()

    def complete(self, messages: list[Message], most_tokens: int, form: Any) -> Completion:
        """Return the model's answer, in the response format `form` if the server has those.

        An option is given up for good only if the server names it, and then answers without it.
        """
        dropped, suspected = set(self._unsupported), set[str]()
        while True:
            limit = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
            options = {limit: most_tokens, "temperature": 0, "response_format": form}
            kept = {name: options[name] for name in options if name not in dropped | suspected}
            body = {"model": self._model, "messages": messages} | kept
            response = self._http.send("POST", headers=self.key.header(), json=body)
            if response.status_code not in REFUSING_STATUSES or wants_key(response):
                break
            said = response.text
            named = {name for name in OPTIONS if name in kept and OPTIONS[name].search(said)}
            is_too_long = bool(TOO_LONG.search(said))
            if is_too_long and most_tokens // 2 >= FEWEST_TOKENS:
                most_tokens //= 2
            elif not is_too_long and named:
                dropped |= named
            elif not is_too_long and "response_format" in kept:
                suspected.add("response_format")
            else:
                raise NoTranslationError(self._http.complaint(response))
        choices = self._http.decode(response, ChatResponse).choices
        for name in dropped - self._unsupported - {"max_tokens"}:
            log.warning("%s refuses the option %s, which is left out.", self._model, name)
        self._unsupported = self._unsupported | dropped
        return choices[0] if choices else Completion(ChatMessage())


def endpoint(url: str) -> str:
    """Return the address for completions, given that of a server.

    >>> endpoint("http://localhost:8080")
    'http://localhost:8080/v1/chat/completions'
    """
    parts = split_address(url, "A chat server", KEY_VARIABLE)
    return parts._replace(path=(parts.path.rstrip("/").removesuffix(PATH) or "/v1") + PATH).geturl()
