"""What `old_profiles.py` times, in the released interface, so that any checkout can run it.

    python old_profiles_tasks.py TASK MODEL DATA SEGMENTS CORPUS...

It prints the task's figures as JSON.
"""

import asyncio
import json
import sys
from itertools import count, cycle, islice
from pathlib import Path
from time import perf_counter, time

from agents.runtime.transports import connect
from onlinemt import Model
from onlinemt.corpora import Corpus
from streams.commands import Forget, Inspect, Seed
from streams.events import NEXT, Notice, PostEdit, Rejection, Request

RUN = "serve"
SEED_BATCH = 200  # As many pairs as `catstream profile seed` sends at a time.
HUGE_CHARACTERS = 19_000  # Just under the limit.
OTHER_PAUSE = 0.2  # Seconds between the other profile's requests.
NEW_SOURCE = "The committee has not yet given its opinion on the second report of this year."


class Caller:
    """Sends a translator's event, and waits for its reply."""

    def __init__(self, transport):
        self._transport = transport
        self._replies, self._ids = {}, (f"{time()}-{number}" for number in count())
        self._reader = asyncio.create_task(self._read())

    async def call(self, kind, profile, translator="ana", segment=NEXT, **fields):
        about = {"run": RUN, "time": time(), "profile": profile, "translator": translator}
        event = kind(**about, seq=NEXT, id=next(self._ids), segment=segment, **fields)
        reply = self._replies[event.id] = asyncio.Future()
        await self._transport.send(event)
        assert not isinstance(await reply, Rejection), reply.result()
        return reply.result()

    async def _read(self):
        async for reply in self._transport.replies():
            awaited = None if isinstance(reply, Notice) else self._replies.pop(reply.id, None)
            if awaited and not awaited.cancelled():
                awaited.set_result(reply)


class Tasks:
    def __init__(self, transport, pairs, segments):
        self.transport, self.pairs, self.segments = transport, pairs, segments
        self._call = Caller(transport).call

    async def age(self):
        """The profile `old` learns the segments."""
        for number, (source, target) in enumerate(islice(cycle(self.pairs), self.segments)):
            # One who leaves after a segment, for `forget`.
            about = {"segment": number, "translator": "ana" if number else "bo"}
            await self._call(Request, "old", **about, source=source)
            await self._call(PostEdit, "old", **about, text=target)

    async def load(self):
        return await self._beside_another(self._call(Request, "old", source=NEW_SOURCE))

    async def forget(self):
        await self.transport.ask(Inspect(run=RUN, profile="old"))
        command = Forget(run=RUN, profile="old", translator="bo")
        return await self._beside_another(self.transport.ask(command))

    async def huge(self):
        source = " ".join(source for source, _ in self.pairs[:1000])[:HUGE_CHARACTERS]
        return await self._beside_another(self._call(Request, "huge", source=source))

    async def seed(self):
        return await self._beside_another(self._seed())

    async def _seed(self):
        pairs = tuple(islice(cycle(self.pairs), self.segments))
        for first in range(0, len(pairs), SEED_BATCH):
            batch = pairs[first : first + SEED_BATCH]
            await self.transport.ask(Seed(run=RUN, profile="old", pairs=batch))

    async def _beside_another(self, work):
        """How long `work` takes, and the longest that another profile waits meanwhile."""
        await self._call(Request, "other", source=NEW_SOURCE)
        started, longest, working = perf_counter(), 0, asyncio.ensure_future(work)
        ended = []
        working.add_done_callback(lambda _: ended.append(perf_counter()))
        for source, _ in cycle(self.pairs):
            await asyncio.sleep(OTHER_PAUSE)
            asked = perf_counter()
            await self._call(Request, "other", source=source)
            longest = max(longest, perf_counter() - asked)
            if ended:
                working.result()
                return {"seconds": ended[0] - started, "wait": longest}
        raise AssertionError("There are no pairs.")


def read_pairs(model, corpora):
    loaded = Model.load(model)
    languages = loaded.source_language, loaded.target_language
    return [(p.source, p.target) for corpus in corpora for p in Corpus(Path(corpus), *languages)]


async def main(task, model, data, segments, *corpora):
    pairs = read_pairs(model, corpora)
    async with connect("embedded", Path(model), data=Path(data)) as transport:
        print(json.dumps(await getattr(Tasks(transport, pairs, int(segments)), task)()))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
