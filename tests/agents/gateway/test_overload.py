"""The gateway in front of agents that answer only when the test lets them."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import ClientSession

from agents.gateway.rpc import Capacity
from agents.gateway.server import serving
from onlinemt.errors import CatstreamError
from onlinemt.text.languages import LanguagePair
from streams import codec
from streams.commands import Inspect
from streams.events import Rejection, SuggestionReply
from streams.transport import Transport


class Stalled(Transport):
    def __init__(self):
        super().__init__()
        self.queue = asyncio.Queue()

    async def put(self, key, payload, partition=None):
        event = codec.decode_event(payload)
        if isinstance(event, Inspect):  # The gateway asks which language pair a profile has.
            pair = LanguagePair("en", "es")
            about = {"languages": pair, "model_pair": pair, "model_pairs": (pair,)}
            self.dispatch([event.answer(exists=True, **about)])
        else:
            self.queue.put_nowait(event)

    async def announce(self, notice):
        self.dispatch([notice])

    async def lag(self):
        return self.queue.qsize()

    async def workers(self):
        return 0

    def answer(self, event):
        names = "run", "time", "profile", "translator", "id", "segment"
        fields = {name: getattr(event, name) for name in names}
        self.dispatch([SuggestionReply(**fields, seq=0, text="hola", match=0)] * 2)


@asynccontextmanager
async def gateway(**capacity):
    agents = Stalled()
    async with (
        asyncio.timeout(30),
        serving(agents, capacity=Capacity(**capacity)) as url,
        ClientSession(url) as session,
    ):

        async def translate(profile):
            body = {"source": "hello", "profile": profile}
            async with session.post("/v1/translate", json=body) as response:
                return response.status, "Retry-After" in response.headers

        yield agents, translate


def test_overload_is_refused_and_service_resumes():
    async def scenario():
        async with gateway(calls=3, calls_per_profile=2) as (agents, translate):
            waiting = [asyncio.create_task(translate("a")) for _ in range(2)]
            events = [await agents.queue.get() for _ in waiting]
            assert await translate("a") == (429, True)
            waiting.append(asyncio.create_task(translate("b")))
            events.append(await agents.queue.get())
            assert await translate("c") == (503, True)
            assert agents.queue.empty()

            for event in events:
                agents.answer(event)
            assert await asyncio.gather(*waiting) == [(200, False)] * 3
            again = asyncio.create_task(translate("a"))
            agents.answer(await agents.queue.get())
            assert await again == (200, False)

    asyncio.run(scenario())


def test_callers_who_give_up_do_not_make_room_for_an_endless_queue():
    async def scenario():
        async with gateway(calls=2, timeout=0.01) as (agents, translate):
            assert [await translate(name) for name in "abcde"] == [(503, True)] * 5
            assert agents.queue.qsize() == 2

    asyncio.run(scenario())


def test_a_lost_call_stops_counting_as_waiting():
    async def scenario():
        async with gateway(calls=1, lost_after=0.01) as (agents, translate):
            assert [await translate(name) for name in "ab"] == [(503, True)] * 2
            assert agents.queue.qsize() == 2

    asyncio.run(scenario())


def test_a_call_that_the_engine_failed_is_told_to_try_again():
    async def scenario():
        async with gateway() as (agents, translate):
            call = asyncio.create_task(translate("a"))
            event = await agents.queue.get()
            failure = {"cause": codec.ENGINE, "reason": "The engine timed out."}
            agents.dispatch([Rejection(run=event.run, time=0, id=event.id, **failure)])
            assert await call == (503, True)

    asyncio.run(scenario())


def test_a_failed_transport_stops_the_gateway_with_its_reason():
    async def scenario():
        async with gateway() as (agents, _):
            agents.fail(CatstreamError("The broker is gone."))
            await asyncio.Event().wait()

    with pytest.raises(CatstreamError, match="The broker is gone"):
        asyncio.run(scenario())
