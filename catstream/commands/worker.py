import asyncio
import logging
from typing import Annotated

from typer import Option

from agents.runtime.worker import run_worker
from agents.state.cache import MEMORY_MB
from catstream.options import Host, ModelFolder
from onlinemt import Model
from onlinemt.errors import InputError
from streams.access import Access


def worker(
    model: ModelFolder,
    kafka: Annotated[str, Option(help="The cluster's HOST:PORT.")],
    memory: Annotated[int, Option(min=1, help="Megabytes of profiles to cache.")] = MEMORY_MB,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Serve /healthz and /readyz.")
    ] = None,
    host: Host = "127.0.0.1",
) -> None:
    """Translate and learn for a share of a Kafka cluster's profiles, until Ctrl-C."""
    if kafka in ("embedded", "local"):
        raise InputError(f"--kafka {kafka} has workers of its own. Give a cluster's HOST:PORT.")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    asyncio.run(run_worker(Model.load(model), Access.from_environment(kafka), memory, host, port))
