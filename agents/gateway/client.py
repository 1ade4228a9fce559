"""The client of a gateway's API, through which the command line reaches profiles."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import msgspec
from aiohttp import ClientError, ClientSession, ClientTimeout
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed
from yarl import URL

from agents.gateway import bodies
from agents.gateway.rpc import RETRY_SECONDS, UnavailableError
from agents.web import TOKEN_VARIABLE
from onlinemt.errors import CatstreamError, InputError
from onlinemt.text.languages import LanguagePair, fits

T = TypeVar("T")

ENVELOPE_BYTES = 10_000  # Room in a body for the names and the other fields around its list.


class WrongModelError(InputError):
    """The server, or a worker behind it, runs another model than the one asked for."""


ERRORS = {412: WrongModelError, 429: UnavailableError, 503: UnavailableError}


class GatewayClient:
    """Calls the API of a running gateway, for one language pair.

    Each method is one of the API's calls. A refusal raises `InputError`, and a server that is busy
    raises `UnavailableError`.
    """

    def __init__(self, session: ClientSession, url: URL, pair: bodies.PairQuery) -> None:
        self._session, self._url, self._pair = session, url, pair

    def for_pair(self, source: str | None, target: str | None) -> "GatewayClient":
        """Return a client for the model of these languages, or without any for the default."""
        return GatewayClient(self._session, self._url, bodies.PairQuery(source or "", target or ""))

    async def closest(self, source: str | None, target: str | None) -> "GatewayClient":
        """Return a client for these languages if the server has their model, or else this one."""
        wanted = LanguagePair(source or "", target or "")
        is_offered = any(fits(wanted, pair) for pair in await self.pairs())
        return self.for_pair(*wanted) if is_offered else self

    async def pairs(self) -> list[LanguagePair]:
        found = await self._fetch(bodies.LanguagePairsBody, "language-pairs")
        return [LanguagePair(pair.source, pair.target) for pair in found.pairs]

    async def languages(self) -> bodies.LanguagesBody:
        return await self._fetch(bodies.LanguagesBody, "languages")

    async def profiles(self) -> list[str]:
        return (await self._fetch(bodies.ProfilesBody, "profiles")).profiles

    async def inspect(self, profile: str) -> bodies.ProfileBody:
        return await self._fetch(bodies.ProfileBody, "profiles", profile)

    async def translate(self, batch: bodies.BatchBody) -> list[bodies.SuggestionBody]:
        text = await self._call("POST", "batch", body=batch)
        return self._decode(text, bodies.SuggestionsBody).suggestions

    async def seed(self, profile: str, seed: bodies.SeedBody) -> None:
        await self._call("POST", "profiles", profile, "pairs", body=seed)

    async def terms(self, profile: str, search: str = "") -> list[bodies.TermBody]:
        """Fetch every page of the profile's terms that contain `search`."""
        page, found = bodies.TermsBody([], next=0), []
        while page.next is not None:
            query = bodies.TermSearch(search, page.next)
            text = await self._call("GET", "profiles", profile, "terms", query=query)
            page = self._decode(text, bodies.TermsBody)
            found += page.terms
        return found

    async def add_term(self, profile: str, term: bodies.NewTermBody) -> None:
        await self._call("POST", "profiles", profile, "terms", body=term)

    async def remove_term(self, profile: str, term: bodies.TermRemoval) -> None:
        await self._call("DELETE", "profiles", profile, "terms", query=term)

    async def report(self, profile: str, query: bodies.ReportQuery) -> bodies.ReportBody:
        text = await self._call("GET", "profiles", profile, "report", query=query)
        return self._decode(text, bodies.ReportBody)

    async def export(self, profile: str) -> bytes:
        return await self._call("GET", "profiles", profile, "tmx")

    async def forget(self, profile: str, translator: str) -> None:
        await self._call("DELETE", "profiles", profile, "translators", translator)

    async def delete(self, profile: str) -> None:
        await self._call("DELETE", "profiles", profile)

    async def migrate(self, profile: str, model: str) -> bodies.ProgressBody:
        body = bodies.MigrationBody(model)
        text = await self._call("POST", "profiles", profile, "migrate", body=body)
        return self._decode(text, bodies.ProgressBody)

    async def _fetch(self, kind: type[T], *path: str) -> T:
        return self._decode(await self._call("GET", *path), kind)

    async def _call(self, method: str, *path: str, body: Any = None, query: Any = None) -> bytes:
        for name in path:
            bodies.check_name(name)
        url = self._url.joinpath("v1", *(quote(name, safe="") for name in path), encoded=True)
        pair = {name: code for name, code in msgspec.to_builtins(self._pair).items() if code}
        params = pair | (msgspec.to_builtins(query) or {})
        data = body and msgspec.json.encode(body)
        try:
            async with self._session.request(method, url, params=params, data=data) as response:
                text = await response.read()
        except (ClientError, TimeoutError) as error:
            raise CatstreamError(f"Cannot reach {self._url}: {error}.") from None
        if response.ok:
            return text
        if response.status == 401:
            raise InputError(f"{self._url} needs its token: set {TOKEN_VARIABLE} or --token.")
        kind = ERRORS.get(response.status, InputError if response.status < 429 else CatstreamError)
        raise kind(self._decode(text, bodies.ErrorBody).error)

    def _decode(self, text: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(text, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            raise CatstreamError(f"{self._url} did not answer as `catstream serve`.") from None


@asynccontextmanager
async def calling(url: str, token: str | None) -> AsyncIterator[GatewayClient]:
    """Open a client of the gateway at `url`."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    timeout = ClientTimeout(sock_connect=15, sock_read=600)
    async with ClientSession(headers=headers, timeout=timeout) as session:
        yield GatewayClient(session, parse(url), bodies.PairQuery())


def batches(items: Iterable[T], most: int) -> Iterator[list[T]]:
    """Split `items` into lists that each fit in one call, and have at most `most` items."""
    batch: list[T] = []
    size = ENVELOPE_BYTES
    for item in items:
        weight = len(msgspec.json.encode(item)) + 1
        if len(batch) == most or size + weight > bodies.MAX_BODY_BYTES:
            yield batch
            batch, size = [], ENVELOPE_BYTES
        batch.append(item)
        size += weight
    if batch:
        yield batch


def parse(text: str) -> URL:
    try:
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise InputError(f"{text} is not an address such as http://127.0.0.1:8080.")


ATTEMPTS = 5  # For one slice. A worker that is away for two minutes does not end it.
PROGRESS_SECONDS = 5  # Between two lines of progress, which may go to a log.


async def migrate_profile(
    client: GatewayClient, profile: str, model: str, progress: Callable[[int, int], None]
) -> int | None:
    """Rebuild a profile on a new model, a slice at a time.

    Returns how many entries were rebuilt, or None if the profile was on that model already.
    """
    entries, show_at = None, monotonic()
    while not (answer := await next_slice(client, profile, model)).done:
        entries = answer.entries
        if answer.rebuilt < entries and monotonic() >= show_at:
            progress(answer.rebuilt, entries)
            show_at = monotonic() + PROGRESS_SECONDS
    return entries


@retry(
    retry=retry_if_exception_type(UnavailableError),
    stop=stop_after_attempt(ATTEMPTS),
    wait=wait_fixed(RETRY_SECONDS),
    reraise=True,
)
async def next_slice(client: GatewayClient, profile: str, model: str) -> bodies.ProgressBody:
    return await client.migrate(profile, model)


class Connection(NamedTuple):
    """Where a command's profiles are: behind a running gateway, in a folder or on a cluster."""

    server: str | None
    kafka: str
    model: Path | None
    data: Path
    token: str | None
    source: str | None = None  # These two choose among a server's models.
    target: str | None = None

    @asynccontextmanager
    async def open(self, creating: bool = False) -> AsyncIterator[GatewayClient]:
        """Open a client. If no gateway runs, start a private one, so that all goes by the API."""
        async with AsyncExitStack() as stack:
            url, token = self.server, self.token
            if not url:
                # Faust and Numba take seconds to import, which a call to a server is spared.
                from agents.gateway.server import serving
                from agents.runtime.transports import connect

                self._check_folder(creating)
                token = secrets.token_urlsafe()
                opening = connect(self.kafka, self.model, workers=1, data=self.data)
                transport = await stack.enter_async_context(opening)
                url = await stack.enter_async_context(serving(transport, token=token))
            client = await stack.enter_async_context(calling(url, token))
            yield client.for_pair(self.source, self.target)

    def _check_folder(self, creating: bool) -> None:
        if self.kafka not in ("embedded", "local"):
            return
        if self.model is None:
            raise InputError(
                "Say where the profiles are: --server for a running `catstream serve`, "
                "or else the --model or --kafka that it takes."
            )
        if not (creating or self.data.is_dir()):
            raise InputError(
                f"There are no profiles in {self.data}: name their folder with --data."
            )
