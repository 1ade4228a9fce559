"""Workers and monitors go on from the topics of earlier releases."""

import gzip
import json
import os
import time
from collections import defaultdict
from contextlib import closing

import msgspec
import pytest
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from agents.monitor import Aggregator
from agents.state.profile_state import pseudonym
from streams import codec
from streams.broker import free_port
from tests.kafka_fixtures import TIMEOUT, service
from tests.release.recorded import (
    FIXTURES,
    RELEASES,
    assert_kept,
    given_by_people,
    read_messages,
    recorded,
)
from tests.serving import Server

pytestmark = pytest.mark.parametrize("release", RELEASES)
GROUP, EVENTS, RUN = "catstream", "catstream-events", "monday"
PARTITIONS = [TopicPartition(EVENTS, number) for number in range(2)]
REPLY_TOPICS = {
    "suggestion": "catstream-suggestions",
    "outcome": "catstream-outcomes",
    "rejection": "catstream-rejects",
    "notice": "catstream-notices",
    "answer": "catstream-answers",
}


def consumer_of(address, **settings):
    return closing(KafkaConsumer(bootstrap_servers=address, enable_auto_commit=False, **settings))


def records_of(message):
    key = f"{message['run']}/{message.get('profile', '')}".encode()
    topic = REPLY_TOPICS.get(message["type"], EVENTS)
    partitions = range(len(PARTITIONS)) if message["type"] == "list-profiles" else [None]
    return [(topic, partition, key, json.dumps(message).encode()) for partition in partitions]


def restore(address, folder):
    """Fill the topics as the release left them, and send the events that came after that.

    Events whose offsets were committed are blanks here, as if they had passed their retention, so
    profiles can come from the changelog alone. The last event of each partition was handled, but
    its offset was not committed.
    """
    stored = msgspec.msgpack.decode(gzip.decompress((folder / "records.msgpack.gz").read_bytes()))
    committed = dict(zip(PARTITIONS, stored["committed"], strict=True))
    records = [(*part, b"", b"") for part, count in committed.items() for _ in range(count)]
    records += stored["changelog"] + stored["uncommitted"]
    for name in "replies.jsonl", "events.jsonl":
        records += [record for each in read_messages(folder / name) for record in records_of(each)]
    with closing(KafkaProducer(bootstrap_servers=address)) as producer:
        for sent in [producer.send(t, value, key, partition=p) for t, p, key, value in records]:
            sent.get(TIMEOUT)
    with consumer_of(address, group_id=GROUP) as consumer:
        consumer.assign(PARTITIONS)
        consumer.commit({part: OffsetAndMetadata(n, "", -1) for part, n in committed.items()})


def wait_until_handled(address, worker):
    """A worker commits an event's offset only after its replies are sent."""
    deadline = time.monotonic() + TIMEOUT
    with consumer_of(address, group_id=GROUP) as consumer:
        ends = consumer.end_offsets(PARTITIONS)
        while any(consumer.committed(part) != end for part, end in ends.items()):
            assert worker.process.poll() is None, worker.log.read_text()
            assert time.monotonic() < deadline, worker.log.read_text()
            time.sleep(0.1)


def read_replies(address):
    with consumer_of(address) as consumer:
        parts = [TopicPartition(topic, 0) for topic in REPLY_TOPICS.values()]
        consumer.assign(parts)
        consumer.seek_to_beginning()
        ends, found = consumer.end_offsets(parts), []
        while any(consumer.position(part) < ends[part] for part in parts):
            found += [record for batch in consumer.poll(100).values() for record in batch]
    replies = [json.loads(record.value) for record in found]
    assert [REPLY_TOPICS[each["type"]] for each in replies] == [each.topic for each in found]
    return replies


def by_profile(replies):
    """Group the replies, which have an order only within one topic and profile."""
    found, names = defaultdict(list), []
    for reply in replies:
        if reply["type"] == "answer" and not reply["profile"]:
            names += reply["profiles"]
        elif reply["run"] == RUN and reply.get("kind") != "erasure":  # 9d3c322 sent none.
            terms, error = given_by_people(reply.get("terms", ())), bool(reply.get("error"))
            group = f"{reply['type']} {reply.get('profile', '')}".strip()
            found[group].append(reply | {"terms": terms, "error": error})
    return {"groups": sorted(found), "listed": sorted(names), **found}


@pytest.mark.integration
def test_a_worker_goes_on_from_the_changelog(release, tmp_path):
    folder, port = FIXTURES / release, free_port()
    env = os.environ | {"CATSTREAM_KAFKA_PARTITIONS": str(len(PARTITIONS))}
    with service("broker", "--port", 0, log=tmp_path / "broker.log", env=env) as broker:
        address = broker.wait_for(r"ready at (\S+)\n")[1]
        restore(address, folder / "topics")
        flags = "--model", folder / "models/plain", "--kafka", address, "--port", port
        with service("worker", *flags, log=tmp_path / "worker.log") as worker:
            wait_until_handled(address, worker)
            probes = Server(f"http://127.0.0.1:{port}")
            assert [probes.call("GET", path).status for path in ("/healthz", "/readyz")] == [
                200
            ] * 2
            assert b'lookups_total{source="changelog"}' in probes.call("GET", "/metrics").body
        now = by_profile(read_replies(address))
    # Those who were forgotten or deleted keep their numbers, under digests of their names.
    names = {pseudonym(name): name for name in ("ana", "ben", "dan", "mallory")}
    for answer in (each for group in now if group.startswith("answer") for each in now[group]):
        answer["translators"] = {names.get(k, k): v for k, v in answer["translators"].items()}
    assert_kept(recorded(release, "topics"), now)

    # Segments 2 and 6 awaited their post-edits, in a snapshot and in a step.
    shown = {each["segment"]: each["text"] for each in now["suggestion team"]}
    judged = {each["segment"]: each["suggestion"] for each in now["outcome team"]}
    assert [judged[segment] for segment in (2, 6)] == [shown[2], shown[6]]


def test_every_field_of_a_message_is_read(release):
    for name, decode in ("events", codec.decode_event), ("replies", codec.decode_reply):
        stored = read_messages(FIXTURES / release / f"topics/{name}.jsonl")
        decoded = [decode(json.dumps(each).encode()) for each in stored]
        assert_kept(stored, json.loads(msgspec.json.encode(decoded)))


def test_the_monitor_adds_up_stored_replies(release):
    replies = read_messages(FIXTURES / release / "topics/replies.jsonl")
    aggregator = Aggregator()
    for reply in (each for each in replies if each["type"] != "answer"):
        aggregator.observe(codec.decode_reply(json.dumps(reply).encode()))
    first = [each for each in replies if each["type"] == "outcome" and not each["revision"]]
    gain = sum(x["suggestion_score"]["bleumix"] - x["baseline_score"]["bleumix"] for x in first)
    totals = [group.scores for group in aggregator.runs[RUN].groups.values()]
    assert sum(each.segments for each in totals) == len(first) > 0
    assert sum(each.difference for each in totals) == pytest.approx(gain)
