from typing import Annotated

from typer import Option

from agents.monitor import Aggregator, serving
from agents.web import check_exposure
from catstream import options
from catstream.console import run_until_stopped
from onlinemt.errors import InputError
from streams.access import Access
from streams.kafka_client import kafka_client


def monitor(
    kafka: Annotated[str, Option(help="The cluster's HOST:PORT.")],
    port: Annotated[int, Option(min=0, max=65535, help="For the page and /metrics.")] = 8000,
    host: options.Host = "127.0.0.1",
    token: options.Token = None,
) -> None:
    """Serve the live page and the metrics of a Kafka cluster's runs, until Ctrl-C."""
    if kafka in ("embedded", "local"):
        raise InputError(f"--kafka {kafka} ends with its run: use `simulate --port` to watch it.")
    check_exposure(host, token)
    run_until_stopped(watch(Access.from_environment(kafka), host, port, token))


async def watch(access: Access, host: str, port: int, token: str | None) -> None:
    aggregator = Aggregator()
    async with (
        kafka_client(access, history=True) as cluster,
        serving(aggregator, host, port, cluster.lag, token, cluster.workers) as url,
    ):
        print(f"Live page: {url}", flush=True)
        await aggregator.follow(cluster.replies())
