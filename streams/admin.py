"""Creates the topics, and asks the cluster how the workers are doing. Every call blocks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.errors import KafkaError, TopicAlreadyExistsError

from onlinemt.errors import CatstreamError, InputError
from streams import topics
from streams.access import PREFIX, Access, setting

log = logging.getLogger(__name__)

COMPACTION_LAG, UNLIMITED = "max.compaction.lag.ms", str(2**63 - 1)
CONNECT_SECONDS, RECONNECT_SECONDS = 8, 2
HOUR = 3_600_000  # In milliseconds.


class Admin:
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

    def close(self) -> None:
        self.client.close()

    def _connect(self, timeout: float) -> KafkaAdminClient:
        settings = self._access.client_settings()
        return KafkaAdminClient(**settings, bootstrap_timeout_ms=int(timeout * 1000))

    @contextmanager
    def _current_client(self) -> Iterator[KafkaAdminClient]:
        """A new one after any failure: a client never learns that a group has another broker."""
        with self._lock:
            if self._is_outdated:
                outdated, self.client = self.client, self._connect(RECONNECT_SECONDS)
                outdated.close()
            self._is_outdated = True
            yield self.client
            self._is_outdated = False

    def _create_topics(self) -> int:
        """Create those that are missing. Returns how many partitions the events have."""
        existing = set(self.client.list_topics())
        retention = {"retention.ms": str(number("RETENTION_HOURS", topics.RETENTION_HOURS) * HOUR)}
        wanted = number("PARTITIONS", topics.PARTITIONS)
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
        replicas = number("REPLICATION", min(topics.REPLICATION, brokers), most=brokers)
        in_sync = number("MIN_INSYNC_REPLICAS", max(1, replicas - 1), most=replicas)
        configs = config | {"min.insync.replicas": str(in_sync)}
        topic = {"num_partitions": partitions, "replication_factor": replicas, "configs": configs}
        with suppress(TopicAlreadyExistsError):  # Another client was quicker.
            self.client.create_topics({name: topic})

    def _check_compaction(self, lag: dict[str, str]) -> None:
        """A client that may not read the topic's settings gets none, and goes on."""
        changelog = partial(ConfigResource, ConfigResourceType.TOPIC, topics.CHANGELOG)
        described = self.client.describe_configs([changelog()], config_filter="all")
        settings = described.get("topic", {}).get(topics.CHANGELOG, {})
        found = {name: each["value"] for name, each in settings.items()}
        if (policy := found.get("cleanup.policy", "compact")) != "compact":
            raise CatstreamError(
                f"{topics.CHANGELOG} has cleanup.policy={policy}, so Kafka would delete "
                "idle profiles. Set it to compact."
            )
        if found.get(COMPACTION_LAG) == UNLIMITED:  # As release 0.1.0 left it.
            result = self.client.alter_configs([changelog(lag)])["topic"][topics.CHANGELOG]
            if result != "OK":
                advice = f"Set {COMPACTION_LAG} on {topics.CHANGELOG}"
                log.warning("%s, or erased text may stay there for ever: %s", advice, result)

    def _count(self, name: str) -> int:
        self.client.wait_for_topics([name], 60_000)
        return len(self.client.describe_topics([name])[0]["partitions"])


def compaction_seconds() -> int:
    return number("COMPACTION_SECONDS", topics.COMPACTION_SECONDS, most=10**8)


def number(name: str, default: int, most: int = 10**6) -> int:
    wanted = setting(name) or str(default)
    if not wanted.isdecimal() or not 1 <= int(wanted) <= most:
        raise InputError(f"{PREFIX}{name} must be a number from 1 to {most:,}.")
    return int(wanted)


def unreachable(access: Access, error: Exception) -> CatstreamError:
    return CatstreamError(
        f"Cannot reach Kafka at {access.address} over {access.protocol} ({error}). Check that it "
        f"runs (`catstream broker` starts one), and the {PREFIX}* settings if it has TLS or SASL."
    )
