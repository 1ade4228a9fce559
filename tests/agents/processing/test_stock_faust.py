"""How Faust as it comes loses data. Each test is the reason for one replacement of a part of it."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager, closing, suppress
from uuid import uuid4

import faust
import pytest
from aiokafka.errors import KafkaError
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from agents.processing.faust_internals import CallChannel, OrderedProducer
from streams.broker import local_broker

SETTINGS = {
    "web_enabled": False,
    "topic_disable_leader": True,
    "topic_allow_declare": False,
    "table_standby_replicas": 0,
    "value_serializer": "raw",
    "broker_commit_interval": 0.1,
}
TIMEOUT = 120


class Topics:
    """An app's events and its table's changelog, of one partition each."""

    def __init__(self, address, changelog_config=None):
        self.address, self.app_id = address, f"stock-{uuid4().hex[:8]}"
        self.events, self.changelog = f"{self.app_id}-events", f"{self.app_id}-table-changelog"
        configs = {self.events: {}, self.changelog: changelog_config or {}}
        with closing(self.admin()) as admin:
            admin.create_topics({t: {"num_partitions": 1, "configs": configs[t]} for t in configs})
            admin.wait_for_topics(list(configs), 60_000)

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=60_000)

    def app(self, folder, **settings):
        broker, loop = f"kafka://{self.address}", asyncio.get_running_loop()
        return faust.App(
            self.app_id, broker=broker, datadir=folder, loop=loop, **SETTINGS | settings
        )

    def produce(self, topic, values):
        with closing(KafkaProducer(bootstrap_servers=self.address)) as producer:
            for value in values:
                producer.send(topic, value, b"key").get(60)

    def read(self, topic):
        partition, values = TopicPartition(topic, 0), []
        with closing(KafkaConsumer(bootstrap_servers=self.address)) as consumer:
            consumer.assign([partition])
            consumer.seek(partition, 0)
            end = consumer.end_offsets([partition])[partition]
            while len(values) < end:
                values += [record.value for record in consumer.poll(500).get(partition, [])]
        return values

    async def until_committed(self, offset):
        with closing(self.admin()) as admin:
            await until(
                lambda: (
                    offset
                    in [
                        each.offset
                        for each in admin.list_group_offsets(self.app_id)[self.app_id].values()
                    ]
                )
            )


async def until(condition):
    async with asyncio.timeout(TIMEOUT):
        while not condition():
            await asyncio.sleep(0.1)


@asynccontextmanager
async def running(app):
    try:
        await app.start()
        yield
    finally:
        await app.stop()


def test_an_event_that_fails_its_agent_is_committed_and_gone(kafka_broker, tmp_path):
    """So the app crashes with its agent, and the worker commits offsets itself."""
    topics, handled = Topics(kafka_broker), []
    topics.produce(topics.events, [b"first", b"fails"])

    async def scenario():
        app = topics.app(tmp_path)

        @app.agent(app.topic(topics.events))
        async def learn(stream):
            async for value in stream:
                if value == b"fails":
                    raise MemoryError
                handled.append(value)

        async with running(app):
            await topics.until_committed(2)

    asyncio.run(scenario())
    assert handled == [b"first"]


def test_a_table_write_that_the_broker_refuses_is_lost_and_its_event_committed(
    kafka_broker, tmp_path
):
    """So `ProfileTable` logs through the pipeline, which waits for the broker."""
    topics = Topics(kafka_broker, {"max.message.bytes": "1000"})
    topics.produce(topics.events, [b"x" * 2000])

    async def scenario():
        app = topics.app(tmp_path)
        table = app.Table("table", key_type=bytes, value_type=bytes, partitions=1)

        @app.agent(app.topic(topics.events))
        async def learn(stream):
            async for value in stream:
                table[b"key"] = value

        async with running(app):
            await topics.until_committed(1)
            assert b"key" in table

    asyncio.run(scenario())
    assert topics.read(topics.changelog) == []


def test_recovery_skips_the_events_that_are_fetched_while_it_seeks(kafka_broker, tmp_path):
    """So `GroupConsumer` reads the changelog, seeks, and only then fetches events."""
    topics, handled = Topics(kafka_broker), []
    topics.produce(topics.changelog, [b"state"])
    topics.produce(topics.events, [b"1", b"2", b"3"])

    async def scenario():
        app = topics.app(tmp_path)
        app.Table("table", key_type=bytes, value_type=bytes, partitions=1)
        seek, recovered = app.consumer.perform_seek, app.tables.recovery.completed

        async def slow_seek():
            """A busy machine, on which the fetcher gets its turn before recovery has its answer."""
            await seek()
            await until(lambda: handled)
            await asyncio.sleep(1)

        app.consumer.perform_seek = slow_seek

        @app.agent(app.topic(topics.events))
        async def learn(stream):
            async for value in stream:
                handled.append(value)
                await recovered.wait()  # A slow event, behind which the others queue.

        async with running(app):
            await until(recovered.is_set)
            topics.produce(topics.events, [b"4"])
            await until(lambda: b"4" in handled)

    asyncio.run(scenario())
    assert handled == [b"1", b"4"]


@pytest.mark.integration
def test_the_producer_drops_a_record_while_the_broker_is_away_and_goes_on(tmp_path):
    """`OrderedProducer`, beside it, leaves no gap."""

    async def scenario():
        async with local_broker() as broker:
            topics = await asyncio.to_thread(Topics, broker.address)
            app = topics.app(tmp_path, producer_request_timeout=1)
            producers = {b"stock": app.producer, b"ordered": OrderedProducer(app.transport)}

            async def send(number):
                return [
                    await producer.send(topics.events, b"", name + number, 0, None, None)
                    for name, producer in producers.items()
                ]

            for producer in producers.values():
                await producer.start()
            await asyncio.gather(*await send(b" 1"))
            await broker.stop()
            dropped, kept = await send(b" 2")
            restarting = asyncio.create_task(broker.start())
            with pytest.raises(KafkaError):
                await dropped
            await restarting
            await kept
            await until_sent(app.producer, topics.events)
            await asyncio.gather(*await send(b" 3"))
            for producer in producers.values():
                await producer.stop()
            return topics.read(topics.events)

    async def until_sent(producer, topic):
        """The stock producer may need a few more records to find the broker again."""
        with suppress(KafkaError):
            return await producer.send_and_wait(topic, b"", b"probe", 0, None, None)
        return await until_sent(producer, topic)

    log = asyncio.run(asyncio.wait_for(scenario(), 2 * TIMEOUT))
    assert [value[-1:] for value in log if value.startswith(b"stock")] == [b"1", b"3"]
    assert [value[-1:] for value in log if value.startswith(b"ordered")] == [b"1", b"2", b"3"]


FAILING_WORKER = """
import asyncio, sys, faust

async def main(app_id, address, folder):
    app = faust.App(app_id, broker=f"kafka://{address}", datadir=folder, **%r)
    app.agent(app.topic(f"{app_id}-events"))(ignore)
    await app.start()
    await app.tables.recovery.completed.wait()
    print("failing", flush=True)
    raise MemoryError

async def ignore(stream):
    async for _ in stream:
        pass

asyncio.new_event_loop().run_until_complete(main(*sys.argv[1:]))
"""


def test_a_process_that_has_failed_lives_on_and_keeps_its_partitions(kafka_broker, tmp_path):
    """So the consumer's thread is a `DaemonThread`."""
    topics = Topics(kafka_broker)
    command = [
        sys.executable,
        "-c",
        FAILING_WORKER % SETTINGS,
        topics.app_id,
        kafka_broker,
        tmp_path,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        try:
            assert worker.stdout.readline() == "failing\n"
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(2)
            with closing(topics.admin()) as admin:
                assert len(admin.describe_groups([topics.app_id])[topics.app_id]["members"]) == 1
        finally:
            worker.kill()


def test_a_rebalance_empties_the_channels_between_agents(tmp_path):
    """A `CallChannel`, beside it, keeps its event."""

    async def scenario():
        app = faust.App("stock", datadir=tmp_path, loop=asyncio.get_running_loop())
        app.flow_control.resume()
        stock, ours = aiter(app.channel()), CallChannel(app)
        await stock.put("event")
        call = asyncio.create_task(ours.call("event"))
        await asyncio.sleep(0)
        assert (stock.empty(), ours.empty()) == (False, False)
        app.flow_control.clear()  # As when partitions are revoked.
        assert (stock.empty(), ours.empty()) == (True, False)
        call.cancel()

    asyncio.run(scenario())
