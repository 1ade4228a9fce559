"""Stand-ins on loopback for DeepL, Google Cloud Translation and LibreTranslate.

Each enforces what its service's documents say of paths, keys, codes, limits and escaping. They
"translate" by writing capitals.
"""

import html
import json
import threading
from contextlib import contextmanager
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "very-secret"


class RefusalError(Exception):
    """Its arguments are the status and the JSON of the reply."""


def require(condition, status, message):
    if not condition:
        raise RefusalError(status, message)


class Capitals(HTMLParser):
    """Translates HTML, in which a line end is only a space, and writes its tags anew."""

    def __init__(self, text, escape):
        super().__init__()
        self.escape, self.parts, self.is_kept = escape, [], [False]
        self.feed(text.strip(" \n"))
        self.close()
        assert self.is_kept == [False], "An element was left open."

    def handle_starttag(self, tag, attributes):
        self.is_kept.append(("translate", "no") in attributes)
        written = " ".join(f'{name}="{value}"' for name, value in reversed(attributes))
        self.parts.append(f'<{tag} style=";direction:rtl" {written}>')

    def handle_startendtag(self, tag, attributes):
        self.parts.append(f' <{tag} id="{dict(attributes)["id"]}"> ')

    def handle_endtag(self, tag):
        self.is_kept.pop()
        self.parts.append(f"</{tag}>")

    def handle_data(self, text):
        text = text.replace("\n", " ")
        self.parts.append(self.escape(text if any(self.is_kept) else text.upper()))


def translated(text, is_html, escape):
    return "".join(Capitals(text, escape).parts) if is_html else text.upper()


def deepl(path, headers, body, size):
    require(path == "/v2/translate", 404, {"message": "Not found"})
    require(headers["Authorization"] == f"DeepL-Auth-Key {KEY}", 403, {"message": "Forbidden"})
    require(size <= 128 * 1024, 413, {"message": "Request too large"})
    require(0 < len(body["text"]) <= 50, 400, {"message": "Too many texts"})
    plain = {"ES", "FR", "NB", "SR", "TL"}
    targets = plain | {"EN-GB", "EN-US", "ES-419", "PT-BR", "PT-PT", "ZH-HANS", "ZH-HANT"}
    for name, codes in ("source_lang", plain | {"EN", "PT", "ZH"}), ("target_lang", targets):
        require(body[name] in codes, 400, {"message": f"Value for '{name}' not supported."})
    is_html = body.get("tag_handling") == "html"
    texts = [translated(each, is_html, html.escape) for each in body["text"]]
    return {"translations": [{"detected_source_language": "EN", "text": each} for each in texts]}


def google(path, headers, body, size):
    def error(message):
        return {"error": {"message": message}}

    require(path == "/language/translate/v2", 404, error("Not found"))
    require(headers["X-Goog-Api-Key"], 403, error("Method doesn't allow unregistered callers"))
    require(headers["X-Goog-Api-Key"] == KEY, 400, error("API key not valid."))
    require(size <= 100_000 and len(body["q"]) <= 128, 400, error("Too many text segments"))
    codes = {"en", "es", "fr", "fr-CA", "fil", "no", "pt", "pt-PT", "sr", "zh-CN", "zh-TW"}
    require({body["source"], body["target"]} <= codes, 400, error("Invalid Value"))
    texts = [translated(each, body.get("format") != "text", html.escape) for each in body["q"]]
    return {"data": {"translations": [{"translatedText": each} for each in texts]}}


def libretranslate(path, headers, body, size):
    require(path == "/translate", 404, {"error": "Not found"})
    missing = {"error": "Please contact the server operator to get an API key"}
    require(body.get("api_key"), 400, missing)
    require(body["api_key"] == KEY, 403, {"error": "Invalid API key"})
    require(len(body["q"]) == 1, 400, {"error": "Invalid request: request exceeds text limit (1)"})
    for code in body["source"], body["target"]:
        known = code in {"en", "es", "fr", "nb", "pb", "pt", "sr", "tl", "zh", "zt"}
        require(known, 400, {"error": f"{code} is not supported"})
    texts = (translated(each, body.get("format") == "html", html.escape) for each in body["q"])
    return {"translatedText": list(map(html.unescape, texts))}


class StandIn(ThreadingHTTPServer):
    """Gives the refusals in `script`, and then answers as its service. `gate` can hold it up."""

    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), StandInHandler)
        self.name, self.url = name, f"http://127.0.0.1:{self.server_port}"
        self.api = {"deepl": deepl, "google": google, "libretranslate": libretranslate}[name]
        self.script, self.calls, self.received, self.gate = [], [], "", threading.Event()
        self.gate.set()

    @property
    def texts(self):
        return [call.get("q") or call["text"] for call in self.calls]


class StandInHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        data, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        server.calls.append(body := json.loads(data))
        server.received += f"{self.path}{self.headers}{body}"
        server.gate.wait(60)
        try:
            require(self.headers["Content-Type"] == "application/json", 415, {})
            if server.script:
                raise RefusalError(*server.script.pop(0))
            status, reply = 200, server.api(self.path, self.headers, body, len(data))
        except RefusalError as refusal:
            status, reply = refusal.args
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def stand_in(name):
    with StandIn(name) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
