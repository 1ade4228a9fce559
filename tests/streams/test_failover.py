"""Three real brokers, of which one dies."""

import asyncio

import pytest

from streams import topics
from streams.access import Access
from streams.broker import START_SECONDS, Broker, free_port, new_cluster
from streams.kafka_client import kafka_client

GROUP_OFFSETS = "__consumer_offsets"  # Its one partition's leader is the group's coordinator.


@pytest.mark.integration
def test_topics_are_replicated_and_the_gauges_outlast_the_groups_coordinator(tmp_path_factory):
    brokers = {
        node.number: Broker(tmp_path_factory.mktemp("broker"), free_port(), node=node)
        for node in new_cluster(3)
    }
    access = Access(",".join(broker.address for broker in brokers.values()))

    async def until_gauges(client, lag):
        while (await client.lag(), await client.workers()) != (lag, 0):
            await asyncio.sleep(0.2)

    async def first_partitions(client):
        while True:  # Kafka makes the group's topic at its first use, and brokers learn of it late.
            described = client.admin.client.describe_topics([GROUP_OFFSETS, topics.CHANGELOG])
            if all(topic["partitions"] for topic in described):
                return {topic["name"]: topic["partitions"][0] for topic in described}
            await asyncio.sleep(0.2)

    async def play():
        await asyncio.gather(*(broker.start() for broker in brokers.values()))
        async with kafka_client(access, timeout=START_SECONDS) as client:
            await until_gauges(client, 0)
            first = await first_partitions(client)
            assert len(first[topics.CHANGELOG]["replica_nodes"]) == 3
            brokers[first[GROUP_OFFSETS]["leader_id"]].kill()
            client._gauges = dict.fromkeys(client._gauges, -1)
            await client.put(b"run/ana", b"an event")
            await until_gauges(client, 1)

    try:
        asyncio.run(asyncio.wait_for(play(), 240))  # Kafka would move a leader back after 300 s.
    finally:
        for broker in brokers.values():
            broker.kill()
