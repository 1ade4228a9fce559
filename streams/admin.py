"""Creates the topics, and asks the cluster how the workers are doing. Every call blocks."""

import logging
from contextlib import suppress

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError, TopicAlreadyExistsError

from onlinemt.errors import CatstreamError, InputError
from streams import topics
from streams.access import PREFIX, Access, setting

CONNECT_SECONDS = 8


class Admin:
    def __init__(self, access: Access, timeout: float = CONNECT_SECONDS) -> None:
        # kafka-python logs each retry as an error. What matters is raised.
        logging.getLogger("kafka").setLevel(logging.CRITICAL)
        try:
            self.client = KafkaAdminClient(
                **access.client_settings(), bootstrap_timeout_ms=int(timeout * 1000)
            )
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
        done = self.client.list_group_offsets(topics.GROUP)[topics.GROUP]
        first, end = (
            self.client.list_partition_offsets(dict.fromkeys(events, spec))
            for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        return sum(max(0, end[p].offset - done.get(p, first[p]).offset) for p in events)

    def workers(self) -> int:
        group = self.client.describe_groups([topics.GROUP]).get(topics.GROUP, {})
        return len(group.get("members", ()))

    def close(self) -> None:
        self.client.close()

    def _create_topics(self) -> int:
        """Create those that are missing. Returns how many partitions the events have."""
        existing = set(self.client.list_topics())
        self._create(topics.EVENTS, wanted_partitions(), topics.EVENTS_CONFIG, existing)
        partitions = self._count(topics.EVENTS)
        self._create(topics.CHANGELOG, partitions, topics.CHANGELOG_CONFIG, existing)
        for name in topics.REPLIES.values():
            self._create(name, 1, {}, existing)
        self.client.wait_for_topics([topics.CHANGELOG, *topics.REPLIES.values()], 60_000)
        if self._count(topics.CHANGELOG) != partitions:
            raise CatstreamError(f"{topics.EVENTS} and {topics.CHANGELOG} differ in partitions.")
        return partitions

    def _create(self, name: str, partitions: int, config: dict, existing: set[str]) -> None:
        if name not in existing:
            with suppress(TopicAlreadyExistsError):  # Another client was quicker.
                self.client.create_topics({name: {"num_partitions": partitions, "configs": config}})

    def _count(self, name: str) -> int:
        self.client.wait_for_topics([name], 60_000)
        return len(self.client.describe_topics([name])[0]["partitions"])


def wanted_partitions() -> int:
    wanted = setting("PARTITIONS") or str(topics.PARTITIONS)
    if not wanted.isdecimal() or int(wanted) < 1:
        raise InputError(f"{PREFIX}PARTITIONS must be a number from 1 up.")
    return int(wanted)


def unreachable(access: Access, error: Exception) -> CatstreamError:
    return CatstreamError(
        f"Cannot reach Kafka at {access.address} over {access.protocol} ({error}). Check that it "
        f"runs (`catstream broker` starts one), and the {PREFIX}* settings if it has TLS or SASL."
    )
