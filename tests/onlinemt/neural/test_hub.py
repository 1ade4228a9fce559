"""Against a mock hub on loopback, whose model has only a pickle on its main branch."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest

from onlinemt import InputError
from onlinemt.neural.engine import HuggingFace

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("own_cache")]
NAME, MAIN, CONVERTED, OLD = "someone/opus-mt-en-fr", "a" * 40, "b" * 40, "c" * 40
REVISIONS = {"main": MAIN, "refs/pr/4": CONVERTED, "v1": OLD}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._headers()

    def do_GET(self):
        self.wfile.write(self._headers())

    def _headers(self):
        path = unquote(urlsplit(self.path).path)
        self.server.asked.append(path)
        body, commit = self._find(path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        return body or b""

    def _find(self, path):
        files, authors = self.server.files, self.server.authors
        if found := re.fullmatch(f"/{NAME}/resolve/(\\w+)/(.+)", path):
            return files[found[1]][found[2]], found[1]
        if found := re.fullmatch(f"/api/models/{NAME}(?:/revision/(.+))?", path):
            commit = REVISIONS.get(found[1] or "main", found[1])
            siblings = [
                {"rfilename": name, "blobId": hashlib.sha1(content).hexdigest()}
                for name, content in files[commit].items()
            ]
            return json.dumps({"id": NAME, "sha": commit, "siblings": siblings}).encode(), commit
        if path == f"/api/models/{NAME}/discussions" and authors is not None:
            listed = [pull_request(number, author) for number, author in authors.items()]
            return json.dumps(
                {"count": len(listed), "start": 0, "discussions": listed}
            ).encode(), ""
        return None, ""

    def log_message(self, *_):
        pass


def pull_request(number, author):
    return {
        "num": number,
        "author": {"name": author},
        "title": "Adding `safetensors` variant of this model",
        "status": "open",
        "isPullRequest": True,
        "createdAt": "2024-01-01T00:00:00.000Z",
        "repo": {"name": NAME, "type": "model"},
    }


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    (folder := tmp_path / "model").mkdir()
    tiny.build(tiny.marian, folder, target="fra", tokens=())
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    files["pytorch_model.bin"] = b"a pickle"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {CONVERTED: dict(files), MAIN: files}
        del files["model.safetensors"]
        server.files[OLD] = files | {"pytorch_model.bin": b"other weights"}
        server.asked, server.authors = [], {4: "SFconvertbot", 7: "stranger"}
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
    assert not [path for path in server.asked if path.endswith(".bin")]


def test_the_conversions_revision_is_loaded_and_the_hub_is_not_asked_again(hub):
    first = HuggingFace(NAME, "en", "fr").translate("red cat", 2)
    assert f"/{NAME}/resolve/{CONVERTED}/model.safetensors" in hub.asked
    hub.asked.clear()
    assert HuggingFace(NAME, "en", "fr").translate("red cat", 2) == first
    assert not hub.asked


@pytest.mark.parametrize("revision", ["main", MAIN])
def test_a_revision_gets_the_conversion_of_its_own_weights_only(hub, revision):
    assert HuggingFace(f"{NAME},revision={revision}", "en", "fr").translate("red cat", 1)
    with pytest.raises(InputError, match="no safetensors"):
        HuggingFace(f"{NAME},revision=v1", "en", "fr")


def test_an_upgrade_converts_the_same_commit_again(hub, own_cache, monkeypatch):
    first = HuggingFace(NAME, "en", "fr").translate("red cat", 2)
    monkeypatch.setitem(REVISIONS, "main", OLD)
    monkeypatch.setattr("onlinemt.neural.loading.version", lambda package: "99.0")
    assert HuggingFace(NAME, "en", "fr").translate("red cat", 2) == first
    assert len(list(own_cache.glob("*/description.json"))) == 2


@pytest.mark.parametrize("authors", [{7: "stranger"}, None])
def test_without_a_conversion_the_error_gives_a_remedy_that_works(hub, authors):
    hub.authors = authors
    with pytest.raises(InputError, match=r"no safetensors.*revision=refs/pr/N"):
        HuggingFace(NAME, "en", "fr")
    assert HuggingFace(f"{NAME},revision=refs/pr/4", "en", "fr").translate("red cat", 1)


def test_a_name_that_the_hub_lacks_is_refused(hub):
    with pytest.raises(InputError, match="Cannot load someone/else"):
        HuggingFace("someone/else", "en", "fr")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("pytorch_model.bin", "no safetensors"), ("model.safetensors", "Cannot load")],
)
def test_a_folder_without_usable_weights_is_refused(tiny, tmp_path, own_cache, name, cause):
    tiny.build(tiny.marian, tmp_path)
    (tmp_path / "model.safetensors").unlink()
    (tmp_path / name).write_bytes(b"not weights")
    with pytest.raises(InputError, match=cause):
        HuggingFace(str(tmp_path), "en", "fr")
    assert not list(own_cache.glob("*/"))
