"""The three ways to reach the agents."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from agents.state.models import Models
from onlinemt.errors import InputError
from onlinemt.systems import SystemSpec
from streams.access import Access
from streams.kafka_client import DELIVERY_SECONDS, FOR_EVER, kafka_client
from streams.transport import Transport

__all__ = ["connect"]


@asynccontextmanager
async def connect(
    kafka: str,
    model: Path | list[Path] | None,
    workers: int = 2,
    data: Path | None = None,
    history: bool = False,
    outlasts_outages: bool = False,
    system: SystemSpec | None = None,
) -> AsyncIterator[Transport]:
    """Open `embedded`, `local` or HOST:PORT, and stop all that it started on leaving.

    The first two need `model` or `system`, and keep their profiles in `data` if it is given. On
    HOST:PORT, `history` starts the replies from the oldest that the cluster has, and with
    `outlasts_outages` events wait for a broker that is away for however long. `model` may be a
    list, with one for each language pair and the default first.
    """
    folders = [Path(each) for each in (model if isinstance(model, list) else [model]) if each]
    opening: AbstractAsyncContextManager[Transport]
    if kafka not in ("embedded", "local"):
        delivery = FOR_EVER if outlasts_outages else DELIVERY_SECONDS
        opening = kafka_client(Access.from_environment(kafka), history, delivery=delivery)
    elif not folders and system is None:
        raise InputError(f"--kafka {kafka} starts the agents itself, so it needs --model.")
    elif kafka == "embedded":
        from agents.runtime.embedded import embedded  # A client of a cluster needs no Faust.

        opening = embedded(Models.load(folders, system), data)
    else:
        from agents.runtime.cluster import local

        Models.load(folders, system)  # Says what is wrong with them before a broker is started.
        opening = local(folders, workers, data, system)
    async with opening as transport:
        yield transport
