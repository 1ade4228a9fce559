"""The changes as Weblate's Webhook add-on sends and signs them."""

import json
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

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


@pytest.mark.parametrize("forms", [["ñandú", "ñandúes"], ["ñandúes"], ["cero", "uno", "ñandúes"]])
def test_a_plural_is_learned_with_a_plural(server, name, forms):
    send(server, name, source=["zorblat", "zorblats"], target=forms)
    assert server.translate("zorblats", profile=name) == "ñandúes"
    assert taught(server, name) == {"ana": 2 if len(forms) == 2 else 1}


def test_a_string_is_learned_in_its_context_and_offered_without_one(server, name):
    send(server, name, context="menu", target=["quimera"])
    send(server, name, context="state")
    assert server.translate("zorblat", profile=name, context="menu") == "quimera"
    asked = {"q": ["zorblat"], "source": "en", "target": "es"}
    got = by_json(server, f"/v1/profiles/{name}/translate", **asked).json
    assert got == {"translatedText": ["ñandú"]}
