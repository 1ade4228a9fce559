"""The transport to a Kafka cluster, and the creation of its topics, through kafka-python."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from math import inf
from threading import Lock
from time import monotonic
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.errors import KafkaError, KafkaTimeoutError, TopicAlreadyExistsError

from onlinemt.errors import CatstreamError, InputError
from streams import codec, topics
from streams.access import PREFIX, Access, setting
from streams.commands import Answer
from streams.events import Notice, Reply
from streams.transport import Transport

log = logging.getLogger(__name__)


COMPACTION_LAG, UNLIMITED = "max.compaction.lag.ms", str(2**63 - 1)
CONNECT_SECONDS, RECONNECT_SECONDS = 8, 2
HOUR = 3_600_000  # In milliseconds.


class AdminClient(KafkaAdminClient):
    """Ends its thread if it cannot connect. kafka-python's would leave one behind at each try."""

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except KafkaTimeoutError:
            self._closed = False
            self.close()
            raise


class Admin:
    """Creates the topics, and asks the cluster how the workers are doing. Every call blocks."""

    def __init__(self, access: Access, timeout: float = CONNECT_SECONDS) -> None:
        # kafka-python logs each retry as an error. What matters is raised.
        logging.getLogger("kafka").setLevel(logging.CRITICAL)
        self._access, self._lock, self._is_outdated = access, Lock(), False
        try:
            self.client = self._connect(timeout)
        except (KafkaError, OSError) as error:
            raise unreachable(access, error) from None
        try:
            self.partitions = self._create_topics()
        except BaseException as error:
            self.close()
            if isinstance(error, KafkaError):
                raise CatstreamError(f"Cannot create topics at {access.address}: {error}") from None
            raise

    def lag(self) -> int:
        events = [TopicPartition(topics.EVENTS, n) for n in range(self.partitions)]
        with self._current_client() as client:
            done = client.list_group_offsets(topics.GROUP)[topics.GROUP]
            first, end = (
                client.list_partition_offsets(dict.fromkeys(events, spec))
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        return sum(max(0, end[p].offset - done.get(p, first[p]).offset) for p in events)

    def workers(self) -> int:
        with self._current_client() as client:
            group = client.describe_groups([topics.GROUP])[topics.GROUP]
            if "Coordinator" in (group["error"] or ""):  # Any other says that nobody has joined.
                raise KafkaError(group["error"])
        return len(group["members"])

    def ping(self) -> None:
        """Connect afresh, which any one broker can answer, however busy the consumer group is."""
        self._connect(CONNECT_SECONDS).close()

    def close(self) -> None:
        self.client.close()

    def _connect(self, timeout: float) -> KafkaAdminClient:
        settings = self._access.client_settings()
        return AdminClient(**settings, bootstrap_timeout_ms=int(timeout * 1000))

    @contextmanager
    def _current_client(self) -> Iterator[KafkaAdminClient]:
        """Yield the client, renewed after a failure: it never learns of a new coordinator."""
        with self._lock:
            if self._is_outdated:
                outdated, self.client = self.client, self._connect(RECONNECT_SECONDS)
                outdated.close()
            self._is_outdated = True
            yield self.client
            self._is_outdated = False

    def _create_topics(self) -> int:
        """Create the missing topics, and return the number of the events' partitions."""
        existing = set(self.client.list_topics())
        hours = numeric_setting("RETENTION_HOURS", topics.RETENTION_HOURS)
        # Kafka deletes only whole segments, which by default hold a week's records.
        retention = {"retention.ms": str(hours * HOUR), "segment.ms": str(HOUR)}
        wanted = numeric_setting("PARTITIONS", topics.PARTITIONS)
        compaction = {COMPACTION_LAG: str(compaction_seconds() * 1000)}
        if topics.CHANGELOG in existing:  # Each profile must stay on the partition that has it.
            wanted = self._count(topics.CHANGELOG)
            self._check_compaction(compaction)
        self._create(topics.EVENTS, wanted, topics.EVENTS_CONFIG | retention, existing)
        partitions = self._count(topics.EVENTS)
        self._create(topics.CHANGELOG, partitions, topics.CHANGELOG_CONFIG | compaction, existing)
        for name in topics.REPLIES.values():
            self._create(name, 1, retention, existing)
        self.client.wait_for_topics([topics.CHANGELOG, *topics.REPLIES.values()], 60_000)
        if self._count(topics.CHANGELOG) != partitions:
            raise CatstreamError(f"{topics.EVENTS} and {topics.CHANGELOG} differ in partitions.")
        return partitions

    def _create(self, name: str, partitions: int, config: dict, existing: set[str]) -> None:
        if name in existing:
            return
        brokers = len(self.client.describe_cluster()["brokers"])
        replicas = numeric_setting("REPLICATION", min(topics.REPLICATION, brokers), most=brokers)
        in_sync = numeric_setting("MIN_INSYNC_REPLICAS", max(1, replicas - 1), most=replicas)
        configs = config | {"min.insync.replicas": str(in_sync)}
        topic = {"num_partitions": partitions, "replication_factor": replicas, "configs": configs}
        with suppress(TopicAlreadyExistsError):  # Another client was quicker.
            self.client.create_topics({name: topic})

    def _check_compaction(self, lag: dict[str, str]) -> None:
        """Make sure that the changelog is compacted, if this client may read its settings."""
        changelog = partial(ConfigResource, ConfigResourceType.TOPIC, topics.CHANGELOG)
        described = self.client.describe_configs([changelog()], config_filter="all")
        settings = described.get("topic", {}).get(topics.CHANGELOG, {})
        found = {name: each["value"] for name, each in settings.items()}
        if (policy := found.get("cleanup.policy", "compact")) != "compact":
            raise CatstreamError(
                f"{topics.CHANGELOG} has cleanup.policy={policy}, so Kafka would delete "
                "idle profiles. Set it to compact."
            )
        if found.get(COMPACTION_LAG) == UNLIMITED:  # As the first release created the topic.
            result = self.client.alter_configs([changelog(lag)])["topic"][topics.CHANGELOG]
            if result != "OK":
                advice = f"Set {COMPACTION_LAG} on {topics.CHANGELOG}"
                log.warning("%s, or erased text may stay there for ever: %s", advice, result)

    def _count(self, name: str) -> int:
        """Count a topic's partitions. The broker that answers may not know a new topic yet."""
        while True:
            self.client.wait_for_topics([name], 60_000)
            if partitions := self.client.describe_topics([name])[0]["partitions"]:
                return len(partitions)


def compaction_seconds() -> int:
    return numeric_setting("COMPACTION_SECONDS", topics.COMPACTION_SECONDS, most=10**8)


def numeric_setting(name: str, default: int, most: int = 10**6) -> int:
    wanted = setting(name) or str(default)
    if not wanted.isdecimal() or not 1 <= int(wanted) <= most:
        raise InputError(f"{PREFIX}{name} must be a number from 1 to {most:,}.")
    return int(wanted)


def unreachable(access: Access, error: Exception) -> CatstreamError:
    return CatstreamError(
        f"Cannot reach Kafka at {access.address} over {access.protocol} ({error}). Check that it "
        f"runs (`catstream broker` starts one), and the {PREFIX}* settings if it has TLS or SASL."
    )


MAX_BACKLOG = 10_000  # Replies read ahead of the reader.
GAUGE_SECONDS = 2  # After a gauge has taken so long, the cluster is pinged.
DELIVERY_SECONDS = 120  # Kafka's default. An event that is not delivered by then ends the client.
FOR_EVER = 2**31 // 1000 - 1  # The longest that Kafka's settings allow.


class KafkaClient(Transport):
    """The transport to a Kafka cluster. A thread of its own reads the replies."""

    def __init__(self, access: Access) -> None:
        super().__init__()
        self.access = access
        self._loop = asyncio.get_running_loop()
        self._closing = threading.Event()
        self._is_ahead = False  # Whether it has read too far ahead of the replies' readers.
        self._clients = ExitStack()
        self._gauges: dict[str, int] = {}
        self._probes: dict[str, asyncio.Future[bool]] = {}
        self._heard_at = self._unanswered_at = -inf  # The latter is when a failed ping began.

    @property
    def is_reachable(self) -> bool:
        """False only once a ping has failed, and nothing has come from Kafka since it began."""
        return self._heard_at >= self._unanswered_at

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
            self.producer.send(topic, value, key, partition=partition).add_errback(
                self._fail_from_thread
            )
        except KafkaError as error:
            raise unreachable(self.access, error) from None

    def _fail_from_thread(self, error: Exception) -> None:
        if not self._closing.is_set():
            self._loop.call_soon_threadsafe(self.fail, unreachable(self.access, error))

    def _read_replies(self, consumer: KafkaConsumer) -> None:
        try:
            while not self._closing.is_set():
                records = [r for batch in consumer.poll(timeout_ms=200).values() for r in batch]
                if replies := [reply for record in records if (reply := read_reply(record.value))]:
                    self._heard_at = monotonic()
                    self._loop.call_soon_threadsafe(self._dispatch_and_measure, replies)
                while self._is_ahead and not self._closing.wait(0.05):
                    self._loop.call_soon_threadsafe(self._dispatch_and_measure, [])
        except Exception as error:
            self._fail_from_thread(error)

    def _dispatch_and_measure(self, replies: list[Reply | Answer]) -> None:
        self.dispatch(replies)
        self._is_ahead = self.backlog() > MAX_BACKLOG

    async def _gauge(self, measure: Callable[[], int]) -> int | None:
        """Return a fresh figure if it comes soon, or else the last, unless Kafka is away.

        A figure is also late while the consumer group has no coordinator, as on a new cluster.
        """
        reading = self._start(measure)
        await asyncio.wait([reading], timeout=GAUGE_SECONDS)
        if not (reading.done() and reading.result()):
            self._start(self.admin.ping)
        return self._gauges.get(measure.__name__, 0) if self.is_reachable else None

    def _start(self, probe: Callable[[], int | None]) -> asyncio.Future[bool]:
        """Run a probe on a thread, unless its last run is still going on."""
        name = probe.__name__
        if name not in self._probes or self._probes[name].done():
            self._probes[name] = self._loop.run_in_executor(None, self._is_answered, probe)
        return self._probes[name]

    def _is_answered(self, probe: Callable[[], int | None]) -> bool:
        started = monotonic()
        try:
            self._gauges[probe.__name__] = probe() or 0
        except (KafkaError, OSError):
            if probe == self.admin.ping:
                self._unanswered_at = started
            return False
        self._heard_at = monotonic()
        return True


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


def read_reply(payload: bytes | None) -> Reply | Answer | None:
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
