"""`serve` goes on from the release's `profiles.sqlite`."""

from importlib.util import find_spec

import pytest

from tests.release.gateway_use import respond
from tests.release.recorded import assert_kept, assert_kept_in_form, released
from tests.serving import served

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("stored")]
OPEN = 10, 11  # The calls that post-edit what the release suggested.


@pytest.mark.parametrize(("model", "data"), [("plain", "serve"), ("nbest", "serve-engine")])
def test_it_responds_as_the_release_did_and_keeps_what_it_learns(model, data):
    then, flags = released(data), ("--model", f"models/{model}", "--data", data)
    with served(*flags) as server:
        before = [respond(server, *call) for call in then["calls"]]
    assert_kept_in_form(then["responses"], before)
    assert "bazar" in before[6]["suggestion"]  # The glossary's.
    assert_kept(*([each[n]["suggestion"] for n in OPEN] for each in (then["responses"], before)))

    # The calls end by looking at the profiles, whose records are now of both releases.
    last_look = 1 + max(n for n, call in enumerate(then["calls"]) if call[0] == "DELETE")
    with served(*flags) as server:
        responses = [respond(server, *call) for call in then["calls"][last_look:]]
    assert_kept(before[last_look:], responses)


def test_its_profiles_keep_their_pair_beside_another_model(reverse_model_folder):
    """The release stored no languages, and their model is not even the default."""
    then, flags = released("serve"), ("--model", reverse_model_folder, "--model", "models/plain")
    calls = [
        (method, f"{path}{'&' if '?' in path else '?'}target_language=es", *body)
        for method, path, *body in then["calls"]
    ]
    with served(*flags, "--data", "serve") as server:
        assert server.expect("GET", "/v1/profiles") == {"profiles": []}
        responses = [respond(server, *call) for call in calls]
    assert_kept_in_form(then["responses"], responses)
    assert_kept(then["responses"][:2], responses[:2])
    assert "bazar" in responses[6]["suggestion"]
    assert_kept(*([each[n]["suggestion"] for n in OPEN] for each in (then["responses"], responses)))


@pytest.mark.skipif(not find_spec("transformers"), reason="the extra `neural` is absent")
def test_a_profile_on_a_neural_model_keeps_its_terms_and_its_open_request():
    """The engine's own output is free to improve, so it is not compared."""
    then, source, post_edit = released("t5-serve"), "The debate is closed.", "La discussion finit."
    with served("--model", "t5/model", "--data", "t5/serve") as server:
        assert_kept(then["profile"], respond(server, "GET", "/v1/profiles/ana"))
        assert "demeure" in server.translate("The house is small.", translator="ana")
        assert server.post_edit(source, post_edit, translator="ana")["suggestion"] == then["shown"]
        assert server.translate(source, translator="ana") == post_edit
