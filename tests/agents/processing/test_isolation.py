"""Whatever one profile is busy with, the others are answered."""

import asyncio
from threading import Event

import pytest

from agents.processing.scheduling import UnfinishedRecords
from agents.runtime.embedded import embedded
from agents.state import recovery
from agents.state.models import Models
from agents.state.steps import InputRecord
from onlinemt import Model, Profile
from streams.commands import Inspect, Seed
from streams.events import NEXT, PostEdit, Request, SuggestionReply

SLOW = {"run": "run", "profile": "slow"}
EVENT = {"translator": "ana", "time": 0, "seq": NEXT, "segment": 0}
PATIENCE_SECONDS = 120


@pytest.mark.parametrize(
    ("owner", "name", "cause"),
    [
        (recovery, "recover", Inspect(**SLOW)),
        (Profile, "study_all", Seed(**SLOW, pairs=(("law", "ley"),))),
        (Profile, "translate", Request(**SLOW, **EVENT, id="1", source="the law")),
        (Model, "translate", PostEdit(**SLOW, **EVENT, id="1", source="the law", text="la ley")),
    ],
    ids=["loading", "seeding", "translating", "the baseline"],
)
def test_a_profile_that_is_stuck_holds_up_only_its_own_events(
    toy_model, monkeypatch, owner, name, cause
):
    entered, released, original = Event(), Event(), getattr(owner, name)

    def stick_once(*args):
        if not entered.is_set():
            entered.set()
            released.wait(PATIENCE_SECONDS)
        return original(*args)

    async def play():
        async with embedded(Models(toy_model), None) as client, asyncio.timeout(PATIENCE_SECONDS):
            monkeypatch.setattr(owner, name, stick_once)
            replies = (each async for each in client.replies() if isinstance(each, SuggestionReply))
            await client.send(cause)
            await asyncio.to_thread(entered.wait, PATIENCE_SECONDS)
            for profile in "slow", "other":
                await client.send(Request(**SLOW | {"profile": profile}, **EVENT, source="a vote"))
            first, lag = await anext(replies), await client.lag()
            released.set()
            assert (first.profile, lag) == ("other", 3)  # No offset passes the stuck event.
            assert (await anext(replies)).profile == "slow"

    asyncio.run(play())


def test_an_offset_passes_only_records_that_have_ended():
    unfinished = UnfinishedRecords()
    records = [InputRecord(0, offset, 0, b"key", b"payload") for offset in (3, 4, 7, 8)]
    for record in records:
        unfinished.add(record)
    assert [unfinished.finish(records[place]) for place in (2, 0, 1, 3)] == [3, 4, 8, 9]


def test_the_baseline_is_translated_once_and_before_the_post_edit_comes(toy_model_folder):
    model = Model.load(toy_model_folder)

    async def play():
        async with embedded(Models(model), None) as client, asyncio.timeout(PATIENCE_SECONDS):
            searches, replies = model._translate.cache_info().misses, client.replies()
            await client.send(Request(**SLOW, **EVENT, source="The vote is new."))
            await anext(replies)
            while model._translate.cache_info().misses == searches:
                await asyncio.sleep(0.01)
            await client.send(PostEdit(**SLOW, **EVENT, text="La votación es nueva."))
            assert (await anext(replies)).baseline
            assert model._translate.cache_info().misses == searches + 1

    asyncio.run(play())
