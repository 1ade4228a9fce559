import pytest

from tests.agents.gateway.protocols.calls import TOKEN, by_form, by_query


def test_the_pairs_are_listed(server):
    assert by_query(server, "/listPairs").json == {
        "responseData": [{"sourceLanguage": "en", "targetLanguage": "es"}],
        "responseDetails": None,
        "responseStatus": 200,
    }


@pytest.mark.integration
@pytest.mark.parametrize("base", ["", "/v1/profiles/team"])
def test_omegats_request_gets_what_its_script_taught(guarded, name, base):
    edit = {"q": name, "s": "ñandú", "source": "en-US", "target": "es-ES", "translator": "Ana"}
    by_form(guarded, f"{base}/suggest", api_key=TOKEN, **edit)
    query = f"q={name}&markUnknown=no&langpair=en_US|es_ES&key={TOKEN}"  # Only `q` is escaped.
    got = guarded.call("GET", f"{base}/translate?{query}").json
    assert (got["responseStatus"], got["responseData"]) == (200, {"translatedText": "ñandú"})


def test_a_refusal_has_no_translation(server):
    response = by_query(server, "/translate", q="ley", langpair="es|en")
    assert response.status == response.json["responseStatus"] == 400
    assert response.json["responseData"] is None
    assert "en|es, not es|en" in response.json["responseDetails"]


def test_omegats_script_can_be_downloaded(server):
    assert b"registerEntryEventListener" in server.call("GET", "/omegat.groovy").body
