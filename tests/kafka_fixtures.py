"""One real Kafka for the whole test session, started as a user would."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

TIMEOUT = 600  # A first run fetches Kafka and compiles the kernels.


class Service:
    """A catstream command that runs until it is stopped."""

    def __init__(self, arguments, log, env=None):
        self.log = log
        with log.open("w") as output:
            command = [sys.executable, "-m", "catstream", *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=env)

    def wait_for(self, pattern):
        deadline = time.monotonic() + TIMEOUT
        while not (found := re.search(pattern, self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.1)
        return found

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


@contextmanager
def service(*arguments, log, env=None):
    running = Service(arguments, log, env)
    try:
        yield running
    finally:
        running.stop()


@pytest.fixture(scope="session")
def kafka_broker(tmp_path_factory):
    """The broker's HOST:PORT."""
    log = tmp_path_factory.mktemp("broker") / "log"
    with service("broker", "--port", 0, log=log) as broker:
        yield broker.wait_for(r"ready at (\S+)\n")[1]


@pytest.fixture(scope="session")
def kafka(kafka_broker, toy_model_folder, tmp_path_factory):
    """The same, with one worker on the toy model. Each test should use a run name of its own."""
    log = tmp_path_factory.mktemp("worker") / "log"
    with service("worker", "--model", toy_model_folder, "--kafka", kafka_broker, log=log) as worker:
        worker.wait_for("Serving")
        yield kafka_broker
