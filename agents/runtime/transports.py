"""The three ways to reach the agents: embedded, on a local cluster, or on the user's own."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from agents.state.models import Models
from onlinemt.errors import CatstreamError, InputError
from onlinemt.systems import SystemSpec
from streams.access import PREFIX, Access
from streams.broker import START_SECONDS, Broker, Child, local_broker
from streams.kafka_client import DELIVERY_SECONDS, FOR_EVER, KafkaClient, kafka_client
from streams.transport import Transport

MAX_FAILURES = 5  # In a row, each within FAILURE_SECONDS of the worker's start.
FAILURE_SECONDS = 60
JOIN_SECONDS = 600  # A first start compiles the kernels.


class LocalCluster:
    """The workers of `--kafka local`, which are restarted when they die, and their broker.

    `flags` tell each worker which models to run. `fail` is called if the broker stops, or if a
    worker keeps failing.
    """

    def __init__(
        self, broker: Broker, flags: list[str], scratch: Path, fail: Callable[[Exception], None]
    ) -> None:
        self.broker, self._flags, self._scratch, self._fail = broker, flags, scratch, fail
        self._workers: list[Child] = []  # The oldest first.
        self._numbers = count(1)
        self._broker_up = asyncio.Lock()
        self._supervisors = [asyncio.create_task(self._watch_broker())]

    @property
    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._workers if worker.running]

    async def add_worker(self) -> None:
        self._supervisors.append(asyncio.create_task(self._supervise()))
        await asyncio.sleep(0)

    async def kill_worker(self) -> None:
        if worker := next((worker for worker in self._workers if worker.running), None):
            worker.kill()

    async def restart_broker(self, kill: bool = False) -> None:
        async with self._broker_up:
            if kill:
                self.broker.kill()
            await self.broker.stop()
            await self.broker.start()

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        for worker in self._workers:
            worker.kill()

    async def _supervise(self) -> None:
        failures = 0
        while failures < MAX_FAILURES:
            async with self._broker_up:
                worker, started = self.start_worker(), monotonic()
            status = await worker.wait()
            self._workers.remove(worker)
            failures = failures + 1 if status > 0 and monotonic() < started + FAILURE_SECONDS else 0
        self._fail(CatstreamError(f"A worker keeps failing.\n{worker.log_tail()}"))

    def start_worker(self) -> Child:
        """Start a worker that has no supervisor to restart it."""
        command = [sys.executable, "-P", "-m", "catstream", "worker"]
        command += [*self._flags, "--kafka", self.broker.address]
        # The user's login is for another cluster. A killed worker cannot remove its own files.
        env = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
        env["TMPDIR"] = str(self._scratch)
        log = self._scratch / f"worker-{next(self._numbers)}.log"
        self._workers.append(Child(command, log, env))
        return self._workers[-1]

    async def _watch_broker(self) -> None:
        while self._broker_up.locked() or (self.broker.child and self.broker.child.running):
            await asyncio.sleep(0.5)
        self._fail(self.broker.failure())


@asynccontextmanager
async def on_broker(broker: Broker, flags: list[str], workers: int) -> AsyncIterator[KafkaClient]:
    async with kafka_client(Access(broker.address), timeout=START_SECONDS) as client:
        with TemporaryDirectory(prefix="catstream-") as scratch:
            client.cluster = cluster = LocalCluster(broker, flags, Path(scratch), client.fail)
            try:
                for _ in range(workers):
                    await cluster.add_worker()
                await until_served(client, workers)
                yield client
            finally:
                cluster.close()


def worker_flags(models: Sequence[Path], system: SystemSpec | None) -> list[str]:
    flags = [f"--model={folder.resolve()}" for folder in models]
    if system:
        values = system.text, system.source_language, system.target_language
        flags += [f"--{n}={v}" for n, v in zip(("system", "src", "tgt"), values, strict=True) if v]
    return flags


async def until_served(client: KafkaClient, workers: int) -> None:
    """Wait until so many workers have joined, and every partition answers."""
    try:
        async with asyncio.timeout(JOIN_SECONDS):
            while (await client.workers() or 0) < workers:
                client.check()
                await asyncio.sleep(0.25)
            await client.profiles("")  # Every partition answers this.
    except TimeoutError:
        raise CatstreamError(f"The workers did not start in {JOIN_SECONDS} s.") from None


@asynccontextmanager
async def connect(
    kafka: str,
    model: Path | list[Path] | None,
    workers: int = 2,
    data: Path | None = None,
    outlasts_outages: bool = False,
    system: SystemSpec | None = None,
) -> AsyncIterator[Transport]:
    """Open a transport to `embedded`, `local` or HOST:PORT, and on leaving stop what it started.

    The first two need `model` or `system`, and keep their profiles in `data` if it is given.
    `model` may be a list, with one for each language pair and the default first. On HOST:PORT with
    `outlasts_outages`, events wait for a broker that is away for however long.

    >>> from streams.events import Request
    >>> async def translate(source):
    ...     system = SystemSpec("onlinemt.examples:WordForWord", "en", "es")
    ...     async with connect("embedded", None, system=system) as agents:
    ...         who = {"run": "monday", "profile": "legal", "translator": "ana"}
    ...         await agents.send(Request(**who, time=0, seq=0, segment=0, source=source))
    ...         return (await anext(agents.replies())).text
    >>> asyncio.run(translate("Nothing is learned yet."))
    'Nothing is learned yet.'
    """
    folders = [Path(each) for each in (model if isinstance(model, list) else [model]) if each]
    async with AsyncExitStack() as stack:
        opening: AbstractAsyncContextManager[Transport]
        if kafka not in ("embedded", "local"):
            delivery = FOR_EVER if outlasts_outages else DELIVERY_SECONDS
            opening = kafka_client(Access.from_environment(kafka), delivery=delivery)
        elif not folders and system is None:
            raise InputError(f"--kafka {kafka} starts the agents itself, so it needs --model.")
        elif kafka == "embedded":
            from agents.runtime.embedded import embedded  # A client of a cluster needs no Faust.

            opening = embedded(Models.load(folders, system), data)
        else:
            Models.load(folders, system)  # Says what is wrong with them before a broker starts.
            broker = await stack.enter_async_context(local_broker(data=data and data / "kafka"))
            opening = on_broker(broker, worker_flags(folders, system), workers)
        yield await stack.enter_async_context(opening)
