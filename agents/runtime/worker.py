"""A worker: the Faust app on a Kafka cluster, until it is told to stop or cannot go on."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

import faust
from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from agents.runtime.consumer import WorkerConsumer
from agents.runtime.faust_internals import TablesWithoutRecovery, replace_parts
from agents.runtime.pipeline import create_app
from agents.state import cache_metrics
from agents.state.models import Models
from onlinemt import warm_up
from onlinemt.errors import CatstreamError, InputError
from streams.access import Access
from streams.admin import Admin

log = logging.getLogger(__name__)

NEVER = 10**8
QUIT_SECONDS = 3  # After a failure. The group would drop the worker soon after that anyway.
LEAVE_SECONDS = 20  # Within the 30 s that Kubernetes gives a pod to stop.
SETTINGS: dict[str, Any] = {
    "TableManager": TablesWithoutRecovery,
    "broker_session_timeout": 6.0,  # How long a dead worker's profiles wait: the least allowed.
    "broker_heartbeat_interval": 0.5,  # Also how soon a worker hears of a rebalance.
    "broker_commit_interval": NEVER,  # `WorkerConsumer` commits.
    "broker_max_poll_records": 2000,
    "broker_request_timeout": 90.0,
    "consumer_max_fetch_size": 4 * 2**20,
    "producer_max_batch_size": 2**18,
    "producer_request_timeout": 30.0,
    "stream_wait_empty": False,  # `WorkerConsumer` finishes what was begun.
    "topic_allow_declare": False,  # `Admin` creates the topics.
}


async def run_worker(
    models: Models, access: Access, memory_mb: int, host: str, port: int | None
) -> NoReturn:
    # These log each retry as an error. What matters is raised.
    ours = "agents.runtime.faust_internals", "agents.state.table", "agents.state.cache"
    for name in "aiokafka", "faust", "mode", *ours:  # Faust logs under its subclasses' names too.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    admin = Admin(access)
    admin.close()
    for model in models:
        warm_up(model)
    gc.freeze()  # The kernels' objects, which would make every full collection slow.
    with TemporaryDirectory(prefix="catstream-") as scratch:
        app = create_app(
            Path(scratch),
            broker=[f"kafka://{server}" for server in access.servers],
            broker_credentials=credentials(access),
            **SETTINGS,
        )
        replace_parts(app)
        consumer = WorkerConsumer(app, models, admin.partitions, memory_mb)
        async with probes(consumer, host, port):
            status = await serve(consumer)
    # Cancelling Faust's tasks and joining the threads, as a normal exit does, can take for ever.
    logging.shutdown()
    os._exit(status)


async def serve(consumer: WorkerConsumer) -> int:
    """Returns the process's exit status, once the worker has left its group."""
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    starting = consumer.pipeline.spawn(consumer.pipeline.start())
    ends = [consumer.pipeline.failure, asyncio.ensure_future(stop.wait())]
    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
    starting.cancel()
    if consumer.pipeline.failure.done():  # Nothing more is committed: the next owner repeats it.
        error = consumer.pipeline.failure.exception()
        log.error("Error: %s", error, exc_info=None if isinstance(error, CatstreamError) else error)
        await asyncio.wait([asyncio.create_task(consumer.group.quit())], timeout=QUIT_SECONDS)
        return 1
    with suppress(TimeoutError):
        async with asyncio.timeout(LEAVE_SECONDS):
            await consumer.leave()
            await consumer.group.quit()
    return 0


def credentials(access: Access) -> faust.SASLCredentials | faust.SSLCredentials | None:
    if access.mechanism:
        return faust.SASLCredentials(
            username=access.username,
            password=access.password,
            mechanism=access.mechanism,
            ssl_context=access.tls,
        )
    return faust.SSLCredentials(access.tls) if access.tls else None


@asynccontextmanager
async def probes(consumer: WorkerConsumer, host: str, port: int | None) -> AsyncIterator[None]:
    """Serve /healthz, /readyz and /metrics, which tell nothing about anyone's text."""

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        status, text = (200, "ok\n") if consumer.ready else (503, "joining\n")
        return web.Response(status=status, text=text)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), content_type="text/plain")

    registry = CollectorRegistry()
    cache_metrics.register(registry)
    site = web.Application()
    site.add_routes([web.get("/healthz", alive), web.get("/readyz", ready)])
    site.add_routes([web.get("/metrics", metrics)])
    runner = web.AppRunner(site, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        if port is not None:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}") from None
        yield
    finally:
        await runner.cleanup()
