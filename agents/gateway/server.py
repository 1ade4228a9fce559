"""Puts the API, the editor and the live page on one port."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from agents.gateway import access, api, bodies, editor, openapi
from agents.gateway.protocols import routing
from agents.gateway.rpc import Capacity, PairClient, RpcClient
from agents.gateway.service import Service
from agents.monitor import Aggregator
from agents.monitor import server as monitor
from agents.tokens import TokenFile
from agents.web import as_json, listening
from streams.events import Reply
from streams.topics import RUN, is_of_a_pair
from streams.transport import Transport


@asynccontextmanager
async def serving(
    transport: Transport,
    host: str = "127.0.0.1",
    port: int = 0,
    token: str | None = None,
    capacity: Capacity | None = None,
    control_share: float = 0.0,
    people: TokenFile | None = None,
) -> AsyncIterator[str]:
    """Yield the gateway's address. A failure of the transport ends the block with its error."""
    aggregator = Aggregator()
    aggregator.workers = await transport.workers()
    rpc = RpcClient(transport, capacity or Capacity())
    app = application(Service(PairClient(rpc), control_share), aggregator)

    def is_ready() -> bool:
        return bool(aggregator.workers)

    try:
        async with asyncio.TaskGroup() as tasks:
            background = [
                tasks.create_task(relay(transport.replies(), rpc, aggregator)),
                tasks.create_task(
                    monitor.watch_cluster(aggregator, transport.lag, transport.workers)
                ),
            ]
            async with listening(app, host, port, token, is_ready, routing.admits, people) as url:
                yield url
            for task in background:
                task.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    finally:
        rpc.close()


async def relay(replies: AsyncIterator[Reply], rpc: RpcClient, aggregator: Aggregator) -> None:
    """Pass the replies about real translators to the monitor and to the calls that wait."""
    async for reply in replies:
        if reply.run == RUN or is_of_a_pair(reply.run):
            aggregator.observe(reply)
            rpc.resolve(reply)


def application(service: Service, aggregator: Aggregator) -> web.Application:
    description = openapi.describe()

    async def describe(request: web.Request) -> web.Response:
        return as_json(description)

    calls = api.routes(service) + routing.routes(service)
    app = web.Application(
        middlewares=[api.explain, access.closed_but_for(calls)],
        client_max_size=bodies.MAX_BODY_BYTES,
        handler_args={"max_line_size": bodies.MAX_BODY_BYTES},  # Tools put text in the URL.
    )
    app.add_routes([*editor.routes(service), web.get("/openapi.json", describe), *calls])
    add_monitor(app, monitor.application(aggregator))
    return app


def add_monitor(app: web.Application, live: web.Application) -> None:
    """Put the live page beneath /live/, and the metrics where Prometheus looks for them."""

    async def to_live_page(request: web.Request) -> web.Response:
        raise web.HTTPFound("live/")

    handlers = {route.get_info().get("path"): route.handler for route in live.router.routes()}
    app.add_routes([web.get("/metrics", handlers["/metrics"]), web.get("/live", to_live_page)])
    app.add_subapp("/live", live)
