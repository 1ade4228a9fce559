"""A worker's side of Kafka: restoring its share of the table, and publishing its output."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic, time
from typing import Any

import faust
from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust.types import TP, RecordMetadata

from agents.app import declare
from agents.runtime.faust_internals import GroupConsumer
from agents.runtime.pipeline import Pipeline
from agents.state.changelog import ChangelogRecord, OutputBatch
from agents.state.models import Models
from agents.state.store import ChangelogStore
from streams import codec, topics
from streams.admin import compaction_seconds
from streams.commands import Answer
from streams.events import Notice, Rejection, Reply
from streams.limits import MAX_RECORD_BYTES

log = logging.getLogger(__name__)

COMMIT_SECONDS = 0.5  # After a crash, about so much work is read and answered again.
HEARTBEAT_SECONDS = 60
HEARTBEAT_KEY = b"heartbeat"  # It only ever has tombstones, whose keys no release decodes.

Record = tuple[str, bytes, bytes | None, int | None]  # Topic, key, value and partition.


class WorkerConsumer:
    def __init__(self, app: faust.App, models: Models, partitions: int, memory_mb: int) -> None:
        self.app, self.group = app, GroupConsumer(app)
        self.store = ChangelogStore()
        self.pipeline = Pipeline(app, partitions, self.store, self.publish)
        _, self.profiles = declare(self.pipeline, models, on_kafka=True, memory_mb=memory_mb)
        self.ready = False
        self._done: dict[int, int] = {}  # Offsets that are yet to be committed.
        self._fetcher: asyncio.Task[None] | None = None
        self._served: set[int] = set()  # The partitions whose events are being read.
        self.pipeline.every(COMMIT_SECONDS, self._commit)
        self.pipeline.every(min(HEARTBEAT_SECONDS, compaction_seconds()), self._send_heartbeats)
        app.on_partitions_revoked.connect(self.leave)
        app.on_partitions_assigned.connect(self.join)  # type: ignore[arg-type]

    async def publish(self, batch: OutputBatch) -> None:
        """A reply goes once its step is safe, and a step is deleted once its reply is safe."""
        await self._log(batch.changelog)
        await self._send(map(reply_record, batch.replies))
        await self._log(batch.tombstones)
        self._done |= batch.offsets

    async def leave(self, *_: Any, **__: Any) -> None:
        """Finish what was begun, so that the next owner has nothing to repeat."""
        self.ready = False
        self.app.flow_control.suspend()
        if self._fetcher:
            self._fetcher.cancel()
        await self.pipeline.drain()
        await self._commit()
        self._done.clear()

    async def join(self, _: Any, assigned: set[TP], **__: Any) -> None:
        """Returns at once: aiokafka sends no heartbeat until it does, and restoring takes time."""
        self._fetcher = self.pipeline.spawn(self._serve({tp.partition for tp in assigned}))

    async def _serve(self, mine: set[int]) -> None:
        """Each partition is served as soon as the table has all of its changelog."""
        started, restored, call = monotonic(), 0, self.group.call
        await self.group.await_last_poll()
        self.profiles.evict_partitions(set(range(self.pipeline.partitions)) - mine)
        await self.pipeline.writer.on_store(self._drop_all_but, mine)
        ends = await self._seek(mine)
        self.profiles.evict_partitions(set(ends))
        self._served = mine - set(ends)
        await call("pause", *events(ends), *changelogs(self._served))
        self.group.resume()
        while True:  # A spare worker polls too, or aiokafka would leave the group for good.
            if not (ends or self.ready):
                await self._announce(len(mine), restored, monotonic() - started)
            polled = await self.group.poll([*events(self._served), *changelogs(ends)])
            for changelog in changelogs(ends):
                number = changelog.partition
                restored += await self._restore(changelog, polled.pop(changelog, []))
                if self.store.offsets[number] >= ends[number]:
                    await call("pause", changelog)
                    await call("resume", *events([number]))
                    self._served.add(number)
                    del ends[number]
            await self.group.pass_to_agents(polled)

    async def _seek(self, mine: set[int]) -> dict[int, int]:
        """Go to what is new in both topics. Returns the ends of the changelogs that have any."""
        call, held = self.group.call, self.store.offsets
        committed = await asyncio.gather(*(call("committed", each) for each in events(mine)))
        for partition, offset in zip(events(mine), committed, strict=True):
            if offset is None:
                await call("seek_to_beginning", partition)
            else:
                await call("seek", partition, offset)
        found = await call("end_offsets", changelogs(mine)) if mine else {}
        ends = {tp.partition: end for tp, end in found.items() if held.get(tp.partition, 0) < end}
        for changelog in changelogs(ends):
            await call("seek", changelog, held.get(changelog.partition, 0))
        return ends

    async def _restore(self, changelog: TopicPartition, polled: list[ConsumerRecord]) -> int:
        """Add records of the changelog to the table. Returns how many of them hold something."""
        records = [ChangelogRecord(changelog.partition, each.key, each.value) for each in polled]
        if records:
            await self.pipeline.writer.on_store(self.store.write, records)
        self.store.offsets[changelog.partition] = await self.group.call("position", changelog)
        return sum(record.key != HEARTBEAT_KEY for record in records)

    async def _announce(self, partitions: int, records: int, seconds: float) -> None:
        log.info("Serving %d partitions, after %d records in %.1f s", partitions, records, seconds)
        if records:
            label = f"{records:,} records"
            notice = Notice(run="", time=time(), kind="recovery", label=label, seconds=seconds)
            await asyncio.shield(self._send([reply_record(notice)]))
        self.ready = True

    async def _send_heartbeats(self) -> None:
        """Kafka compacts no segment before it is closed, and closes one only at a write."""
        tombstones = [ChangelogRecord(number, HEARTBEAT_KEY, None) for number in self._served]
        await self.pipeline.writer.write(OutputBatch(tombstones=tombstones))

    def _drop_all_but(self, mine: set[int]) -> None:
        for partition in self.store.partitions() - mine:
            self.store.drop(partition)

    async def _log(self, records: list[ChangelogRecord]) -> None:
        offsets = self.store.offsets
        for written in await self._send((topics.CHANGELOG, k, v, n) for n, k, v in records):
            # After a jump, someone else has written too: the next restore must read from there.
            if written.offset == offsets.get(written.partition, 0):
                offsets[written.partition] = written.offset + 1

    async def _send(self, records: Iterable[Record]) -> list[RecordMetadata]:
        send = self.app.producer.send
        sent = [await send(*record, timestamp=None, headers=None) for record in records]
        return [await acknowledgement for acknowledgement in sent]

    async def _commit(self) -> None:
        """A commit that fails costs only repeated replies, so it is left to the next."""
        if done := dict(self._done):
            with suppress(KafkaError):
                offsets = {TopicPartition(topics.EVENTS, n): done[n] for n in done}
                await self.group.call("commit", offsets)
                self._done = dict(self._done.items() - done.items())


def events(numbers: Iterable[int]) -> list[TopicPartition]:
    return [TopicPartition(topics.EVENTS, number) for number in sorted(numbers)]


def changelogs(numbers: Iterable[int]) -> list[TopicPartition]:
    return [TopicPartition(topics.CHANGELOG, number) for number in sorted(numbers)]


def reply_record(reply: Reply | Answer) -> Record:
    payload = codec.encode(reply)
    if len(payload) > MAX_RECORD_BYTES:
        return reply_record(too_large(reply))
    key = codec.profile_key(reply.run, getattr(reply, "profile", ""))
    return topics.REPLIES[type(reply)], key, payload, None


def too_large(reply: Any) -> Rejection | Answer:
    """Kafka would refuse `reply` from every worker that tried."""
    reason = f"It was done, but the reply has more than {MAX_RECORD_BYTES:,} bytes."
    fields = {"run": reply.run, "time": reply.time, "profile": reply.profile, "id": reply.id}
    if isinstance(reply, Answer):
        return Answer(**fields, error=reason)
    about = {"translator": reply.translator, "seq": reply.seq}
    return Rejection(**fields, **about, cause="limit", reason=reason)
