"""`download`, against a server on loopback that answers as OPUS's API does."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from onlinemt.corpora import Corpus

MEMBERS = {
    "Europarl.en-es.en": "one\ntwo\n\nfour\nfive\n",
    "Europarl.en-es.es": "uno\ndos\ntres\ncuatro\ncinco\n",
    "Europarl.en-es.ids": "".join(f"en/{day}.xml.gz\tes/{day}.xml.gz\t1\t1\n" for day in "aabbc"),
    "../../LICENSE": "The terms",
    "Europarl.en-es.xml": "<cesAlign/>",
}


def zipped(members):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


class Opus(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body, missing = self.server.archive, self.server.missing
        if url.path == "/opusapi/":
            self.server.query = dict(parse_qsl(url.query))
            release = {"corpus": "Europarl", "version": "v8", "size": 1, "url": self.server.link}
            body, missing = json.dumps({"corpora": [release]}).encode(), 0
        elif body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + missing))
        self.end_headers()
        return self.wfile.write(body)


@pytest.fixture
def opus():
    with HTTPServer(("127.0.0.1", 0), Opus) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.link = f"{server.url}/OPUS-Europarl/v8/moses/en-es.txt.zip"
        server.archive, server.missing = zipped(MEMBERS), 0
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(catstream, opus, tmp_path):
    flags = ["--src", "es", "--tgt", "en", "--api", f"{opus.url}/opusapi/"]
    return lambda *more: catstream("download", *more, *flags, "--out", tmp_path / "out")


def test_a_corpus_arrives_split_and_with_its_documents(download, opus, tmp_path):
    done = download("europarl", "--split", "2,1,1")
    assert done.returncode == 0, done.stderr
    assert opus.query == {
        "source": "en",
        "target": "es",
        "preprocessing": "moses",
        "version": "latest",
    }
    assert "all: 4 pairs" in done.stdout
    assert [pair.source for pair in Corpus(tmp_path / "out/train")] == ["one", "two"]
    assert list(Corpus(tmp_path / "out/test")) == [("five", "cinco", "en/c.xml.gz")]
    assert (tmp_path / "out/LICENSE").read_text() == "The terms"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    again = download()
    assert (again.returncode, "already exists" in again.stderr) == (2, True)


def test_an_unknown_corpus_lists_those_there_are(download):
    done = download("Europal")
    assert (done.returncode, "it has Europarl" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"missing": 100}, "broke off"),
        ({"archive": b"<html>"}, "is damaged"),
        ({"archive": None}, "Not Found"),
        ({"archive": zipped({"Europarl.en-es.en": "one\n"})}, "no text in es"),
    ],
)
def test_a_failed_download_leaves_nothing(download, opus, tmp_path, fault, message):
    vars(opus).update(fault)
    done = download()
    assert (done.returncode, message in done.stderr) == (1, True)
    assert not any(tmp_path.iterdir())
