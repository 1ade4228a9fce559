"""The three ways to reach the agents."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.systems import SystemSpec, load_model
from streams.access import Access
from streams.kafka_client import DELIVERY_SECONDS, FOR_EVER, kafka_client
from streams.transport import Transport

__all__ = ["connect"]


@asynccontextmanager
async def connect(
    kafka: str,
    model: Path | None,
    workers: int = 2,
    data: Path | None = None,
    history: bool = False,
    outlasts_outages: bool = False,
    system: SystemSpec | None = None,
) -> AsyncIterator[Transport]:
    """Open `embedded`, `local` or HOST:PORT, and stop all that it started on leaving.

    The first two need `model` or `system`, and keep their profiles in `data` if it is given. On
    HOST:PORT, `history` starts the replies from the oldest that the cluster has, and with
    `outlasts_outages` events wait for a broker that is away for however long.
    """
    opening: AbstractAsyncContextManager[Transport]
    if kafka not in ("embedded", "local"):
        delivery = FOR_EVER if outlasts_outages else DELIVERY_SECONDS
        opening = kafka_client(Access.from_environment(kafka), history, delivery=delivery)
    elif model is None and system is None:
        raise InputError(f"--kafka {kafka} starts the agents itself, so it needs --model.")
    elif kafka == "embedded":
        from agents.runtime.embedded import embedded  # A client of a cluster needs no Faust.

        opening = embedded(load_model(model, system), data)
    else:
        from agents.runtime.cluster import local

        load_model(model, system)  # Says what is wrong with it before a broker is started.
        opening = local(model and Path(model), workers, data, system)
    async with opening as transport:
        yield transport
