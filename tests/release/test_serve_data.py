"""`serve` goes on from the release's `profiles.sqlite`."""

import pytest

from tests.release.gateway_use import respond
from tests.release.recorded import assert_kept, released
from tests.serving import served

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("stored")]


def test_it_responds_as_the_release_did_and_keeps_what_it_learns():
    then = released("serve")
    with served("--model", "models/plain", "--data", "serve") as server:
        assert_kept(then["responses"], [respond(server, *call) for call in then["calls"]])

    # The calls end by looking at the profiles, whose records are now of both releases.
    last_look = 1 + max(n for n, call in enumerate(then["calls"]) if call[0] == "DELETE")
    with served("--model", "models/plain", "--data", "serve") as server:
        responses = [respond(server, *call) for call in then["calls"][last_look:]]
    assert_kept(then["responses"][last_look:], responses)
