"""Calls someone else's server: where its key may go, and when to try again."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from threading import BoundedSemaphore
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import msgspec
import requests
from requests import Response
from requests.adapters import DEFAULT_POOLSIZE, HTTPAdapter
from tenacity import Retrying, retry_if_exception_type, wait_exponential
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from onlinemt.errors import EngineError, InputError

FIRST_PAUSE = 0.5  # Seconds before the second attempt. Each later pause is twice as long.
# A run that is asked to wait for hours counts an error every minute, and so never looks stuck.
LONGEST_RETRY_AFTER = 60.0
TEMPORARY_STATUSES = {408, 409, 429, 500, 502, 503, 504, 529}
REFUSING_STATUSES = {400, 413, 422}  # The request is at fault, so sending it again is no use.
# How a server says that a quota is used up: DeepL by a status, and by their wording OpenAI, Google
# and LibreTranslate, which bans those who keep trying.
QUOTA_STATUS = 456
QUOTA = re.compile(r"insufficient_quota|Daily Limit Exceeded|per \d+ (hour|day)|limits violations")
RATE_LIMIT = "Rate Limit Exceeded"  # Google's limit for a minute, which comes with the status 403.
SUBPATH = r"(/[\w-][\w.-]*)*/?"  # It has no `..` and no escapes, which could lead elsewhere.

T = TypeVar("T")


@dataclass(frozen=True)
class ApiKey:
    """The key for one address. It stays in the environment, and goes only where its owner said.

    That is to its provider, or under an address that the environment names. So the address in
    someone else's model folder gets no key.

    >>> provider = ["https://api.example.com"]
    >>> ApiKey("EXAMPLE_KEY", "https://api.example.com/v1", provider).is_allowed
    True
    >>> ApiKey("EXAMPLE_KEY", "https://api.example.com.example.org/v1", provider).is_allowed
    False
    """

    variable: str
    url: str
    known_urls: Sequence[str] = ()  # Those that need not be listed in `urls_variable`.

    @property
    def urls_variable(self) -> str:
        """The variable that lists, between spaces, the other addresses that may get the key."""
        return f"{self.variable}_URLS"

    @property
    def is_allowed(self) -> bool:
        named = [*self.known_urls, *os.environ.get(self.urls_variable, "").split()]
        return any(re.fullmatch(re.escape(url.rstrip("/")) + SUBPATH, self.url) for url in named)

    @property
    def is_withheld(self) -> bool:
        return self.variable in os.environ and not self.is_allowed

    @property
    def value(self) -> str:
        """The key to send. It is empty if there is none, or if it may not go to this address."""
        key = os.environ.get(self.variable, "").strip() if self.is_allowed else ""
        if not (key.isascii() and key.isprintable()):  # The HTTP library's error would quote it.
            raise EngineError(f"{self.variable} holds a character that no key has.")
        return key

    def header(self, name: str = "Authorization", prefix: str = "Bearer ") -> dict[str, str]:
        return {name: prefix + key} if (key := self.value) else {}

    def allow(self) -> None:
        """Let the key go to its address, from this process and from the workers that it starts."""
        if not self.is_allowed:
            listed = os.environ.get(self.urls_variable, "")
            os.environ[self.urls_variable] = f"{listed} {self.url}".strip()


class _TemporaryError(Exception):
    """The server is busy or unreachable, so another attempt may succeed."""


class HttpClient:
    """Calls the address of a key, and tries again while that is busy. Threads may share it."""

    def __init__(
        self, key: ApiKey, timeout: float, retries: int = 3, concurrency: int | None = None
    ) -> None:
        self.key, self.url, self.timeout, self._retries = key, key.url, timeout, retries
        self._slots = BoundedSemaphore(concurrency) if concurrency else nullcontext()
        self._busy_until = 0.0  # By `time.monotonic`, as the last `Retry-After` gave it.
        self._session = requests.Session()
        self._session.mount(self.url, HTTPAdapter(pool_maxsize=concurrency or DEFAULT_POOLSIZE))
        self._session.auth = lambda request: request  # Or ~/.netrc would replace the key.

    def send(self, method: str, path: str = "", **content: Any) -> Response:
        """Return the first response that is no temporary failure. Attempts share the timeout."""
        with self._slots:
            deadline, backoff = time.monotonic() + self.timeout, wait_exponential(FIRST_PAUSE)
            if (pause := self._busy_seconds) >= self.timeout:
                raise self._giving_up(f"{self.url} is busy.")
            time.sleep(pause)
            retrying = Retrying(
                retry=retry_if_exception_type(_TemporaryError),
                wait=lambda state: max(backoff(state), self._busy_seconds),
                stop=lambda state: (
                    state.attempt_number > self._retries
                    or time.monotonic() + state.upcoming_sleep >= deadline
                ),
                sleep=time.sleep,
                reraise=True,
            )
            try:
                return retrying(self._attempt, method, path, content, deadline)
            except _TemporaryError as error:
                raise self._giving_up(str(error)) from None

    def decode(self, response: Response, kind: type[T]) -> T:
        """Return the JSON of a call that succeeded."""
        if response.status_code != requests.codes.ok:
            raise EngineError(self.complaint(response))
        try:
            return msgspec.json.decode(response.content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise EngineError(f"{self.url} did not answer as its API should.") from None

    def complaint(self, response: Response) -> str:
        """Tell the user why a call failed, without quoting the key."""
        said, key = f"{self.url} answered {response.status_code}", self.key
        if _is_over_quota(response):
            return f"{said}: the quota is used up."
        if response.is_redirect:
            return f"{said}, a redirect, which is never followed: give the address that it means."
        if _is_over_rate(response):
            return f"{said}: too many requests."
        if not wants_key(response):
            text = response.text.replace(key.value, "…") if key.value else response.text
            return f"{said}: {' '.join(text.split())[:300]!r}."
        if not key.is_withheld:
            return f"{said}: set {key.variable} to a key that it accepts."
        return (
            f"{said}. {key.variable} was not sent, as only the model's folder names that address. "
            f"If you trust it with your key, set {key.urls_variable}={self.url}"
        )

    @property
    def _busy_seconds(self) -> float:
        return max(0.0, self._busy_until - time.monotonic())

    def _attempt(
        self, method: str, path: str, content: dict[str, Any], deadline: float
    ) -> Response:
        try:
            response = self._session.request(
                method,
                self.url + path,
                timeout=max(deadline - time.monotonic(), 0.001),  # A pause may have overrun.
                allow_redirects=False,  # Users' text and keys go only where they said.
                **content,
            )
        except requests.Timeout:
            raise EngineError(f"{self.url} gave no answer in {self.timeout:g} s.") from None
        except requests.RequestException as error:
            raise _TemporaryError(f"Cannot reach {self.url}: {type(error).__name__}.") from None
        is_temporary = response.status_code in TEMPORARY_STATUSES or _is_over_rate(response)
        if not is_temporary or _is_over_quota(response):
            return response
        self._busy_until = max(self._busy_until, time.monotonic() + _asked_wait(response))
        raise _TemporaryError(self.complaint(response))

    def _giving_up(self, failure: str) -> EngineError:
        if wait := self._busy_seconds:
            failure += f" It asks for a wait of {wait:.0f} s."
        return EngineError(failure, min(wait, LONGEST_RETRY_AFTER))


def wants_key(response: Response) -> bool:
    """Return whether a call failed for its key. Google and LibreTranslate say so with a 400."""
    status = response.status_code
    return status in (401, 403) or (status == 400 and "API key" in response.text)


def _asked_wait(response: Response) -> float:
    """Return the seconds that a server asks for. OpenAI and Azure give milliseconds, or both."""
    for header, unit in ("retry-after-ms", 0.001), ("Retry-After", 1):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", given := response.headers.get(header, "")):
            return float(given) * unit
    with suppress(InvalidHeader):
        return Retry().parse_retry_after(given)  # It may be a date.
    return 0.0


def _is_over_quota(response: Response) -> bool:
    status = response.status_code
    return status == QUOTA_STATUS or (status in (403, 429) and bool(QUOTA.search(response.text)))


def _is_over_rate(response: Response) -> bool:
    return response.status_code == 403 and RATE_LIMIT in response.text


def split_address(url: str, whose: str, key_variable: str) -> SplitResult:
    """Check and split an address that a user gave. No message quotes it, as it may hold a key."""
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or re.search(r"\s", url.strip()):
        raise InputError(f"{whose}'s address looks like http://127.0.0.1:8080.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"{whose}'s address is stored, so it may have no login and no query. "
            f"Put the key in {key_variable}."
        )
    return parts


def read_options(settings: Sequence[str], kind: type[T], usage: str) -> T:
    """Read an engine's `NAME=VALUE` settings into a struct, or fail with `usage`."""
    given = dict(setting.partition("=")[::2] for setting in settings)
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError:  # Its message could quote a key that was put there.
        raise InputError(usage) from None
