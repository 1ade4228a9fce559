"""Runs `catstream serve` and calls it as a user's tool would."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

import pytest


class Response(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, url, process=None, token=None):
        self.url, self.process = url, process
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def call(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", urlsplit(self.url).port, timeout=60)
        try:
            payload = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, payload, self.headers | (headers or {}))
            response = connection.getresponse()
            return Response(response.status, dict(response.headers), response.read())
        finally:
            connection.close()

    def expect(self, method, path, body=None):
        response = self.call(method, path, body)
        assert response.status in (200, 204), response.body
        return response.json if response.body else None

    def translate(self, source, **fields):
        return self.expect("POST", "/v1/translate", {"source": source, **fields})["suggestion"]

    def post_edit(self, source, text, **fields):
        return self.expect("POST", "/v1/post-edit", {"source": source, "post_edit": text, **fields})


@contextmanager
def served(*flags):
    command = [sys.executable, "-m", "catstream", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, "The server did not start."
            yield Server(address[0], process)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server(toy_model_folder, tmp_path_factory):
    with served("--model", toy_model_folder, "--data", tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.fixture
def name():
    """For a profile that no other test uses."""
    return uuid4().hex[:8]
