"""The client of a gateway's API, through which the command line reaches profiles."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from io import BytesIO
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import msgspec
from aiohttp import ClientError, ClientSession, ClientTimeout
from yarl import URL

from agents.gateway import backups, bodies, history
from agents.gateway.rpc import UnavailableError
from agents.tokens import TOKEN_VARIABLE, Person
from onlinemt.errors import CatstreamError, InputError
from onlinemt.memory.history import Role
from onlinemt.terms.term import TermOrigin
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

    async def terms(
        self, profile: str, search: str = "", origin: TermOrigin | None = None
    ) -> list[bodies.TermBody]:
        """Fetch every page of the profile's terms that contain `search`."""
        page, found = bodies.TermsBody([], next=0), []
        while page.next is not None:
            query = bodies.TermSearch(search, page.next, origin)
            page = await self._fetch(bodies.TermsBody, "profiles", profile, "terms", query=query)
            found += page.terms
        return found

    async def add_term(self, profile: str, term: bodies.NewTermBody) -> None:
        await self._call("POST", "profiles", profile, "terms", body=term)

    async def remove_term(self, profile: str, term: bodies.TermRemoval) -> None:
        await self._call("DELETE", "profiles", profile, "terms", query=term)

    async def report(self, profile: str, query: bodies.ReportQuery) -> bodies.ReportBody:
        return await self._fetch(bodies.ReportBody, "profiles", profile, "report", query=query)

    async def export(self, profile: str) -> bytes:
        return await self._call("GET", "profiles", profile, "tmx")

    async def work(
        self, profile: str, translator: str, query: history.PageOfPeriod
    ) -> history.EntriesBody:
        path = "profiles", profile, "translators", translator
        return await self._fetch(history.EntriesBody, *path, query=query)

    async def forget(
        self, profile: str, translator: str, period: history.Period | None = None
    ) -> None:
        await self._call("DELETE", "profiles", profile, "translators", translator, query=period)

    async def entry(self, profile: str, entry: str) -> history.EntryBody:
        return await self._fetch(history.EntryBody, "profiles", profile, "entries", entry)

    async def undo_entry(self, profile: str, entry: str) -> None:
        await self._call("DELETE", "profiles", profile, "entries", entry)

    async def doubts(self, profile: str, query: history.Paging) -> history.EntriesBody:
        return await self._fetch(history.EntriesBody, "profiles", profile, "doubts", query=query)

    async def review_entry(self, profile: str, entry: str, verdict: history.VerdictBody) -> None:
        await self._call("POST", "profiles", profile, "entries", entry, "review", body=verdict)

    async def review_term(self, profile: str, verdict: history.TermVerdictBody) -> None:
        await self._call("POST", "profiles", profile, "terms", "review", body=verdict)

    async def set_role(self, profile: str, translator: str, role: Role) -> None:
        path = "profiles", profile, "translators", translator, "role"
        await self._call("PUT", *path, body=history.RoleBody(role))

    async def delete(self, profile: str) -> None:
        await self._call("DELETE", "profiles", profile)

    async def migrate(self, profile: str, model: str) -> bodies.ProgressBody:
        body = bodies.MigrationBody(model)
        text = await self._call("POST", "profiles", profile, "migrate", body=body)
        return self._decode(text, bodies.ProgressBody)

    async def back_up(self, profile: str) -> bytes:
        return await self._call("GET", "profiles", profile, "backup")

    async def upload_backup(self, profile: str, backup: bytes, overwrite: bool) -> str:
        query = {"overwrite": str(overwrite).lower()}
        text = await self._call("POST", "profiles", profile, "restores", body=backup, query=query)
        return self._decode(text, backups.RestoreBody).id

    async def finish_restore(self, profile: str, restore: str) -> bodies.ProgressBody:
        text = await self._call("POST", "profiles", profile, "restores", restore)
        return self._decode(text, bodies.ProgressBody)

    async def list_tokens(self) -> bodies.TokensBody:
        return await self._fetch(bodies.TokensBody, "tokens")

    async def add_token(self, person: Person) -> bodies.NewTokenBody:
        return self._decode(await self._call("POST", "tokens", body=person), bodies.NewTokenBody)

    async def revoke_token(self, name: str) -> None:
        await self._call("DELETE", "tokens", name)

    async def _fetch(self, kind: type[T], *path: str, query: Any = None) -> T:
        return self._decode(await self._call("GET", *path, query=query), kind)

    async def _call(self, method: str, *path: str, body: Any = None, query: Any = None) -> bytes:
        for name in path:
            bodies.check_name(name)
        url = self._url.joinpath("v1", *(quote(name, safe="") for name in path), encoded=True)
        pair = {name: code for name, code in msgspec.to_builtins(self._pair).items() if code}
        params = pair | (msgspec.to_builtins(query) or {})
        data = BytesIO(body) if isinstance(body, bytes) else body and msgspec.json.encode(body)
        try:
            async with self._session.request(method, url, params=params, data=data) as response:
                text = await response.read()
        except (ClientError, TimeoutError) as error:
            raise CatstreamError(f"Cannot reach {self._url}: {error}.") from None
        if response.ok:
            return text
        if response.status == 401:
            raise InputError(
                f"{self._url} needs its token, or your own: set {TOKEN_VARIABLE} or --token."
            )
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


PROGRESS_SECONDS = 5  # Between two lines of progress, which may go to a log.


async def until_done(
    next_slice: Callable[[], Awaitable[bodies.ProgressBody]], progress: Callable[[int, int], None]
) -> int | None:
    """Carry a migration or a restore through, a slice at a time.

    Returns how many entries were rebuilt, or None if the first call found nothing to rebuild.
    """

    @backups.patiently
    async def ask() -> bodies.ProgressBody:
        return await next_slice()

    entries, show_at = None, monotonic()
    while not (answer := await ask()).done:
        entries = answer.entries
        if answer.rebuilt < entries and monotonic() >= show_at:
            progress(answer.rebuilt, entries)
            show_at = monotonic() + PROGRESS_SECONDS
    return entries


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
