"""Erased text leaves the broker's own files, though nobody uses the profile's partition again."""

import os
import time
from contextlib import suppress

import pytest

from streams import topics
from tests.kafka_fixtures import service
from tests.serving import served

SECRET, KEPT = "La quimera es nueva.", "La norma está nueva."
PATIENCE_SECONDS = 240


def changelog_holds(text, data):
    while True:
        with suppress(FileNotFoundError):  # Kafka may be replacing the file.
            files = data.glob(f"log/{topics.CHANGELOG}-*/*.log")
            return any(text.encode() in file.read_bytes() for file in files)


@pytest.mark.integration
def test_a_quiet_partition_is_compacted_within_the_stated_time(toy_model_folder, tmp_path):
    data, env = tmp_path / "kafka", os.environ | {"CATSTREAM_KAFKA_COMPACTION_SECONDS": "2"}
    with service("broker", "--port", 0, "--data", data, log=tmp_path / "log", env=env) as broker:
        kafka = "--kafka", broker.wait_for(r"ready at (\S+)\n")[1]
        command = "worker", *kafka, "--model", toy_model_folder
        with service(*command, log=tmp_path / "worker", env=env) as worker:
            worker.wait_for("Serving")
            with served(*kafka) as server:
                server.post_edit("The law is new.", KEPT, profile="team", translator="bo")
                server.post_edit("The zorblat is new.", SECRET, profile="team", translator="ana")
                assert changelog_holds(SECRET, data)
                server.expect("DELETE", "/v1/profiles/team/translators/ana")
            deadline = time.monotonic() + PATIENCE_SECONDS
            while changelog_holds(SECRET, data):
                assert time.monotonic() < deadline
                time.sleep(0.5)
    assert changelog_holds(KEPT, data)
