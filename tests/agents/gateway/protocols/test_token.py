"""A token in a body opens only the calls of the protocol that puts it there."""

import pytest

from tests.agents.gateway.protocols.calls import JSON, TOKEN, by_form, by_json, by_query

pytestmark = pytest.mark.integration
BASES = pytest.mark.parametrize("base", ["", "/v1/profiles/team"])
CALLS = {
    "/get": ("key", {"q": "law", "langpair": "en|es"}),
    "/set": ("key", {"seg": "law", "tra": "ley", "langpair": "en|es"}),
    "/update": ("key", {"seg": "law", "newtra": "ley", "langpair": "en|es"}),
    "/authkey": ("key", {}),
    "/translate": ("key", {"q": "law", "langpair": "en|es"}),
    "/translate?": ("api_key", {"q": "law", "source": "en", "target": "es"}),
    "/suggest": ("api_key", {"q": "law", "s": "ley", "source": "en", "target": "es"}),
}


@BASES
@pytest.mark.parametrize("path", CALLS)
@pytest.mark.parametrize("call", [by_form, by_json])
def test_a_call_needs_the_token(guarded, base, path, call):
    field, fields = CALLS[path]
    offers = {}, {field: ""}, {field: ","}, {field: [1]}, {field: TOKEN[:-1]}, {field: TOKEN}
    statuses = [call(guarded, base + path, **fields, **offer).status for offer in offers]
    assert statuses == [401] * 5 + [200]


@BASES
@pytest.mark.parametrize("path", ["/languages", "/listPairs"])
def test_the_languages_need_none(guarded, base, path):
    assert by_query(guarded, base + path).status == 200


def test_a_profile_that_is_named_like_a_public_call_is_not_public(guarded):
    assert by_query(guarded, "/v1/profiles/languages").status == 401


def test_a_body_that_cannot_be_read_has_no_token(guarded):
    assert guarded.call("POST", "/translate", b"{", JSON).status == 401
