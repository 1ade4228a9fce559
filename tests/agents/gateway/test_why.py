"""The API's call that explains a suggestion."""

import pytest

pytestmark = pytest.mark.integration


def why(server, profile, source, **fields):
    return server.expect("POST", "/v1/why", {"source": source, "profile": profile, **fields})


def test_a_change_names_the_entry_that_undoes_it(server, name):
    first = server.translate("The council changes the file.", profile=name)
    taught = first.replace("archivo", "legajo")
    server.post_edit(
        "The council changes the file.", taught, translator="ana", profile=name, time=9
    )
    answer = why(server, name, "The file is old.")
    (change,) = answer["changes"]
    assert answer["suggestion"] == answer["baseline"].replace("archivo", "legajo")
    assert (change["before"], change["after"], change["start"]) == ("archivo", "legajo", 3)
    ((entry, kind),) = ((each["entry"], each["kind"]) for each in change["causes"])
    assert (kind, entry["target"], entry["translator"], entry["time"]) == ("term", taught, "ana", 9)

    server.expect("DELETE", f"/v1/profiles/{name}/entries/{entry['id']}")
    assert why(server, name, "The file is old.")["changes"] == []


def test_what_was_shown_is_explained_and_no_profile_is_made(server, name):
    (change,) = why(server, name, "zorblat", suggestion="quimera")["changes"]
    assert (change["before"], change["after"], change["causes"]) == ("zorblat", "quimera", [])
    assert name not in server.expect("GET", "/v1/profiles")["profiles"]


def test_an_explanation_may_be_larger_than_one_answer_of_the_agents(server, name):
    source = " ".join(f"Item {n}, zorblat." for n in range(100))
    target = server.translate(source, profile=name).replace("zorblat", "quimera")
    server.expect(
        "POST", f"/v1/profiles/{name}/pairs", {"pairs": [{"source": source, "target": target}]}
    )
    changes = why(server, name, source)["changes"]
    assert [each["after"] for each in changes] == ["quimera"] * 100
    assert len({each["start"] for each in changes}) == 100
