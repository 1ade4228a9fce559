"""The real app on in-memory channels, with a changelog in a dict that outlives its restarts."""

import asyncio

from agents.runtime.embedded import EmbeddedClient
from agents.state.changelog import ChangelogStore, OutputBatch
from agents.state.models import Models
from agents.state.steps import InputRecord
from streams import codec
from streams.commands import Export, Migrate
from streams.events import Outcome, PostEdit, Request, SuggestionReply
from tests import toy

KEY = codec.profile_key("run", "ana")
PROFILE = {"run": "run", "profile": "ana"}
ABOUT = PROFILE | {"translator": "ana", "time": 0}


def session(segments, document=0, translator="ana"):
    about = ABOUT | {"translator": translator}
    for n, (source, target) in enumerate(toy.document(document, segments)):
        yield Request(**about, seq=2 * n, segment=n, source=source)
        yield PostEdit(**about, seq=2 * n + 1, segment=n, text=target)


def gist(replies):
    """What must be the same however the events came."""
    suggestions = {r.seq: r.text for r in replies if isinstance(r, SuggestionReply)}
    return suggestions | {r.seq: (r.loss, r.step) for r in replies if isinstance(r, Outcome)}


class CapturingClient(EmbeddedClient):
    output = OutputBatch()

    async def publish(self, batch):
        self.output += batch
        if batch.offsets:
            self.published.set_result(None)

    async def process(self, record):
        """Its output, and that of any profiles that it made expire."""
        self.published = asyncio.Future()
        await self.put_record(record)
        ends = [self.published, self.pipeline.failure]
        done, _ = await asyncio.wait(ends, timeout=300, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
        return await self.take_output()

    async def take_output(self):
        await self.pipeline.until_idle()
        output, self.output = self.output, OutputBatch()
        return output


class Harness:
    def __init__(self, model, scratch):
        self.model, self.changelog, self.offset = model, {}, 0
        self._scratch, self._runner, self.client = scratch, asyncio.Runner(), None
        self.restart()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._runner.run(self.client.stop())
        self._runner.close()

    @property
    def table(self):
        return self.client.table

    def restart(self, model=None):
        """A new worker, which has only what was written to the changelog."""

        async def start():
            if self.client:
                await self.client.stop()
            store = ChangelogStore()
            store.write(self.changelog.values())
            self.client = CapturingClient(Models(self.model), store, self._scratch)
            await self.client.start()

        self.model = model or self.model
        self._runner.run(start())

    def process(self, event, offset, time=0, key=KEY):
        """The output of one record, of which nothing is written yet."""
        payload = event if isinstance(event, bytes) else codec.encode(event)
        return self._runner.run(
            self.client.process(InputRecord(0, offset, float(time), key, payload))
        )

    def pause(self):
        """Let it write the snapshots that wait for a quiet moment, and return any replies."""
        self._runner.run(self.table.snapshot_quiet_profiles(quiet_seconds=0))
        batch = self._runner.run(self.client.take_output())
        self.write(batch.changelog + batch.tombstones)
        return batch.replies

    def review_cache(self):
        self._runner.run(self.table.review_cache())

    def write(self, records):
        for record in records:
            self.changelog[record.key] = record
            if record.value is None:
                del self.changelog[record.key]

    def play(self, events, **options):
        replies = []
        for event in events:
            batch = self.process(event, self.offset, **options)
            self.write(batch.changelog + batch.tombstones)
            replies += batch.replies
            self.offset += 1
        return replies

    def send(self, event, **options):
        """Its one reply, besides any notice of erasure."""
        replies = self.play([event], **options)
        (reply,) = (each for each in replies if getattr(each, "kind", "") != "erasure")
        return reply

    def play_through_crashes(self, events, random):
        """Die between any two writes, and read again from an offset that was committed."""
        first = committed = self.offset
        replies = []
        while self.offset - first < len(events):
            batch = self.process(events[self.offset - first], self.offset)
            lasts = random.choice([0, 1, 2, *[3] * 9])
            self.write(batch.changelog if lasts else batch.changelog[: random.randint(0, 3)])
            replies += batch.replies if lasts >= 2 else []
            if lasts < 3:
                self.restart()
                self.offset = committed
                continue
            self.write(batch.tombstones)
            self.offset += 1
            committed = random.choice([committed, self.offset])
        return replies

    def export(self):
        return self.send(Export(**PROFILE))

    def migration(self):
        return Migrate(**PROFILE, model=self.model.fingerprint)

    def migrate(self):
        """The answers to all its slices."""
        answers = [self.send(self.migration())]
        while answers[-1].next is not None:
            answers.append(self.send(self.migration()))
        return answers
