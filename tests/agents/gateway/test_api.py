import json
import re
from urllib.parse import quote

import pytest
from jsonschema import validate
from lxml import etree
from openapi_spec_validator import validate as validate_description

from agents.gateway.api import ROUTES
from onlinemt.corpora import Corpus
from streams import codec, commands

PLACEHOLDERS = ["%s", "%(name)s", "{0}", "<b>", "</b>", "https://example.org/a?b=1"]


def exported(server, name, folder):
    path = folder / "export.tmx"
    path.write_bytes(server.call("GET", f"/v1/profiles/{quote(name, safe='')}/tmx").body)
    return [pair[:2] for pair in Corpus(path, "en", "es")]


def test_a_request_right_after_a_post_edit_reflects_it(server, name):
    shown = server.translate("zorblat", translator=name)
    outcome = server.post_edit("zorblat", "quimera", translator=name)
    assert (outcome["suggestion"], outcome["baseline"]) == (shown, shown)
    assert outcome["bleumix_suggestion"] == 0
    assert outcome["learned"] == [["zorblat", "quimera"]]
    again = server.expect("POST", "/v1/translate", {"source": "zorblat", "translator": name})
    memory = {"source": "zorblat", "target": "quimera", "translator": name}
    assert again == {"suggestion": "quimera", "match": 100, "memory": memory}


def test_the_suggestion_that_was_shown_is_the_one_scored(server, name):
    server.translate("zorblat", translator=name, id="1")
    server.post_edit("zorblat", "quimera", translator=name, id="2")
    assert (
        server.post_edit("zorblat", "quimera", translator=name, id="1")["suggestion"] == "zorblat"
    )


def test_translators_share_a_profile_only_when_they_name_it(server, name):
    server.post_edit("zorblat", "quimera", translator="ana", profile=name)
    assert server.translate("zorblat", translator="bo", profile=name) == "quimera"
    assert server.translate("zorblat", translator=f"not {name}") == "zorblat"


def test_a_retry_or_a_second_post_edit_replaces_the_first(server, name, tmp_path):
    for text in "quimera", "quimera", "esfinge":
        server.post_edit("zorblat", text, translator=name)
    assert exported(server, name, tmp_path) == [("zorblat", "esfinge")]
    assert "quimera" not in server.translate("the zorblat", translator=name)
    assert server.translate("zorblat", translator=name) == "esfinge"


def test_an_export_names_each_author_whatever_their_name(server, name):
    author = 'Zoë "Z" <z&z>\n'
    server.post_edit("zorblat", "quimera", translator=f"{author}\0", profile=name)
    (unit,) = etree.fromstring(server.call("GET", f"/v1/profiles/{name}/tmx").body).iter("tu")
    assert unit.get("creationid") == f"{author} "
    assert re.fullmatch(r"\d{8}T\d{6}Z", unit.get("creationdate"))


def test_a_profile_is_seeded_inspected_made_to_forget_and_deleted(server, name, tmp_path):
    path = f"/v1/profiles/{name}"
    pairs = [{"source": "zorblat", "target": "quimera"}]
    server.expect("POST", f"{path}/pairs", {"pairs": pairs, "translator": "glossary"})
    server.post_edit("frimble", "esfinge", translator="ana", profile=name)
    assert name in server.expect("GET", "/v1/profiles")["profiles"]
    found = server.expect("GET", path)
    assert (found["segments"], found["translators"]) == (2, {"glossary": 1, "ana": 1})
    assert server.translate("zorblat", profile=name) == "quimera"

    server.expect("DELETE", f"{path}/translators/glossary")
    assert server.translate("zorblat", profile=name) == "zorblat"
    assert exported(server, name, tmp_path) == [("frimble", "esfinge")]
    assert server.call("DELETE", f"{path}/translators/glossary").status == 404

    server.expect("DELETE", path)
    assert name not in server.expect("GET", "/v1/profiles")["profiles"]
    for method, address in ("GET", path), ("GET", f"{path}/tmx"), ("DELETE", path):
        assert server.call(method, address).status == 404
    assert server.translate("frimble", translator="ana", profile=name) == "frimble"


@pytest.mark.parametrize("odd", ["a/b", "{x} ?#%2F", "<script>", "=cmd()", "Zoë\n"])
def test_any_name_will_do(server, name, odd, tmp_path):
    server.post_edit("zorblat", "quimera", translator=name + odd)
    assert exported(server, name + odd, tmp_path) == [("zorblat", "quimera")]


@pytest.mark.parametrize("odd", ["|||", "[]", "(((", "<s>", "&amp;", "<script>", "=cmd()"])
def test_text_that_looks_like_syntax_is_ordinary(server, name, odd, tmp_path):
    pair = f"zorblat {odd} frimble", f"quimera {odd} esfinge"
    assert odd in server.translate(pair[0], translator=name)
    server.post_edit(*pair, translator=name)
    assert server.translate(pair[0], translator=name) == pair[1]
    assert exported(server, name, tmp_path) == [pair]


@pytest.mark.parametrize("whole", [*PLACEHOLDERS, "150 000", "3.5", "2016/679"])
def test_placeholders_and_numbers_come_through_whole(server, name, whole):
    assert server.translate(f"the {whole} is new", translator=name).count(whole) == 1


def test_capitals_come_back_as_capitals(server, name, toy_corpus):
    source = next(iter(Corpus(toy_corpus))).source
    loud, quiet = (server.translate(text, translator=name) for text in (source.upper(), source))
    assert loud == quiet.upper() != source.upper()


def test_a_perfect_suggestion_of_one_word_scores_100(server, name):
    assert server.post_edit("zorblat", "zorblat", translator=name)["bleumix_suggestion"] == 100


def test_a_long_segment_is_translated_to_its_end(server, name):
    assert server.translate("the " * 1100 + "zorblat", translator=name).count("zorblat") == 1


def test_an_export_of_many_pages_is_whole(server, name, tmp_path):
    pairs = [(f"{n} {'x' * 9000}", f"{n} {'y' * 9000}") for n in range(15)]
    body = {"pairs": [{"source": source, "target": target} for source, target in pairs]}
    server.expect("POST", f"/v1/profiles/{name}/pairs", body)
    assert exported(server, name, tmp_path) == pairs


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (b"", 400, "truncated"),
        (b"source=a", 400, "malformed"),
        (b'{"source": "\xff"}', 400, "UTF-8"),
        (b'{"source": "\\ud800"}', 400, "surrogate|truncated"),
        (b'{"source": ' + b"[" * 100_000, 400, "Expected `str`"),
        ({}, 400, "missing required field `source`"),
        ({"source": "a", "profil": "b"}, 400, "unknown field `profil`"),
        ({"source": " \n"}, 400, "`source` is blank"),
        ({"source": "a", "profile": ".."}, 400, "choose another"),
        ({"source": "a", "translator": "t" * 201}, 400, "<= 200 .*translator"),
        ({"source": "a" * 20_001}, 400, "<= 20000 .*source"),
        ({"source": "a" * 500_001}, 413, "at most 500,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_call_is_told_why(server, body, status, reason):
    response = server.call("POST", "/v1/translate", body)
    assert response.status == status
    assert re.search(reason, response.json["error"])


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/translators/ana?snice=2030-01-01", None, "unknown field `snice`"),
        ("/translators/ana?since=", None, "not a time"),
        ("/translators/ana?since=2030", None, "not a time"),
        ("/translators/ana?since=20300101", None, "not a time"),
        ("/translators/ana?until=nan", None, "not a time"),
        ("/translators/ana?until=1798000000000", None, "not a time"),
        ("/translators/ana?since=2030-01-01&until=2020-01-01", None, "earlier"),
        ("/translators/ana?start=1", None, "unknown field `start`"),
        ("?source_language=en&target_language=", None, "empty"),
        ("/translators/ana", {"since": "2030-01-01"}, "no body"),
        ("/translators/ana", b"since=2030-01-01", "no body"),
        ("?target_lang=fr", None, "unknown field `target_lang`"),
        ("?target_language=", None, "empty"),
        ("?target_language=es&target_language=fr", None, "twice"),
        ("", {"target_language": "fr"}, "no body"),
        ("/terms?source=zorblat", {"target": "esfinge"}, "no body"),
        ("/terms?source=zorblat&wording=esfinge", None, "unknown field `wording`"),
    ],
)
def test_a_deletion_that_is_not_understood_deletes_nothing(server, name, path, body, reason):
    profile = f"/v1/profiles/{name}"
    term = {"source": "zorblat", "target": "quimera", "translator": "ana"}
    server.expect("POST", f"{profile}/terms", term)
    before = server.expect("GET", f"{profile}/terms")
    response = server.call("DELETE", profile + path, body)
    assert (response.status, reason in response.json["error"]) == (400, True)
    assert server.expect("GET", f"{profile}/terms") == before


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.action.__name__)
def test_every_call_refuses_an_unknown_parameter_or_field(server, name, route):
    path = re.sub(r"{\w+}", name, route.path)
    for query, body in ("?dry_run=1", None), ("", {"dry_run": True}):
        response = server.call(route.method, path + query, body)
        assert response.status == 400
        assert re.search(
            "unknown field `dry_run`|no body|not a whole backup", response.json["error"]
        )
    assert server.call("GET", f"/v1/profiles/{name}").status == 404


@pytest.mark.parametrize("kind", [commands.Forget, commands.Delete])
def test_a_command_on_the_topic_is_refused_with_an_unknown_field(kind):
    fields = {"type": kind.__struct_config__.tag, "snice": 0, "run": "serve", "profile": "legal"}
    with pytest.raises(codec.RefusedError, match="unknown field `snice`"):
        codec.decode_event(json.dumps(fields).encode())


def test_a_bad_pair_teaches_none_of_its_batch(server, name):
    pairs = [{"source": "a", "target": "b"}, {"source": "c", "target": " "}]
    response = server.call("POST", f"/v1/profiles/{name}/pairs", {"pairs": pairs})
    assert (response.status, "pairs[1]" in response.json["error"]) == (400, True)
    assert server.call("GET", f"/v1/profiles/{name}").status == 404


def test_a_wrong_address_points_to_the_description(server):
    assert "/openapi.json" in server.call("GET", "/v1/translations").json["error"]
    response = server.call("GET", "/v1/translate")
    assert (response.status, response.headers["Allow"]) == (405, "POST")


def test_the_description_is_valid_and_true(server, name):
    description = server.expect("GET", "/openapi.json")
    validate_description(description)
    segment = {"source": "zorblat", "translator": name}
    for method, path, body in [
        ("post", "/v1/translate", segment),
        ("post", "/v1/post-edit", segment | {"post_edit": "quimera"}),
        ("post", "/v1/check", {"source": "%s", "target": "s"}),
        ("get", "/v1/languages", None),
        ("get", "/v1/profiles", None),
        ("get", "/v1/profiles/{profile}", None),
        ("get", "/v1/profiles/{profile}/terms", None),
        ("get", "/v1/profiles/{profile}/report", None),
        ("delete", "/v1/profiles/{profile}/translators/nobody", None),
    ]:
        response = server.call(method.upper(), path.format(profile=name), body)
        operation = description["paths"][path.replace("nobody", "{translator}")][method]
        parts = [(response.json, operation["responses"][str(response.status)])]
        for value, part in parts + ([(body, operation["requestBody"])] if body else []):
            schema = part["content"]["application/json"]["schema"]
            validate(value, schema | {"components": description["components"]})


def test_real_translators_show_in_the_metrics_and_on_the_live_page(server, name):
    server.translate("zorblat", translator=name)
    server.post_edit("zorblat", "quimera", translator=name)
    assert b"catstream_cumulative_bleumix_difference" in server.call("GET", "/metrics").body
    assert name in json.dumps(server.expect("GET", f"/live/state?search={name}")["table"])
