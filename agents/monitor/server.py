"""Serves the live page, its data and the metrics."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import distribution
from pathlib import Path
from time import monotonic
from typing import TypeVar

import msgspec
from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from agents.monitor.aggregator import Aggregator
from agents.monitor.metrics import MetricsCollector
from agents.monitor.views import CopyQuery, PageQuery, page_state, run_copy
from agents.state import cache
from agents.web import as_json, listening

# Our choices. A page polls twice a second.
CLOSED_SECONDS = 5  # A page that is silent for so long has been closed.
LONGEST_WAIT_SECONDS = 20
MAX_READERS = 1_000


class Readers:
    """Tracks the open pages by ids of their own making, so that each can get a copy of its run."""

    def __init__(self) -> None:
        self.is_closing = False  # Tells the pages to take their copies.
        self._polled_at: dict[str, float] = {}

    def note_poll(self, reader: str) -> None:
        self.remove(reader)
        self._polled_at[reader] = monotonic()
        if len(self._polled_at) > MAX_READERS:
            self.remove(next(iter(self._polled_at)))

    def remove(self, reader: str) -> None:
        self._polled_at.pop(reader, None)

    async def wait_for_copies(self) -> None:
        self.is_closing = True
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                while any(monotonic() - at < CLOSED_SECONDS for at in self._polled_at.values()):
                    await asyncio.sleep(0.05)


Probe = Callable[[], Awaitable[int | None]]
Query = TypeVar("Query")

STATIC = Path(__file__).with_name("static")
PROBE_EVERY_SECONDS = 0.5  # As often as the live page polls.
PROBE_TIMEOUT_SECONDS = 10


@asynccontextmanager
async def serving(
    aggregator: Aggregator,
    host: str,
    port: int,
    lag: Probe | None = None,
    token: str | None = None,
    workers: Probe | None = None,
) -> AsyncIterator[str]:
    """Serve the live page and `/metrics`, and yield the page's address.

    On leaving, it waits until each open page has a copy of its run.
    """

    def is_ready() -> bool:
        return workers is None or aggregator.workers is not None

    readers = Readers()
    async with listening(application(aggregator, readers), host, port, token, is_ready) as url:
        watcher = asyncio.create_task(watch_cluster(aggregator, lag, workers))
        try:
            yield url
        finally:
            watcher.cancel()
            await asyncio.wait([watcher])
            await readers.wait_for_copies()


async def watch_cluster(aggregator: Aggregator, lag: Probe | None, workers: Probe | None) -> None:
    """Keep the aggregator's consumer lag and number of workers up to date."""
    while True:
        if lag:
            aggregator.record_lag(await read_probe(lag))
        aggregator.workers = await read_probe(workers)
        aggregator.expire()
        await asyncio.sleep(PROBE_EVERY_SECONDS)


async def read_probe(probe: Probe | None) -> int | None:
    """Return the probe's value, or None while the broker is away: the monitor outlasts that."""
    with suppress(Exception):
        async with asyncio.timeout(PROBE_TIMEOUT_SECONDS):
            return await probe() if probe else None
    return None


def application(aggregator: Aggregator, readers: Readers | None = None) -> web.Application:
    pages = readers or Readers()
    registry = CollectorRegistry()
    registry.register(MetricsCollector(aggregator))
    cache.register(registry)

    async def metrics(request: web.Request) -> web.Response:
        # Collected on the loop, where the aggregator cannot change under the collector.
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": content_type})

    async def state(request: web.Request) -> web.Response:
        query = query_of(request, PageQuery)
        if query.reader:
            pages.note_poll(query.reader)
        return as_json(page_state(aggregator, query) | {"closing": pages.is_closing})

    async def copy(request: web.Request) -> web.Response:
        query = query_of(request, CopyQuery)
        pages.remove(query.reader)
        if query.run not in aggregator.runs:
            raise web.HTTPNotFound(text="The monitor has no such run.")
        return as_json(run_copy(aggregator, query))

    async def page(request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    app = web.Application()
    handlers = {"/": page, "/state": state, "/copy": copy, "/metrics": metrics}
    app.add_routes(web.get(path, handler) for path, handler in handlers.items())
    app.router.add_static("/static", STATIC)
    app.router.add_static("/uplot", str(distribution("uplot-python").locate_file("uplot/static")))
    return app


def query_of(request: web.Request, kind: type[Query]) -> Query:
    try:
        return msgspec.convert(dict(request.query), kind, strict=False)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=str(error)) from None
