import logging
from typing import Annotated

import uvloop
from typer import Option

from agents.processing.table import MEMORY_MB
from agents.runtime.worker import run_worker
from agents.state.models import Models
from catstream import options
from onlinemt.errors import InputError
from onlinemt.systems import SystemSpec
from streams.access import Access


def worker(
    kafka: Annotated[str, Option(help="The cluster's HOST:PORT.")],
    model: options.ModelFolders = None,
    system: options.System = None,
    src: options.Source = None,
    tgt: options.Target = None,
    memory: Annotated[int, Option(min=1, help="Megabytes of profiles to cache.")] = MEMORY_MB,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Serve /healthz and /readyz.")
    ] = None,
    host: options.Host = "127.0.0.1",
) -> None:
    """Translate and learn for a share of a Kafka cluster's profiles, until Ctrl-C."""
    if kafka in ("embedded", "local"):
        raise InputError(f"--kafka {kafka} has workers of its own. Give a cluster's HOST:PORT.")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    models = Models.load(model or [], SystemSpec(system, src, tgt) if system else None)
    uvloop.run(run_worker(models, Access.from_environment(kafka), memory, host, port))
