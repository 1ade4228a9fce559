"""Every use of Faust's and aiokafka's private parts, which is why both are pinned.

Faust's own fetcher drops what it reads around a rebalance and resumes before it has sought, which
skips events. Its recovery reads a few thousand records a second, and its producer may give up on
one batch and go on to the next. These replace them.
"""

import asyncio
import inspect
import warnings
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust.tables import TableManager
from faust.transport.drivers.aiokafka import Producer
from faust.types import TP
from mode.threads import WorkerThread

POLL_SECONDS = 0.25

Records = dict[TopicPartition, list[ConsumerRecord]]


class OrderedProducer(Producer):
    def _settings_extra(self) -> dict[str, Any]:
        return {"acks": "all", "enable_idempotence": True}  # Retries for ever, in order.


class Tables(TableManager):
    """Leaves recovery to whoever listens to the app's `on_partitions_assigned`."""

    async def on_rebalance(self, *args: Any, **kwargs: Any) -> None:
        pass

    async def wait_until_recovery_completed(self) -> bool:
        return False


class DaemonThread(WorkerThread):
    """Faust's own would keep a worker alive that has failed, and its partitions with it."""

    def start(self) -> None:
        self.daemon = True
        super().start()


def replace_parts(app: Any) -> None:
    app.producer = OrderedProducer(app.transport, loop=app.loop, beacon=app.beacon)
    app.consumer._thread.Worker = DaemonThread
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")  # Faust's, on the way out.


class Group:
    """The worker's place in its consumer group."""

    def __init__(self, app: Any) -> None:
        self.app = app
        self._poll: asyncio.Future[Records] | None = None

    async def call(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Call a method of the aiokafka consumer, on the thread where it lives."""

        async def call() -> Any:
            result = getattr(thread._ensure_consumer(), method)(*args, **kwargs)
            return await result if inspect.isawaitable(result) else result

        thread = self.app.consumer._thread
        return await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(call(), thread.thread_loop)
        )

    async def poll(self, partitions: Iterable[TopicPartition]) -> Records:
        timeout_ms = POLL_SECONDS * 1000
        self._poll = asyncio.ensure_future(self.call("getmany", *partitions, timeout_ms=timeout_ms))
        return await asyncio.shield(self._poll)

    async def settle(self) -> None:
        """Wait out the last generation's poll, which could swallow records of this one."""
        if self._poll:
            with suppress(KafkaError):
                await self._poll
        # Faust's 1.5 s would be the delay for any partition left out of a waiting fetch.
        self.app.consumer._thread._consumer._fetcher._fetch_max_wait_ms = int(POLL_SECONDS * 1000)

    def resume(self) -> None:
        self.app.flow_control.resume()
        self.app.consumer.resume_flow()
        self.app.on_rebalance_end()

    async def feed(self, partitions: list[TopicPartition]) -> None:
        """Pass every record of `partitions` to the agents, until cancelled."""
        consumer = self.app.consumer
        deliver: Callable[[Any], Awaitable[None]] = consumer.callback
        while True:  # A spare worker polls too, or aiokafka would leave the group for good.
            polled = await self.poll(partitions)
            records = sorted(
                (
                    (n, TP(*tp), record)
                    for tp, batch in polled.items()
                    for n, record in enumerate(batch)
                ),
                key=lambda item: item[0],  # Partitions take turns.
            )
            for _, tp, record in records:
                await deliver(consumer._to_message(tp, record))

    async def quit(self) -> None:
        """Leave the group, so that the others need not wait to take over."""
        if self.app.consumer._thread._consumer is not None:
            await self.call("stop")
