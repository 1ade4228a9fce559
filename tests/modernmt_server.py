"""A stand-in for ModernMT on loopback, in the hosted service's API or the open-source server's."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl

ROUTES = {
    "modernmt": {
        "GET /translate/languages": "languages",
        "PUT /memories/ID/content": "replace",
        "GET /import-jobs/ID": "finish",
    },
    "modernmt-server": {
        "GET /languages": "languages",
        "PUT /memories/ID/corpus": "replace",
        "GET /memories/imports/ID": "finish",
    },
}
SHARED = {
    "GET /translate": "translate",
    "GET /memories": "list",
    "POST /memories": "create",
    "DELETE /memories/ID": "drop",
}


class ModernMt(ThreadingHTTPServer):
    """Translates to all that a memory holds, and then the source. A unit counts once its job ends.

    `script` has a status and headers, or seconds to wait, for each of the next calls.
    """

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), Handler)
        self.api, self.routes = api, ROUTES[api] | SHARED
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.memories, self.names, self.jobs, self.numbers = {}, {}, {}, count(1)
        self.script, self.calls, self.keys, self.active, self.most_active = [], [], set(), [], 0

    def languages(self):
        return []

    def translate(self, q, source, target, hints="", context_vector=""):
        memory = hints if self.api == "modernmt" else context_vector.removesuffix(":1")
        return {"translation": "|".join([*(self.memories[memory].values() if memory else ()), q])}

    def create(self, name):
        self.memories[str(number := next(self.numbers))] = {}
        self.names[str(number)] = name
        return {"id": number, "name": name}

    def list(self):
        return [{"id": int(memory), "name": self.names[memory]} for memory in self.memories]

    def replace(self, memory, tuid, source, target, sentence, translation):
        self.jobs[job := str(next(self.numbers))] = memory, tuid, translation
        return {"id": job, "progress": 0.0}

    def finish(self, job):
        memory, tuid, translation = self.jobs[job]
        self.memories[memory][tuid] = translation
        return {"id": job, "progress": 1.0}

    def drop(self, memory):
        del self.memories[memory]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"])).decode()
        fields = json.loads(body) if server.api == "modernmt" else dict(parse_qsl(body))
        route = f"{self.headers['X-HTTP-Method-Override']} {re.sub('[0-9]+', 'ID', self.path)}"
        server.calls.append(name := server.routes.get(route))
        server.keys.add(self.headers["MMT-ApiKey"])
        step = server.script.pop(0) if server.script else 0
        if isinstance(step, tuple) or not name:
            return self.answer(*step or (404, {}), {"error": {"message": "No."}})
        server.active.append(self)
        server.most_active = max(server.most_active, len(server.active))
        data = getattr(server, name)(*re.findall("[0-9]+", self.path), **fields)
        time.sleep(step)
        server.active.remove(self)
        return self.answer(200, {}, {"data": data})

    def do_GET(self):
        self.answer(404, {}, {})

    def answer(self, status, headers, body):
        with suppress(ConnectionError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps({"status": status} | body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def modernmt_server(api="modernmt"):
    with ModernMt(api) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
