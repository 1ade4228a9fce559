"""Chat servers on loopback: one that a test scripts, and llama.cpp with a small real model."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import requests

from onlinemt import Profile
from tests.programs import program


class Scripted(NamedTuple):
    content: str | None = ""
    status: int = 200
    finish_reason: str = "stop"
    headers: tuple = ()
    delay: float = 0
    body: bytes | None = None  # In place of a completion.
    refusal: str | None = None


def translated(text):
    return Scripted(json.dumps({"translation": text}))


class ScriptedServer(ThreadingHTTPServer):
    """Gives the answers in `script`, and then whatever `answer` makes of a call's messages."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.script, self.calls = answer, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        call, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        server.calls.append(call | {"path": self.path, "key": self.headers["Authorization"]})
        reply = server.script.pop(0) if server.script else server.answer(call["messages"])
        time.sleep(reply.delay)
        message = {"content": reply.content, "refusal": reply.refusal}
        choice = {"message": message, "finish_reason": reply.finish_reason}
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for header in reply.headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.body or json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_server(answer=lambda messages: translated("Hola.")):
    with ScriptedServer(answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def obedient(model):
    """Translates with `model`, seeded with the prompt's examples and terms and nothing else."""

    def answer(messages):
        profile, turns = Profile(model), [json.loads(each["content"]) for each in messages[1:]]
        for asked, answered in zip(turns[::2], turns[1::2], strict=False):
            profile.learn(profile.translate(asked["text"]), answered["translation"])
        for term in turns[-1].get("terms", {}).items():
            profile.apply(profile.study_pair(*term))
        return translated(profile.translate(turns[-1]["text"]).text)

    return answer


@contextmanager
def llama_server(gguf, key, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = "--model", gguf, "--port", port, "--api-key", key, "--ctx-size", 4096, "--threads", 1
    command = [program("llama-server"), "--host", "127.0.0.1", *map(str, flags)]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_healthy(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_healthy(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=10).ok
