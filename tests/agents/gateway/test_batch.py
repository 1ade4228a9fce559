import pytest

from tests import toy


def batch(server, name, segments):
    return server.call("POST", "/v1/batch", {"profile": name, "segments": segments})


def test_a_batch_gives_what_single_calls_give(server, name):
    for context, target in ("menu", "Abrir"), ("state", "Abierto"):
        server.post_edit("Open", target, profile=name, context=context)
    segments = [{"source": "Open", "context": context} for context in ("menu", "state")]
    segments += [{"source": source} for source, _ in toy.document(0, 20)]
    found = batch(server, name, segments).json["suggestions"]
    assert [each["suggestion"] for each in found[:2]] == ["Abrir", "Abierto"]
    assert found == [
        server.expect("POST", "/v1/translate", s | {"profile": name}) for s in segments
    ]


def test_a_batch_makes_no_profile(server, name):
    assert batch(server, name, [{"source": "the law"}]).status == 200
    assert batch(server, name, []).json == {"suggestions": []}
    assert server.call("GET", f"/v1/profiles/{name}").status == 404


def test_long_answers_come_whole(server, name):
    pairs = [{"source": f"Line {letter}", "target": letter * 20_000} for letter in "abcdefgh"]
    server.expect("POST", f"/v1/profiles/{name}/pairs", {"pairs": pairs})
    found = batch(server, name, [{"source": pair["source"]} for pair in pairs]).json["suggestions"]
    assert [each["suggestion"] for each in found] == [pair["target"] for pair in pairs]


@pytest.mark.parametrize(
    "segments",
    [[{"source": "a"}] * 201, [{"source": " "}], [{"source": "a", "context": "b" * 1_001}]],
    ids=["many", "blank", "long context"],
)
def test_a_bad_batch_is_refused(server, name, segments):
    assert batch(server, name, segments).status == 400
