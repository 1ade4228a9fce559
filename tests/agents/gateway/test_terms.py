"""Terms and warnings, through the HTTP API."""

from time import time

import pytest

SOURCE = "The council needs the file."


@pytest.fixture
def path(name):
    return f"/v1/profiles/{name}/terms"


def listed(server, address):
    fields = "source", "target", "origin", "translator", "forbidden"
    return [tuple(map(term.get, fields)) for term in server.expect("GET", address)["terms"]]


def test_terms_are_listed_searched_added_forbidden_and_removed(server, name, path):
    server.expect("POST", path, {"source": "law", "target": "norma & regla", "translator": "bo"})
    server.expect("POST", path, {"target": "casa", "forbidden": True})
    pairs = [{"source": "market", "target": "plaza"}]
    server.expect("POST", f"/v1/profiles/{name}/pairs", {"pairs": pairs, "translator": "terms.csv"})
    outcome = server.post_edit(SOURCE, "El consejo necesita el fichero.", translator=name)
    assert outcome["terms"] == [["file", "fichero"]]
    assert listed(server, path) == [
        ("", "casa", "user", "default", True),
        ("file", "fichero", "correction", name, False),
        ("law", "norma & regla", "user", "bo", False),
        ("market", "plaza", "glossary", "terms.csv", False),
    ]
    page = server.expect("GET", f"{path}?search=A%20%26")
    assert ([term["source"] for term in page["terms"]], page["next"]) == (["law"], None)
    assert time() - 600 < page["terms"][0]["time"] <= time()
    assert "plaza" in server.translate("The market is new.", profile=name)

    server.expect("DELETE", f"{path}?source=market")
    server.expect("DELETE", f"{path}?target=casa")
    assert [term[0] for term in listed(server, path)] == ["file", "law"]
    assert "mercado" in server.translate("The market is new.", profile=name)
    assert server.call("DELETE", f"{path}?source=market").status == 404


@pytest.mark.parametrize(
    ("method", "query", "body", "status"),
    [
        ("GET", "", None, 404),
        ("GET", "?start=-1", None, 400),
        ("GET", "?serach=a", None, 400),
        ("POST", "", {"target": "norma"}, 400),
        ("POST", "", {"source": "law", "target": " "}, 400),
        ("DELETE", "", None, 400),
        ("DELETE", "?source=law", None, 404),
    ],
)
def test_a_bad_call_is_refused_and_makes_no_profile(
    server, name, path, method, query, body, status
):
    response = server.call(method, path + query, body)
    assert (response.status, list(response.json)) == (status, ["error"])
    assert server.call("GET", f"/v1/profiles/{name}").status == 404


def test_a_suggestion_that_fails_a_check_has_a_warning(server, name, path):
    server.post_edit(SOURCE, "El consejo necesita el archivo.", translator=name)
    server.expect("POST", path, {"source": "file", "target": "fichero"})
    answer = server.expect("POST", "/v1/translate", {"source": SOURCE, "translator": name})
    assert answer["warnings"] == [
        {"check": "terms", "message": "The term “file” should be “fichero”."}
    ]


def test_a_retry_leaves_the_profile_as_it_was(server, name, path):
    def state():
        addresses = path, f"/v1/profiles/{name}", f"/v1/profiles/{name}/tmx"
        return [server.call("GET", address).body for address in addresses]

    first = server.post_edit(SOURCE, "El consejo necesita el fichero.", translator=name)
    before = state()
    again = server.post_edit(SOURCE, "El consejo necesita el fichero.", translator=name)
    assert (state(), again) == (before, first | {"learned": [], "terms": []})
