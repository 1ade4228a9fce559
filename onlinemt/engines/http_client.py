"""Calls someone else's server, and tries again when it is busy or unreachable."""

import os
import time
from contextlib import nullcontext, suppress
from threading import BoundedSemaphore
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import msgspec
import requests
from requests import Response
from requests.adapters import DEFAULT_POOLSIZE, HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from onlinemt.errors import EngineError, InputError

__all__ = ["HttpClient", "Response", "split_address"]

FIRST_PAUSE = 0.5  # Seconds before the second attempt. Each later pause is twice as long.
# A run that is asked to wait for hours counts an error every minute, and so never looks stuck.
LONGEST_RETRY_AFTER = 60.0
PASSING_STATUSES = {408, 409, 429, 500, 502, 503, 504, 529}

T = TypeVar("T")


class HttpClient:
    """Threads may share it. The key stays in the environment, and is read for each call."""

    def __init__(
        self,
        url: str,
        key_variable: str,
        timeout: float,
        retries: int = 3,
        concurrency: int | None = None,
    ) -> None:
        self.url, self.timeout = url, timeout
        self._key_variable, self._retries = key_variable, retries
        self._slots = BoundedSemaphore(concurrency) if concurrency else nullcontext()
        self._busy_until = 0.0  # By `time.monotonic`, as the last `Retry-After` gave it.
        self._session = requests.Session()
        self._session.mount(url, HTTPAdapter(pool_maxsize=concurrency or DEFAULT_POOLSIZE))
        self._session.auth = lambda request: request  # Or ~/.netrc would replace the key.

    @property
    def key(self) -> str:
        key = os.environ.get(self._key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):  # The HTTP library's error would quote it.
            raise EngineError(f"{self._key_variable} holds a character that no key has.")
        return key

    def send(self, method: str, path: str = "", **content: Any) -> Response:
        """Any response but a passing failure. The attempts and their pauses share the timeout."""
        with self._slots:
            return self._send(method, self.url + path, content)

    def decode(self, response: Response, kind: type[T]) -> T:
        """The JSON of a call that succeeded."""
        if response.status_code != requests.codes.ok:
            raise EngineError(self.complaint(response))
        try:
            return msgspec.json.decode(response.content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise EngineError(f"{self.url} did not answer as its API should.") from None

    def complaint(self, response: Response) -> str:
        said = f"{self.url} answered {response.status_code}"
        if response.status_code in (401, 403):  # Their text may quote a part of the key.
            return f"{said}: set {self._key_variable} to a key that it accepts."
        text = response.text.replace(self.key, "…") if self.key else response.text
        return f"{said}: {' '.join(text.split())[:300]!r}."

    def _send(self, method: str, url: str, content: dict[str, Any]) -> Response:
        deadline, failure = time.monotonic() + self.timeout, f"{self.url} is busy."
        next_attempt = 0.0
        for attempt in range(1 + self._retries):
            start = max(time.monotonic(), next_attempt, self._busy_until)
            if start >= deadline:
                break
            time.sleep(max(0.0, start - time.monotonic()))
            try:
                response = self._session.request(
                    method,
                    url,
                    timeout=deadline - start,
                    allow_redirects=False,  # Users' text goes only where they said.
                    **content,
                )
            except requests.Timeout:
                raise EngineError(f"{self.url} gave no answer in {self.timeout:g} s.") from None
            except requests.RequestException as error:
                failure = f"Cannot reach {self.url}: {type(error).__name__}."
            else:
                if response.status_code not in PASSING_STATUSES:
                    return response
                failure = self.complaint(response)
                with suppress(InvalidHeader):
                    wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
                    self._busy_until = max(self._busy_until, time.monotonic() + wait)
            next_attempt = time.monotonic() + FIRST_PAUSE * 2**attempt
        if wait := max(0.0, self._busy_until - time.monotonic()):
            failure += f" It asks for a wait of {wait:.0f} s."
        raise EngineError(failure, min(wait, LONGEST_RETRY_AFTER))


def split_address(url: str, whose: str, key_variable: str) -> SplitResult:
    """The parts of an address that a user gave. No message quotes it, as it may hold a key."""
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError(f"{whose}'s address looks like http://127.0.0.1:8080.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"{whose}'s address is stored, so it may have no login and no query. "
            f"Put the key in {key_variable}."
        )
    return parts
