import asyncio
from pathlib import Path
from typing import Annotated

from typer import Option

from catstream.console import run_until_stopped
from streams.access import Access
from streams.broker import START_SECONDS, local_broker
from streams.kafka_client import Admin


def broker(
    port: Annotated[int, Option(min=0, max=65535, help="On loopback; 0 picks a free one.")] = 9092,
    data: Annotated[Path | None, Option(help="Keep the topics here across restarts.")] = None,
) -> None:
    """Run a local Apache Kafka in the foreground, until Ctrl-C."""
    run_until_stopped(serve(port, data))


async def serve(port: int, data: Path | None) -> None:
    async with local_broker(port, data) as kafka:
        (await asyncio.to_thread(Admin, Access(kafka.address), START_SECONDS)).close()
        print(f"Kafka is ready at {kafka.address}", flush=True)
        await kafka.wait()
