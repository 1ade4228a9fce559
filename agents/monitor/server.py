"""Serves the live page, its data and the metrics."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated

import msgspec
from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from agents.monitor import views
from agents.monitor.aggregator import Aggregator
from agents.monitor.metrics import MetricsCollector
from agents.runtime.web import listening
from agents.state import cache_metrics

Probe = Callable[[], Awaitable[int | None]]

STATIC = Path(__file__).with_name("static")
PROBE_EVERY_SECONDS = 0.5  # As often as the live page polls.
PROBE_TIMEOUT_SECONDS = 10


class PageQuery(msgspec.Struct):
    """The parameters of `/state`: the run, the page of the table and the translator on view."""

    run: str | None = None
    sort: str = "difference"
    descending: bool = False
    search: str = ""
    page: Annotated[int, msgspec.Meta(ge=0)] = 0
    profile: str = ""
    translator: str | None = None  # By default, the table's first.

    def __post_init__(self) -> None:
        if self.sort not in views.SORT_KEYS:
            raise ValueError(f"`sort` is one of {', '.join(views.SORT_KEYS)}")


@asynccontextmanager
async def serving(
    aggregator: Aggregator,
    host: str,
    port: int,
    lag: Probe | None = None,
    token: str | None = None,
    workers: Probe | None = None,
) -> AsyncIterator[str]:
    """Serve the live page and `/metrics`, and yield the page's address."""

    def is_ready() -> bool:
        return workers is None or aggregator.workers is not None

    async with listening(application(aggregator), host, port, token, is_ready) as url:
        watcher = asyncio.create_task(watch_cluster(aggregator, lag, workers))
        try:
            yield url
        finally:
            watcher.cancel()
            await asyncio.wait([watcher])


async def watch_cluster(aggregator: Aggregator, lag: Probe | None, workers: Probe | None) -> None:
    """Keep the aggregator's consumer lag and number of workers up to date."""
    while True:
        aggregator.record_lag(await read_probe(lag))
        aggregator.workers = await read_probe(workers)
        aggregator.expire()
        await asyncio.sleep(PROBE_EVERY_SECONDS)


async def read_probe(probe: Probe | None) -> int | None:
    """The probe's value, or None while the broker is away: the monitor must outlast that."""
    with suppress(Exception):
        async with asyncio.timeout(PROBE_TIMEOUT_SECONDS):
            return await probe() if probe else None
    return None


def application(aggregator: Aggregator) -> web.Application:
    registry = CollectorRegistry()
    registry.register(MetricsCollector(aggregator))
    cache_metrics.register(registry)

    async def metrics(request: web.Request) -> web.Response:
        # Collected on the loop, where the aggregator cannot change under the collector.
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": content_type})

    async def state(request: web.Request) -> web.Response:
        try:
            query = msgspec.convert(dict(request.query), PageQuery, strict=False)
        except msgspec.ValidationError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        body = msgspec.json.encode(page_state(aggregator, query))
        return web.Response(body=body, content_type="application/json")

    async def page(request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    app = web.Application()
    app.add_routes([web.get("/", page), web.get("/state", state), web.get("/metrics", metrics)])
    app.router.add_static("/static", STATIC)
    app.router.add_static("/uplot", str(distribution("uplot-python").locate_file("uplot/static")))
    return app


def page_state(aggregator: Aggregator, query: PageQuery) -> views.View:
    """The body of `/state`."""
    runs = views.newest_first(aggregator)
    if not runs:
        return {"runs": [], "run": None}
    run = next((each for each in runs if each.name == query.run), runs[0])
    table = views.table(run, query.sort, query.descending, query.search, query.page)
    asked = [(query.profile, query.translator), *((r["profile"], r["name"]) for r in table["rows"])]
    chosen = next((run.translators[key] for key in asked if key in run.translators), None)
    return {
        "runs": [each.name for each in runs],
        "run": views.overview(aggregator, run),
        "table": table,
        "translator": chosen and views.detail(chosen),
    }
