from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from tests.agents.gateway.protocols.calls import JSON, TOKEN, by_form, by_json, taught

EN_ES = {"source": "en", "target": "es"}


@pytest.mark.integration
@pytest.mark.parametrize("base", ["", "/v1/profiles/team"])
def test_libretranslatepy_gets_what_was_suggested(guarded, name, base):
    client = LibreTranslateAPI(guarded.url + base, TOKEN)
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["es"]},
        {"code": "es", "name": "Spanish", "targets": []},
    ]
    assert client.translate("The law is new.") == "La ley está nueva."
    fields = {"q": name, "s": "ñandú", "api_key": TOKEN, "translator": name}
    assert by_form(guarded, f"{base}/suggest", **fields, **EN_ES).json == {"success": True}
    assert client.translate(name) == "ñandú"
    assert taught(guarded, "team" if base else "default")[name] == 1
    with pytest.raises(HTTPError, match="401"):
        LibreTranslateAPI(guarded.url + base, "wrong").translate(name)


def test_a_list_keeps_its_order_and_its_blanks(server, name):
    texts = ["The law is new.", "", " ", "zorblat"]
    got = by_json(server, f"/v1/profiles/{name}/translate", q=texts, api_key=None, **EN_ES).json
    assert got == {"translatedText": ["La ley está nueva.", "", " ", "zorblat"]}


def test_auto_is_the_models_source_language(server, name):
    got = by_form(server, f"/v1/profiles/{name}/translate", q="zorblat", source="auto", target="es")
    detected = {"language": "en", "confidence": 0}
    assert got.json == {"translatedText": "zorblat", "detectedLanguage": detected}


def test_weblates_check_of_its_settings_passes_without_a_german_model(server):
    assert by_json(server, "/translate", q=["test"], source="en", target="de").status == 200


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("/translate", {"q": ["law"], "source": "en", "target": "de"}, "en|es, not en|de"),
        ("/translate", {"q": "law", "source": "en"}, "`target`"),
        ("/translate", {"q": ["law"] * 101, **EN_ES}, "100"),
        ("/translate", {"q": 7, **EN_ES}, "`$.q`"),
        ("/suggest", {"q": "law", "s": " ", **EN_ES}, "blank"),
    ],
)
def test_a_refusal_has_its_reason_as_error(server, path, fields, reason):
    response = by_json(server, path, **fields)
    assert (response.status, reason in response.json["error"]) == (400, True)


@pytest.mark.parametrize("body", [b"[]", b"{", b'{"q": "\xff"}'])
def test_a_body_that_is_no_json_object(server, body):
    response = server.call("POST", "/translate", body, JSON)
    assert (response.status, list(response.json)) == (400, ["error"])
