import asyncio

import pytest
from msgspec.structs import replace

from agents.runtime.embedded import embedded
from agents.state.models import Models
from onlinemt.phrase_based.learning.learner import DecodingLearner
from streams.events import Rejection
from tests.agents.harness import gist, session


@pytest.mark.parametrize(("cores", "seconds"), [(1, 0.05), (3, 0.4)])
def test_waiting_requests_are_prepared_together_and_get_the_same_replies(
    toy_model, monkeypatch, cores, seconds
):
    sessions = [[replace(e, profile=f"p{n}") for e in session(4, document=n)] for n in range(4)]
    events = [e for start in range(0, 8, 2) for each in sessions for e in each[start : start + 2]]
    overlong = replace(events[0], profile="p0", translator="bo", source="x" * 20_001)

    async def play():
        async with embedded(Models(toy_model), None) as agents:
            for event in *events, overlong:
                await agents.send(event)
            incoming = agents.replies()
            replies = [await anext(incoming) for _ in range(len(events) + 1)]
            assert [r.translator for r in replies if isinstance(r, Rejection)] == ["bo"]
            assert await agents.lag() == 0
        return [gist([r for r in replies if r.profile == f"p{n}"]) for n in range(4)]

    monkeypatch.setattr(type(toy_model), "events_in_batch", 1)
    one_by_one, sizes = asyncio.run(play()), []

    def prepare(requests):
        sizes.append(len(requests))
        raise RuntimeError("Preparing may fail, and that must cost nothing.")

    monkeypatch.setattr(type(toy_model), "events_in_batch", 8)
    monkeypatch.setattr(type(toy_model), "cores_in_batch", cores)
    monkeypatch.setattr(type(toy_model), "event_seconds", seconds)
    monkeypatch.setattr(DecodingLearner, "prepare", staticmethod(prepare))
    assert asyncio.run(play()) == one_by_one
    assert max(sizes) > 1
