"""`serve`, `monitor` and `worker` while their disk is full or their broker is away."""

import resource
import time

import pytest
from kafka import KafkaProducer

from streams import codec, topics
from streams.broker import free_port
from streams.commands import Seed
from tests.kafka_fixtures import service
from tests.serving import Server, served

pytestmark = pytest.mark.integration
PATIENCE_SECONDS = 120
EDIT = {"source": "The zorblat is new.", "post_edit": "La quimera está nueva."}


def until(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def until_status(server, status):
    until(lambda: server.call("GET", "/readyz").status == status)


def until_no_count_of_workers(server):
    until(lambda: b"\ncatstream_workers " not in server.call("GET", "/metrics").body)


def seed_megabytes(address):
    """More than SQLite keeps in memory."""
    pairs = tuple((f"{n} " * 4_000, "x" * 9_000) for n in range(20))
    producer = KafkaProducer(bootstrap_servers=address)
    for _ in range(20):
        seed = Seed(run="large", profile="ana", pairs=pairs, mode="static")
        producer.send(topics.EVENTS, codec.encode(seed), codec.key_of(seed))
    producer.close()


def limit_files(process, size):
    """With a limit of 0, every write to a file fails, as it does on a full disk."""
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_serve_refuses_while_its_disk_is_full_and_then_resumes(toy_model_folder, tmp_path):
    flags = "--model", toy_model_folder, "--data", tmp_path
    with served(*flags) as server:
        server.post_edit("The law is new.", "La norma está nueva.")
        limit_files(server.process, 0)
        refusal = server.call("POST", "/v1/post-edit", EDIT)
        assert (refusal.status, "disk full" in refusal.json["error"]) == (503, True)
        until_status(server, 503)
        assert server.expect("GET", "/v1/profiles/default")["segments"] == 1
        limit_files(server.process, resource.RLIM_INFINITY)
        until_status(server, 200)
        assert "zorblat" in server.expect("POST", "/v1/post-edit", EDIT)["suggestion"]
    with served(*flags) as server:
        assert server.expect("GET", "/v1/profiles/default")["segments"] == 2


@pytest.mark.parametrize("path", ["/v1/profiles/team/translators/wilhelmina", "/v1/profiles/team"])
def test_erased_text_leaves_the_files_and_the_live_page_at_once(toy_model_folder, tmp_path, path):
    def kept():
        page = server.call("GET", "/live/state?profile=team&translator=wilhelmina").body
        files = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        return [
            word in text
            for text in (page, files)
            for word in (b"zorblat", b"quimera", b"wilhelmina")
        ]

    with served("--model", toy_model_folder, "--data", tmp_path) as server:
        server.post_edit("The law is new.", "La norma está nueva.", profile="team", translator="bo")
        server.translate(EDIT["source"], profile="team", translator="wilhelmina")
        server.post_edit(*EDIT.values(), profile="team", translator="wilhelmina")
        assert all(kept())
        server.expect("DELETE", path)
        assert not any(kept())


def test_servers_outlast_their_broker_and_a_failing_worker_exits(toy_model_folder, tmp_path):
    address = f"127.0.0.1:{(port := free_port())}"
    start = "broker", "--port", port, "--data", tmp_path / "kafka"
    kafka, model = ("--kafka", address), ("--model", toy_model_folder)
    with service(*start, log=tmp_path / "broker") as broker:
        broker.wait_for("ready")
        with (
            service("worker", *kafka, *model, log=tmp_path / "worker") as worker,
            service("monitor", *kafka, "--port", 0, log=tmp_path / "monitor") as monitoring,
            served(*kafka) as server,
        ):
            monitor = Server(monitoring.wait_for(r"http://\S+")[0])
            until_status(server, 200)
            server.post_edit("The law is new.", "La norma está nueva.")
            broker.stop()
            for each in server, monitor:
                until_no_count_of_workers(each)
                assert each.call("GET", "/readyz").status == 503
            refusal = server.call("POST", "/v1/post-edit", EDIT)
            assert (refusal.status, refusal.json) == (503, {"error": "Kafka does not answer."})

            with service(*start, log=tmp_path / "again"):
                for each in server, monitor:
                    until_status(each, 200)
                until(lambda: server.call("GET", "/v1/profiles/default").status == 200)
                assert server.translate("The law is new.") == "La norma está nueva."

                limit_files(worker.process, 0)
                seed_megabytes(address)
                assert worker.process.wait(PATIENCE_SECONDS) == 1
