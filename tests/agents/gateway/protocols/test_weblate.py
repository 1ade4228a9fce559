"""The changes as Weblate's Webhook add-on sends and signs them."""

import json
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from agents.gateway.bodies import LanguagesBody
from agents.gateway.protocols.weblate import WeblateChange, other_variant, plural_pairs
from tests.agents.gateway.protocols.calls import JSON, TOKEN, by_json, taught

CHANGE = {
    "change_id": 7,
    "action": "Translation added",
    "source": ["zorblat"],
    "target": ["ñandú"],
    "translation": "es",
    "author": "ana",
    "project": "shop",
    "component": "site",
    "context": "",
}


def send(server, profile, **fields):
    return by_json(server, f"/v1/profiles/{profile}/weblate", **CHANGE | fields).json


@pytest.mark.integration
def test_only_a_change_that_is_signed_with_the_token_is_learned(guarded, name):
    def status(secret, body=CHANGE):
        now = datetime.now(UTC)
        signature = secret and Webhook(secret).sign("7", now, json.dumps(CHANGE))
        headers = {"webhook-id": "7", "webhook-timestamp": str(now.timestamp())}
        headers |= JSON | {"webhook-signature": signature}
        return guarded.call("POST", f"/v1/profiles/{name}/weblate", body, headers).status

    assert [status(""), status("b3RoZXI="), status(TOKEN, CHANGE | {"author": "bo"})] == [401] * 3
    assert status(TOKEN) == 200
    assert taught(guarded, name) == {"ana": 1}


def test_a_change_of_a_string_replaces_its_last(server, name):
    assert send(server, name) == {"learned": 1}
    send(server, name, action="Translation changed", target=["quimera"])
    assert server.translate("zorblat", profile=name) == "quimera"
    assert taught(server, name) == {"ana": 1}


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "Marked for edit"},
        {"action": "Automatically translated"},
        {"action": "Suggestion added"},
        {"translation": "de"},
        {"target": [""]},
        {"target": []},
    ],
)
def test_unfinished_work_and_other_languages_are_skipped(server, name, fields):
    assert send(server, name, **fields)["learned"] == 0
    assert name not in server.expect("GET", "/v1/profiles")["profiles"]


@pytest.mark.parametrize("forms", [["ñandú", "ñandúes"], ["ñandú", "de ñandúes", "ñandúes"]])
def test_a_plural_is_learned_with_a_plural(server, name, forms):
    send(server, name, source=["zorblat", "zorblats"], target=forms)
    assert server.translate("zorblats", profile=name) == "ñandúes"
    assert server.translate("zorblat", profile=name) == "ñandú"
    assert taught(server, name) == {"ana": 2}


@pytest.mark.parametrize(
    ("language", "sources", "targets", "pairs"),
    [
        ("pl", "1 n", "one few many", "1=one n=many"),
        ("ru", "1 n", "one few many other", "1=one n=many"),
        ("ar", "1 n", "zero one two few many other", "1=one n=few"),
        ("ja", "1 n", "other", "n=other"),
        ("es", "0 1 n", "zero one many other", "1=one n=other"),
        ("de", "0 1 n", "zero one other", "1=one n=other"),
        ("es", "1", "one other", "1=one"),
        ("es", "1 n", "other", "n=other"),
        ("de", "1 n", "a b c d e", "n=e"),
    ],
)
def test_plural_forms_are_paired_by_their_counts(language, sources, targets, pairs):
    forms = {"source": sources.split(), "target": targets.split()}
    change = WeblateChange(action="", translation=language, **forms)
    assert " ".join(map("=".join, plural_pairs(change, LanguagesBody("en", language)))) == pairs


@pytest.mark.parametrize(
    ("model", "taught_by", "not_by"),
    [
        ("pt-BR", "pt_BR", "pt pt_PT"),
        ("pt", "pt", "pt_BR pt_PT"),
        ("zh-Hans", "zh_Hans zh_CN", "zh_Hant"),
        ("zh", "zh_Hans", "zh_Hant zh_Hant_HK"),
        ("es-ES", "es", "es_MX es_419 es@formal"),
        ("nb", "nb_NO", "nn"),
        ("sr-Latn", "sr_Latn sr@latin", "sr sr_Cyrl"),
    ],
)
def test_only_the_models_own_variant_teaches(model, taught_by, not_by):
    changes = [WeblateChange(action="", translation=c) for c in f"{taught_by} {not_by}".split()]
    assert [c.translation for c in changes if not other_variant(c, model)] == taught_by.split()


def test_the_address_may_choose_the_variant_that_teaches(server, name):
    assert "target_language=es_MX" in send(server, name, translation="es_MX")["skipped"]
    path = f"/v1/profiles/{name}/weblate?target_language=es_MX"
    for language, learned in ("es", 0), ("es_MX", 1):
        assert (
            by_json(server, path, **CHANGE | {"translation": language}).json["learned"] == learned
        )


def test_a_component_with_another_source_language_teaches_nothing(server, name):
    for source in "Die Datei konnte nicht geöffnet werden.", "Gift":
        assert "not in en" in send(server, name, component="hilfe", source=[source])["skipped"]
    assert send(server, name, source=["Gift"], target=["Regalo"]) == {"learned": 1}
    assert taught(server, name) == {"ana": 1}


@pytest.mark.parametrize("action", ["Translation reverted", "User edit reverted"])
def test_a_revert_undoes_the_versions_since_the_one_that_is_back(server, name, action):
    send(server, name)
    for text in "veneno", "basura":
        send(server, name, action="Translation changed", author="eve", target=[text])
    answer = send(server, name, action=action, author="bo", old=["basura"])
    assert answer == {"learned": 0, "undone": 2}
    assert server.translate("zorblat", profile=name) == "ñandú"
    assert taught(server, name) == {"ana": 1}


@pytest.mark.parametrize(
    ("action", "target"),
    [
        ("Marked for edit", ["basura"]),
        ("Applied enforced check", ["basura"]),
        ("Translation reverted", []),
        ("Translation reverted", ["borrador"]),
    ],
)
def test_what_is_taken_back_leaves_only_the_other_strings(server, name, action, target):
    send(server, name, source=["blick"], target=["destello"])
    send(server, name, author="eve", target=["basura"])
    send(server, name, action=action, author="bo", old=["basura"], target=target)
    assert server.translate("the zorblat", profile=name).split()[-1] == "zorblat"
    assert taught(server, name) == {"ana": 1}


def test_search_and_replace_mends_only_what_was_learned(server, name):
    replace = {"action": "Translation replaced", "author": "bo", "old": ["basura"]}
    assert send(server, name, **replace) == {"learned": 0, "undone": 0}
    send(server, name, author="eve", target=["basura"])
    assert send(server, name, **replace) == {"learned": 1, "undone": 1}
    assert server.translate("zorblat", profile=name) == "ñandú"
    assert taught(server, name) == {"bo": 1}


def test_a_string_is_learned_in_its_context_and_offered_without_one(server, name):
    send(server, name, context="menu", target=["quimera"])
    send(server, name, context="state")
    assert server.translate("zorblat", profile=name, context="menu") == "quimera"
    asked = {"q": ["zorblat"], "source": "en", "target": "es"}
    got = by_json(server, f"/v1/profiles/{name}/translate", **asked).json
    assert got == {"translatedText": ["ñandú"]}
