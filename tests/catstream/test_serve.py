import pytest

from tests.serving import served

pytestmark = pytest.mark.integration
TOKEN = "a-token-for-this-test"


def test_what_was_answered_survives_a_kill(toy_model_folder, tmp_path):
    flags = "--model", toy_model_folder, "--data", tmp_path
    with served(*flags) as first:
        first.post_edit("zorblat", "quimera")
        first.post_edit("frimble", "esfinge")
        first.process.kill()
    with served(*flags) as second:
        assert second.translate("zorblat") == "quimera"
        second.post_edit("frimble", "hidra")
        assert second.expect("GET", "/v1/profiles/default")["segments"] == 2
    assert second.process.returncode == 0


def test_other_machines_need_a_token(catstream, monkeypatch):
    monkeypatch.delenv("CATSTREAM_TOKEN", raising=False)
    done = catstream("serve", "--host", "0.0.0.0")
    assert (done.returncode, "CATSTREAM_TOKEN" in done.stderr) == (2, True)


def test_on_a_cluster_with_a_token_and_no_model(catstream, kafka):
    with served("--kafka", kafka, "--token", TOKEN) as server:
        for path in (
            "/",
            "/v1/profiles",
            "/get?q=a&langpair=en|es&key=guess",
            "/live/state",
            "/metrics",
        ):
            assert server.call("GET", path).status == 401
        done = server.call("GET", f"/set?seg=zorblat&tra=quimera&langpair=en|es&key={TOKEN}")
        assert done.json["responseData"] == "OK"
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        got = server.call("POST", "/v1/translate", {"source": "zorblat"}, bearer)
        assert got.json["suggestion"] == "quimera"
        refused = catstream("profile", "list", "--server", server.url)
        assert (refused.returncode, "needs its token" in refused.stderr) == (2, True)
    assert "default" in catstream("profile", "list", "--kafka", kafka).stdout.splitlines()
