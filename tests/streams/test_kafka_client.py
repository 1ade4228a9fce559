"""Kafka counts as away only when it is."""

import asyncio
import threading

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
