"""Every route of the release's `serve` still answers in the same form."""

from urllib.parse import urlencode

import pytest

from tests.release import listings
from tests.release.command_line import invoke
from tests.release.recorded import FIXTURES, assert_kept, released
from tests.serving import served

pytestmark = pytest.mark.integration
TOKEN = "secret"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SOURCE, POST_EDIT = "The sitting is closed.", "Se levanta la sesión."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The routes beneath /v1 are also called in `test_serve_data.py`, with what they answered."""
    flags = "--model", FIXTURES / "models/plain", "--data", tmp_path_factory.mktemp("data")
    with served(*flags, "--kafka", "embedded", "--host", "127.0.0.1", "--token", TOKEN) as server:
        yield server


def test_the_openapi_description_keeps_its_paths_schemas_and_fields(server):
    description = server.call("GET", "/openapi.json", headers=BEARER).json
    assert_kept(released("openapi"), listings.openapi(description))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/", b"<html"),
        ("/live/", b"<html"),
        ("/metrics", b"catstream_workers"),
        ("/v1/languages", b'{"source":"en","target":"es"'),
    ],
)
def test_a_page_is_there_behind_the_token(server, path, text):
    assert server.call("GET", path).status == 401
    response = server.call("GET", path, headers=BEARER)
    assert (response.status, text in response.body) == (200, True)


def test_health_needs_no_token(server):
    assert server.call("GET", "/healthz").status == 200


def test_a_profile_is_seeded_described_and_deleted(server):
    path, pairs = "/v1/profiles/new", [{"source": "law", "target": "norma"}]
    assert server.call("POST", f"{path}/pairs", {"pairs": pairs}, BEARER).status == 204
    for segment in "a", "b", "b":
        body = {"profile": "new", "id": segment, "source": SOURCE, "post_edit": POST_EDIT}
        assert server.call("POST", "/v1/post-edit", body, BEARER).status == 200
    profile = server.call("GET", path, headers=BEARER).json
    assert (profile["translators"], profile["bytes"] > 0) == ({"default": 3}, True)
    assert server.call("DELETE", path, headers=BEARER).status == 204
    refusal = server.call("GET", path, headers=BEARER)
    assert (refusal.status, "error" in refusal.json) == (404, True)


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(("base", "who"), [("", "user"), ("", "de"), ("/v1/profiles/{}", "user")])
def test_my_memory(server, method, base, who):
    name = f"{method}-{who}-{len(base)}"

    def call(verb, **fields):
        path = f"{base.format(f'team-{name}')}/{verb}?key={TOKEN}"
        fields = urlencode(fields | {"langpair": "en-GB|es", who: name})
        if method == "GET":
            return server.call(method, f"{path}&{fields}").json
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return server.call(method, path, fields, form).json

    assert call("get", q=SOURCE)["responseData"]["match"] == 0.85
    assert call("get", q=SOURCE, mt=0)["matches"] == []
    assert call("set", seg=SOURCE, tra=POST_EDIT)["responseStatus"] == 200
    assert call("get", q=SOURCE, mt=0)["responseData"] == {"translatedText": POST_EDIT, "match": 1}
    profile = f"/v1/profiles/{f'team-{name}' if base else name}"
    assert server.call("GET", profile, headers=BEARER).json["translators"] == {name: 1}


def test_profile_commands_find_the_server_by_flags_or_by_variables(server, stored):
    invoke(f"profile seed remote text/probes --server {server.url} --token {TOKEN}")
    env = {"CATSTREAM_SERVER": server.url, "CATSTREAM_TOKEN": TOKEN}
    assert invoke("profile inspect remote", env=env).split()[-2:] == ["5", "probes"]
