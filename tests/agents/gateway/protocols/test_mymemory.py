"""The calls as Okapi's, MateCat's and Weblate's MyMemory clients make and read them."""

from datetime import datetime
from urllib.parse import quote

import pytest

from agents.gateway.access import profile_of_key
from tests.agents.gateway.protocols.calls import TOKEN, by_form, by_multipart, by_query, taught


@pytest.mark.parametrize("call", [by_query, by_form, by_multipart])
def test_what_is_set_is_got(server, name, call):
    fields = {"langpair": "en-US|es-es", "de": f"{name}@example.org", "numres": 3, "prop": "{}"}
    done = call(server, "/set", seg="zorblat", tra="ñandú", **fields).json
    assert (done["responseStatus"], done["responseData"]) == (200, "OK")
    assert len(done["responseDetails"]) == 1
    got = call(server, "/get", q="zorblat", **fields).json
    assert got["responseData"] == {"translatedText": "ñandú", "match": 1}
    assert server.translate("zorblat", translator=fields["de"]) == "ñandú"


def test_a_match_has_what_the_clients_read(server, name):
    got = by_query(server, "/get", q="zorblat", langpair="en|es", user=name).json
    (match,) = got["matches"]
    assert got["responseStatus"] == 200
    assert (match["segment"], match["translation"]) == ("zorblat", "zorblat")
    assert match["match"] >= 0.75  # Okapi drops what is lower.
    assert match["created-by"] == match["last-updated-by"] == "MT!"
    assert isinstance(match["quality"], int)
    assert match["reference"] == "catstream"
    assert datetime.strptime(match["create-date"], "%Y-%m-%d %H:%M:%S").year > 2000


def test_without_machine_translation_only_exact_matches_come(server, name):
    fields = {"langpair": "en|es", "user": name, "mt": 0}
    assert by_query(server, "/get", q="zorblat", **fields).json["matches"] == []
    by_query(server, "/set", seg="zorblat", tra="quimera", **fields)
    assert len(by_query(server, "/get", q="zorblat", **fields).json["matches"]) == 1


def test_a_team_uses_its_profile_as_the_base_address(server, name):
    base = f"/v1/profiles/{name}"
    for text in "quimera", "esfinge":
        by_query(server, f"{base}/set", seg="zorblat", tra=text, langpair="en|es", de="ana")
    got = by_query(server, f"{base}/get", q="zorblat", langpair="en|es", de="bo").json
    assert got["responseData"]["translatedText"] == "esfinge"
    assert server.expect("GET", base)["translators"] == {"ana": 1}


def test_a_long_segment_fits_in_the_address(server, name):
    got = by_query(server, "/get", q="ñ" * 5000, langpair="en|es", user=name).json
    assert got["responseData"]["translatedText"] == "ñ" * 5000


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("/get", {"q": "a", "langpair": "es|en"}, "translates en|es, not es|en"),
        ("/get", {"q": "a"}, "`langpair`"),
        ("/v1/profiles/a/set", {"seg": "a", "langpair": "en|es"}, "`tra`"),
    ],
)
def test_a_refusal_is_never_taken_for_a_translation(server, path, fields, reason):
    response = by_query(server, path, **fields)
    assert response.status == response.json["responseStatus"] == 400
    assert reason in response.json["responseDetails"]
    assert (response.json["responseData"]["translatedText"], response.json["matches"]) == ("", [])


def test_a_broken_form(server):
    response = server.call("POST", "/get", b"q", {"Content-Type": "multipart/form-data"})
    assert (response.status, "form" in response.json["responseDetails"]) == (400, True)


@pytest.mark.integration
def test_matecat_teaches_by_update_with_the_token_among_its_keys(guarded, name):
    base = f"/v1/profiles/{name}"
    job = {"langpair": "en-US|es-ES", "de": "matecat@example.org", "key": f"a1b2,{TOKEN},c3d4"}
    for old, new in ("", "quimera"), ("quimera", "esfinge"):
        edit = {"seg": "zorblat", "tra": old, "newseg": "zorblat", "newtra": new}
        done = by_multipart(guarded, f"{base}/update", client_id=42, **edit, **job).json
        assert (done["responseStatus"], done["number_of_results"]) == (200, 1)
        got = by_multipart(guarded, f"{base}/get", q="zorblat", client_id=0, **job).json
        assert got["responseData"]["translatedText"] == new
    for key in "a1b2", "c3d4":
        assert taught(guarded, quote(profile_of_key(name, key), safe="")) == {"42": 1}
    assert by_query(guarded, f"{base}/authkey", key=TOKEN).json == 1


@pytest.mark.integration
@pytest.mark.parametrize("base", ["", "/v1/profiles/{}"])
def test_text_taught_under_a_private_key_comes_back_only_under_that_key(guarded, name, base):
    def call(path, keys, **fields):
        job = {"langpair": "en|es", "client_id": name, "key": ",".join([*keys, TOKEN])}
        return by_multipart(guarded, base.format(name) + path, **job, **fields)

    def got(keys, source="The zorblat is new.", **fields):
        return call("/get", keys, q=source, **fields).json["responseData"]["translatedText"]

    call("/update", ["acme"], seg="The zorblat is new.", newtra="La quimera es nueva.")
    call("/set", [], seg="The gaxa.", tra="La esfinge.")
    assert got(["acme"]) == got(["rival", "acme"]) == "La quimera es nueva."
    for keys in [], ["rival"], ["acm"]:
        assert "quimera" not in got(keys) + got(keys, "The zorblat is old.")
    assert got(["acme"], "The gaxa.") == "La esfinge." != got(["acme"], "The gaxa.", onlyprivate=1)
    assert b"acme" not in by_query(guarded, "/v1/profiles", token=TOKEN).body
    assert call("/get", map(str, range(60)), q="law").status == 401
    many = ",".join([TOKEN, *map(str, range(60))])
    assert by_form(guarded, "/get", q="law", langpair="en|es", key=many).status == 400


def test_one_who_has_not_signed_in_to_matecat_is_named_by_the_address(server, name):
    by_form(server, "/set", seg="zorblat", tra="quimera", langpair="en|es", client_id=0, de=name)
    assert taught(server, name) == {name: 1}


def test_a_concordance_search_is_not_translated(server, name):
    got = by_form(server, "/get", q="law", langpair="en|es", user=name, conc="true").json
    assert (got["responseStatus"], got["matches"]) == (200, [])
