import asyncio
import signal
from pathlib import Path
from typing import Annotated

from typer import Option

from streams.access import Access
from streams.admin import Admin
from streams.broker import START_SECONDS, local_broker


def broker(
    port: Annotated[int, Option(min=0, max=65535, help="On loopback; 0 picks a free one.")] = 9092,
    data: Annotated[Path | None, Option(help="Keep the topics here across restarts.")] = None,
) -> None:
    """Run a local Apache Kafka in the foreground, until Ctrl-C."""
    asyncio.run(run(port, data))


async def run(port: int, data: Path | None) -> None:
    serving = asyncio.create_task(serve(port, data))
    for stop in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(stop, serving.cancel)
    await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()


async def serve(port: int, data: Path | None) -> None:
    async with local_broker(port, data) as kafka:
        (await asyncio.to_thread(Admin, Access(kafka.address), START_SECONDS)).close()
        print(f"Kafka is ready at {kafka.address}", flush=True)
        await kafka.wait()
