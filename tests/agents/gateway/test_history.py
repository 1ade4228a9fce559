"""Undoing, roles and reviews through the API."""

import pytest

from tests import toy

DAY = 86_400
MARCH = 1_772_323_200  # 2026-03-01, at midnight in UTC.
WORDS = {"zorblat": "quimera", "gaxa": "esfinge", "bodo": "grifo"}
ROWS = toy.pairs(12, seed=5)
SOURCE, PASTED = "The council supports the budget today.", ROWS[-1][1]  # From the row above.


@pytest.fixture
def path(name):
    return f"/v1/profiles/{name}"


@pytest.fixture
def taught(server, name):
    """Ana has taught a word on each of three days, and Ben one on the second."""
    for day, (source, target) in enumerate(WORDS.items()):
        server.post_edit(source, target, profile=name, translator="ana", time=MARCH + day * DAY)
    server.post_edit("kiwu", "dragón", profile=name, translator="ben", time=MARCH + DAY)
    return lambda: [
        word for word in [*WORDS, "kiwu"] if server.translate(word, profile=name) != word
    ]


@pytest.mark.parametrize(
    ("period", "gone"),
    [
        ("since=2026-03-02", ["gaxa", "bodo"]),
        ("until=2026-03-02", ["zorblat"]),
        (f"since={MARCH + 1}&until=2026-03-03T01:00%2B01:00", ["gaxa"]),
    ],
)
def test_a_period_is_undone_as_its_dry_run_said(server, path, taught, period, gone):
    address = f"{path}/translators/ana?{period}"
    listed = server.expect("GET", address)
    assert ([each["source"] for each in listed["entries"]], listed["total"]) == (gone, len(gone))
    assert taught() == [*WORDS, "kiwu"]
    server.expect("DELETE", address)
    assert taught() == [word for word in [*WORDS, "kiwu"] if word not in gone]
    assert server.call("DELETE", address).status == 404


def test_one_post_edit_is_undone_by_its_id(server, path, taught):
    entry = server.expect("GET", f"{path}/translators/ana")["entries"][1]
    address = f"{path}/entries/{entry['id']}"
    assert server.expect("GET", address) == entry
    server.expect("DELETE", address)
    assert taught() == ["zorblat", "bodo", "kiwu"]
    assert server.call("DELETE", address).status == 404


def test_undoing_a_second_post_edit_brings_back_the_first(server, name, path):
    for text in "quimera", "esfinge":
        server.post_edit("zorblat", text, translator=name)
    _, second = server.expect("GET", f"{path}/translators/{name}")["entries"]
    server.expect("DELETE", f"{path}/entries/{second['id']}")
    assert server.translate("zorblat", translator=name) == "quimera"


def test_a_long_list_comes_in_pages(server, path):
    pairs = [{"source": f"{n} " + "a" * 9_000, "target": "b"} for n in range(15)]
    server.expect("POST", f"{path}/pairs", {"pairs": pairs, "translator": "file"})
    first = server.expect("GET", f"{path}/translators/file")
    second = server.expect("GET", f"{path}/translators/file?start={first['next']}")
    sources = [each["source"] for each in first["entries"] + second["entries"]]
    assert (sources, first["total"], second["next"]) == ([p["source"] for p in pairs], 15, None)


def test_a_role_is_given_once_and_taken_back(server, path):
    for _ in range(2):
        server.expect("PUT", f"{path}/translators/rita/role", {"role": "reviewer"})
    assert server.expect("GET", path)["reviewers"] == ["rita"]
    assert server.expect("GET", f"{path}/translators/rita")["total"] == 1
    assert server.call("PUT", f"{path}/translators/rita/role", {"role": "boss"}).status == 400
    server.expect("PUT", f"{path}/translators/rita/role", {"role": "translator"})
    assert "reviewers" not in server.expect("GET", path)


@pytest.mark.parametrize("accepted", [True, False])
def test_a_doubted_post_edit_is_listed_and_reviewed(server, name, path, accepted):
    for n, (source, target) in enumerate(ROWS):
        server.post_edit(source, target, profile=name, translator=["ana", "ben"][n % 2])
    server.post_edit(SOURCE, PASTED, profile=name, translator="ben")
    (doubted,) = server.expect("GET", f"{path}/doubts")["entries"]
    assert (doubted["target"], doubted["reason"]) == (PASTED, "mismatch")
    verdict = {"accepted": accepted, "translator": "rita"}
    server.expect("POST", f"{path}/entries/{doubted['id']}/review", verdict)
    assert server.expect("GET", f"{path}/doubts")["entries"] == []
    assert (server.translate(SOURCE, profile=name, translator="ana") == PASTED) == accepted
    batch = {"segments": [{"source": SOURCE}], "profile": name, "translator": "ana"}
    (found,) = server.expect("POST", "/v1/batch", batch)["suggestions"]
    assert (found["suggestion"] == PASTED) == accepted
    assert server.call("POST", f"{path}/entries/nothing/review", verdict).status == 404


@pytest.mark.parametrize(("accepted", "left"), [(True, [("user", "rita")]), (False, [])])
def test_an_inferred_term_becomes_a_given_one_or_goes(server, name, path, accepted, left):
    server.post_edit("The zorblat is new.", "El grifo está nuevo.", profile=name, translator="ana")
    server.expect("POST", f"{path}/terms", given := {"source": "gaxa", "target": "esfinge"})
    (term,) = server.expect("GET", f"{path}/terms?origin=correction")["terms"]
    verdict = {"accepted": accepted, "translator": "rita"}
    assert server.call("POST", f"{path}/terms/review", given | verdict).status == 404
    inferred = {"source": term["source"], "target": term["target"]}
    server.expect("POST", f"{path}/terms/review", inferred | verdict)
    terms = server.expect("GET", f"{path}/terms?search=zorblat")["terms"]
    assert [(each["origin"], each["translator"]) for each in terms] == left


def test_someone_who_only_asked_can_be_forgotten(server, name):
    server.translate("The zorblat is new.", profile=name, translator="ana")
    path = f"/v1/profiles/{name}/translators/ana"
    assert [server.call("DELETE", path).status for _ in range(2)] == [204, 404]
