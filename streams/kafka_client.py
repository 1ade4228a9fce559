"""The transport to a Kafka cluster, through kafka-python."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from math import inf
from time import monotonic

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

from streams import codec, topics
from streams.access import Access
from streams.admin import CONNECT_SECONDS, Admin, unreachable
from streams.client import BaseClient
from streams.commands import Answer
from streams.events import Notice, Reply

log = logging.getLogger(__name__)

MAX_BACKLOG = 10_000  # Replies read ahead of the reader.
GAUGE_SECONDS = 2
STALE_SECONDS = 10  # A broker that has not answered for so long counts as away.
DELIVERY_SECONDS = 120  # Kafka's default. An event that is not delivered by then ends the client.
FOR_EVER = 2**31 // 1000 - 1  # The longest that Kafka's settings allow.


class KafkaClient(BaseClient):
    def __init__(self, access: Access) -> None:
        super().__init__()
        self.access = access
        self._loop = asyncio.get_running_loop()
        self._closing = threading.Event()
        self._is_ahead = False  # Of whoever takes the replies.
        self._clients = ExitStack()
        self._gauges: dict[str, tuple[int, float]] = {}  # With when each was read.
        self._readings: dict[str, asyncio.Future[None]] = {}

    def open(self, history: bool, timeout: float, delivery: int) -> None:
        self.admin = Admin(self.access, timeout)
        self._clients.callback(self.admin.close)
        self.partitions = self.admin.partitions
        settings = self.access.client_settings() | {"metrics_enabled": False}
        try:
            self.producer = KafkaProducer(
                **settings, linger_ms=2, batch_size=2**16, delivery_timeout_ms=1000 * delivery
            )
            self._clients.callback(self.producer.close, timeout=5)
            for topic in topics.EVENTS, topics.REPLIES[Notice]:
                self.producer.partitions_for(topic)  # Or else the first send would block.
            consumer = KafkaConsumer(**settings, auto_offset_reset="earliest")
            self._clients.callback(consumer.close)
            assign_replies(consumer, history)
            self._read_gauge(self.admin.workers)  # Or a slow first answer would count as none.
        except KafkaError as error:
            raise unreachable(self.access, error) from None
        reader = threading.Thread(target=self._read_replies, args=[consumer], daemon=True)
        reader.start()
        self._clients.callback(reader.join)

    def close(self) -> None:
        self._closing.set()
        with suppress(KafkaError):  # Events may still wait for a broker that is away.
            self._clients.close()

    async def put(self, key: bytes, payload: bytes, partition: int | None = None) -> None:
        if partition is None:
            partition = topics.partition_of(key, self.partitions)
        self._produce(topics.EVENTS, key, payload, partition)

    async def announce(self, notice: Notice) -> None:
        self._produce(topics.REPLIES[Notice], notice.run.encode(), codec.encode(notice))

    async def lag(self) -> int | None:
        return await self._gauge(self.admin.lag)

    async def workers(self) -> int | None:
        return await self._gauge(self.admin.workers)

    def _produce(self, topic: str, key: bytes, value: bytes, partition: int | None = None) -> None:
        try:
            self.producer.send(topic, value, key, partition=partition).add_errback(self._give_up)
        except KafkaError as error:
            raise unreachable(self.access, error) from None

    def _give_up(self, error: Exception) -> None:
        if not self._closing.is_set():
            self._loop.call_soon_threadsafe(self.fail, unreachable(self.access, error))

    def _read_replies(self, consumer: KafkaConsumer) -> None:
        try:
            while not self._closing.is_set():
                records = [r for batch in consumer.poll(timeout_ms=200).values() for r in batch]
                if replies := [reply for record in records if (reply := read(record.value))]:
                    self._loop.call_soon_threadsafe(self._dispatch_and_measure, replies)
                while self._is_ahead and not self._closing.wait(0.05):
                    self._loop.call_soon_threadsafe(self._dispatch_and_measure, [])
        except Exception as error:
            self._give_up(error)

    def _dispatch_and_measure(self, replies: list[Reply | Answer]) -> None:
        self.dispatch(replies)
        self._is_ahead = self.backlog() > MAX_BACKLOG

    async def _gauge(self, measure: Callable[[], int]) -> int | None:
        """A fresh figure if the broker answers soon, or else the last unless that is stale."""
        name = measure.__name__
        if name not in self._readings or self._readings[name].done():
            self._readings[name] = self._loop.run_in_executor(None, self._read_gauge, measure)
        await asyncio.wait([self._readings[name]], timeout=GAUGE_SECONDS)
        value, read_at = self._gauges.get(name, (0, -inf))
        return value if monotonic() - read_at < STALE_SECONDS else None

    def _read_gauge(self, measure: Callable[[], int]) -> None:
        with suppress(KafkaError):
            self._gauges[measure.__name__] = measure(), monotonic()


def assign_replies(consumer: KafkaConsumer, history: bool) -> None:
    partitions = [
        TopicPartition(topic, number)
        for topic in topics.REPLIES.values()
        for number in consumer.partitions_for_topic(topic)
    ]
    consumer.assign(partitions)
    for partition, end in consumer.end_offsets(partitions).items():
        if not history or partition.topic == topics.REPLIES[Answer]:
            consumer.seek(partition, end)


def read(payload: bytes | None) -> Reply | Answer | None:
    try:
        return codec.decode_reply(payload or b"")
    except codec.RefusedError as refusal:
        log.warning("Skipping a reply. %s", refusal)
        return None


@asynccontextmanager
async def kafka_client(
    access: Access,
    history: bool = False,
    timeout: float = CONNECT_SECONDS,
    delivery: int = DELIVERY_SECONDS,
) -> AsyncIterator[KafkaClient]:
    client = KafkaClient(access)
    try:
        await asyncio.to_thread(client.open, history, timeout, delivery)
        yield client
    finally:
        await asyncio.to_thread(client.close)
