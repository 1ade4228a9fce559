"""A Kafka cluster as any client sees it: topics, JSON and the workers' consumer group."""

import gzip
import json
import os
import socket
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from tests.kafka_fixtures import service
from tests.release.recorded import without

GROUP, EVENTS, CHANGELOG = "catstream", "catstream-events", "catstream-profiles-changelog"
REPLY_TOPICS = {
    "suggestion": "catstream-suggestions",
    "outcome": "catstream-outcomes",
    "rejection": "catstream-rejects",
    "notice": "catstream-notices",
    "answer": "catstream-answers",
}
RUN, PARTITIONS = "monday", 2
TIMEOUT_SECONDS = 600  # A first run compiles the kernels.
# Clocks, sizes in memory, wording and the format's number are free to change.
UNSTABLE = "time", "latency_ms", "profile_bytes", "reason", "version"


class Topics:
    def __init__(self, address):
        self.address = address

    def produce(self, records):
        """Each record is a topic, a partition or None, a key and a value."""
        with closing(KafkaProducer(bootstrap_servers=self.address)) as producer:
            sent = [producer.send(t, value, key, partition=p) for t, p, key, value in records]
            for acknowledgement in sent:
                acknowledgement.get(TIMEOUT_SECONDS)

    def send(self, messages):
        self.produce(record for message in messages for record in records_of(message))

    def read(self, topic):
        """All the topic's records, in the form that `produce` takes."""
        with self._consumer() as consumer:
            parts = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
            consumer.assign(parts)
            consumer.seek_to_beginning()
            ends, found = consumer.end_offsets(parts), []
            while any(consumer.position(part) < ends[part] for part in parts):
                found += [record for batch in consumer.poll(100).values() for record in batch]
        return [(topic, record.partition, record.key, record.value) for record in found]

    def replies(self, *topics):
        """Those on the given topics, or else on all."""
        records = (each for topic in topics or REPLY_TOPICS.values() for each in self.read(topic))
        return [json.loads(value) for *_, value in records]

    def commit(self, offsets):
        with self._consumer(group_id=GROUP) as consumer:
            parts = [TopicPartition(EVENTS, n) for n in range(PARTITIONS)]
            consumer.assign(parts)
            consumer.commit({p: OffsetAndMetadata(offsets[p.partition], "", -1) for p in parts})

    def wait_until_handled(self, worker):
        """A worker commits an event's offset only after its replies are sent."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        with self._consumer(group_id=GROUP) as consumer:
            ends = consumer.end_offsets([TopicPartition(EVENTS, n) for n in range(PARTITIONS)])
            while any(consumer.committed(part) != end for part, end in ends.items()):
                assert worker.process.poll() is None, worker.log.read_text()
                assert time.monotonic() < deadline, worker.log.read_text()
                time.sleep(0.1)

    def _consumer(self, **settings):
        return closing(
            KafkaConsumer(bootstrap_servers=self.address, enable_auto_commit=False, **settings)
        )


def records_of(message):
    key = f"{message['run']}/{message.get('profile', '')}".encode()
    topic = REPLY_TOPICS.get(message["type"], EVENTS)
    partitions = range(PARTITIONS) if message["type"] == "list-profiles" else [None]
    return [(topic, partition, key, json.dumps(message).encode()) for partition in partitions]


@contextmanager
def empty_cluster(logs):
    env = os.environ | {"CATSTREAM_KAFKA_PARTITIONS": str(PARTITIONS)}
    flags = "--port", 0, "--data", logs / "kafka"
    with service("broker", *flags, log=logs / "broker.log", env=env) as broker:
        yield Topics(broker.wait_for(r"ready at (\S+)\n")[1])


@contextmanager
def worker_on(topics, model, logs, *flags):
    """Yields once the worker has handled every event."""
    flags = "--model", model, "--kafka", topics.address, *flags
    with service("worker", *flags, log=logs / "worker.log") as worker:
        topics.wait_until_handled(worker)
        yield worker


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def read_messages(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def restore(topics, folder):
    """Fill the topics as the release left them, and send the events that came after that.

    Events whose offsets were committed are blanks here, as if they had passed their retention, so
    profiles can come from the changelog alone. The last event of each partition was handled, but
    its offset was not committed.
    """
    stored = msgspec.msgpack.decode(gzip.decompress((folder / "records.msgpack.gz").read_bytes()))
    offsets = stored["committed"]
    topics.produce((EVENTS, n, b"", b"") for n in range(PARTITIONS) for _ in range(offsets[n]))
    topics.commit(offsets)
    topics.produce(stored["changelog"] + stored["uncommitted"])
    topics.send(read_messages(folder / "replies.jsonl") + read_messages(folder / "events.jsonl"))


def by_profile(replies):
    """Replies have an order only within one topic and profile."""
    found, names = defaultdict(list), []
    for reply in (each for each in replies if each["run"] == RUN):
        if reply.get("kind") == "erasure":  # A later kind of notice, which the release ignores.
            continue
        if reply["type"] == "answer" and not reply["profile"]:
            names += reply["profiles"]
        else:
            fields = without(reply, *UNSTABLE) | {"error": bool(reply.get("error"))}
            found[f"{reply['type']} {reply.get('profile', '')}".strip()].append(fields)
    return {"groups": sorted(found), "listed": sorted(names), **found}
