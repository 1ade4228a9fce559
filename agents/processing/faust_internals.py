"""Every use of Faust's and aiokafka's private parts, which is why both are pinned.

A part of Faust is replaced only where a test in tests/agents/processing/test_stock_faust.py shows
the original failing. When such a test stops passing, its replacement can go.
"""

import asyncio
import inspect
import warnings
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from operator import itemgetter
from typing import Any, NamedTuple

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust import App, Channel
from faust.tables import TableManager
from faust.transport.drivers.aiokafka import Producer
from faust.types import TP
from mode.threads import WorkerThread
from mode.utils.queues import FlowControlEvent, ThrowableQueue

POLL_SECONDS = 0.25  # The longest that a rebalance waits for a poll.

Records = dict[TopicPartition, list[ConsumerRecord]]


class Call(NamedTuple):
    """A value for an agent to handle, and the future that tells its sender when that is done."""

    value: Any
    done: asyncio.Future[None]


class CallChannel(Channel):
    """A channel of `Call`s to one agent in this process.

    Faust empties its own channels at a rebalance, even in the middle of a step. The agent has no
    sink, because Faust spends 2% of a worker's time on a log line for each value that is yielded.
    """

    def __init__(self, app: App) -> None:
        always_open = FlowControlEvent(initially_suspended=False)
        super().__init__(app, is_iterator=True, queue=ThrowableQueue(flow_control=always_open))

    async def call(self, value: object) -> None:
        """Pass `value` to the agent, and wait until it has handled it."""
        call = Call(value, asyncio.get_running_loop().create_future())
        self.queue.put_nowait(call)
        await call.done

    def take_waiting(self) -> list[Call]:
        """Remove and return the calls that the agent's stream has not yielded yet."""
        return [self.queue.get_nowait() for _ in range(self.queue.qsize())]

    def clone(self, **_: Any) -> "CallChannel":
        return self  # A clone would get a queue of Faust's own.


class OrderedProducer(Producer):
    """Retries in order. Faust's producer drops a batch while the broker is away, and goes on."""

    def _settings_extra(self) -> dict[str, Any]:
        return {"acks": "all", "enable_idempotence": True}  # Retries for ever, in order.


class TablesWithoutRecovery(TableManager):
    """Leaves recovery to whoever listens to the app's `on_partitions_assigned`."""

    async def on_rebalance(self, *args: Any, **kwargs: Any) -> None:
        pass

    async def wait_until_recovery_completed(self) -> bool:
        return False


class DaemonThread(WorkerThread):
    """Ends with the process. Faust's thread would keep a failed worker and its partitions alive."""

    def start(self) -> None:
        self.daemon = True
        super().start()


def replace_parts(app: Any) -> None:
    app.producer = OrderedProducer(app.transport, loop=app.loop, beacon=app.beacon)
    app.consumer._thread.Worker = DaemonThread
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")  # Faust's, on the way out.


class GroupConsumer:
    """Reads the Kafka consumer in place of Faust's recovery and fetcher, which skip events.

    Faust resumes fetching before the seek to the committed offsets has ended, and then clears what
    was fetched meanwhile.
    """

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

    async def await_last_poll(self) -> None:
        """Wait out a poll from before the rebalance, which could swallow new records."""
        if self._poll:
            with suppress(KafkaError):
                await self._poll
        # Faust's 1.5 s would be the delay for any partition left out of a waiting fetch.
        self.app.consumer._thread._consumer._fetcher._fetch_max_wait_ms = int(POLL_SECONDS * 1000)

    def resume(self) -> None:
        self.app.flow_control.resume()
        self.app.consumer.resume_flow()
        self.app.on_rebalance_end()

    async def pass_to_agents(self, polled: Records) -> None:
        consumer = self.app.consumer
        to_agents: Callable[[Any], Awaitable[None]] = consumer.callback
        numbered = ((n, tp, each) for tp, batch in polled.items() for n, each in enumerate(batch))
        for _, tp, record in sorted(numbered, key=itemgetter(0)):  # Round robin among partitions.
            await to_agents(consumer._to_message(TP(*tp), record))

    async def quit(self) -> None:
        """Leave the group, so that the others need not wait to take over."""
        if self.app.consumer._thread._consumer is not None:
            await self.call("stop")
