import socket

import pytest
from kafka import KafkaConsumer, KafkaProducer

from onlinemt.errors import CatstreamError
from streams import broker, codec, topics
from streams.events import Rejection, Request


def test_a_client_of_ones_own_gets_a_rejection_and_then_a_suggestion(kafka):
    about = {"run": "own-client", "profile": "ana", "translator": "ana", "time": 0}
    request = Request(**about, seq=0, segment=0, source="The law is new.")
    producer = KafkaProducer(bootstrap_servers=kafka)
    for payload in b'{"version": 7}', codec.encode(request):
        producer.send(topics.EVENTS, payload, b"own-client/ana").get(60)
    producer.close()

    def first(topic):
        settings = {"auto_offset_reset": "earliest", "consumer_timeout_ms": 60_000}
        consumer = KafkaConsumer(topic, bootstrap_servers=kafka, **settings)
        found = next(record for record in consumer if record.key == b"own-client/ana")
        consumer.close()
        return codec.decode_reply(found.value)

    assert "version 7" in first(topics.REPLIES[Rejection]).reason
    assert first("catstream-suggestions").text == "La ley está nueva."


def test_an_unreachable_broker_is_named(catstream, toy_model_folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = catstream("worker", "--model", toy_model_folder, "--kafka", address)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot reach Kafka at {address}")


def test_a_download_with_the_wrong_checksum_is_not_kept(tmp_path):
    name = next(
        line.split()[0]
        for line in broker.files("streams").joinpath("kafka.lock").open()
        if "slf4j-api" in line
    )
    with pytest.raises(CatstreamError, match="wrong checksum"):
        broker.fetch_all({name: "0" * 64}, tmp_path)
    assert list(tmp_path.iterdir()) == []
