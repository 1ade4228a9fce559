"""Kafka counts as away only when it is."""

import asyncio
import threading
from contextlib import closing
from itertools import cycle

import pytest
from kafka.errors import KafkaError

from onlinemt.errors import CatstreamError
from streams import kafka_client as module
from streams.access import Access
from streams.broker import free_port
from streams.kafka_client import Admin, kafka_client


@pytest.mark.integration
@pytest.mark.parametrize("fault", ["fails", "hangs"])
def test_a_gauge_without_an_answer_does_not_make_kafka_away(kafka_broker, monkeypatch, fault):
    released = threading.Event()

    def workers(_):
        if fault == "hangs":
            released.wait()
        raise KafkaError("CoordinatorNotAvailableError")

    async def play():
        async with kafka_client(Access(kafka_broker)) as client:
            try:
                assert (await client.workers(), client.is_reachable) == (0, True)
                assert await client._probes["ping"]
                assert (await client.workers(), client.is_reachable) == (0, True)
            finally:
                released.set()

    monkeypatch.setattr(Admin, "workers", workers)
    monkeypatch.setattr(module, "GAUGE_SECONDS", 0.01)
    asyncio.run(play())


def test_a_failed_connection_leaves_no_thread_behind():
    before = set(threading.enumerate())
    with pytest.raises(CatstreamError, match="Cannot reach Kafka"):
        Admin(Access(f"127.0.0.1:{free_port()}"), timeout=0.1)
    assert set(threading.enumerate()) <= before


@pytest.mark.integration
def test_partitions_are_counted_though_some_brokers_do_not_know_the_topic(
    kafka_broker, monkeypatch
):
    with closing(Admin(Access(kafka_broker))) as admin:
        expected = admin.partitions
    describe, is_late = module.AdminClient.describe_topics, cycle([False, True, False])

    def describe_topics(client, topics):
        described = describe(client, topics)
        return [each | {"partitions": []} for each in described] if next(is_late) else described

    monkeypatch.setattr(module.AdminClient, "describe_topics", describe_topics)
    with closing(Admin(Access(kafka_broker))) as admin:
        assert admin.partitions == expected > 0
