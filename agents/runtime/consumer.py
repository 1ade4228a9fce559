"""A worker's side of Kafka: restoring its share of the table, and publishing its output."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic, time
from typing import Any

import faust
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.types import TP, RecordMetadata

from agents.app import declare
from agents.runtime.faust_internals import GroupConsumer
from agents.runtime.pipeline import Pipeline
from agents.state.changelog import ChangelogRecord, OutputBatch
from agents.state.store import ChangelogStore
from onlinemt import Model
from streams import codec, topics
from streams.commands import Answer
from streams.events import Notice, Rejection, Reply
from streams.limits import MAX_RECORD_BYTES

log = logging.getLogger(__name__)

COMMIT_SECONDS = 0.5  # After a crash, about so much work is read and answered again.

Record = tuple[str, bytes, bytes | None, int | None]  # Topic, key, value and partition.


class WorkerConsumer:
    def __init__(self, app: faust.App, model: Model, partitions: int, memory_mb: int) -> None:
        self.app, self.group = app, GroupConsumer(app)
        self.store = ChangelogStore()
        self.pipeline = Pipeline(app, partitions, self.store, self.publish)
        _, self.profiles = declare(self.pipeline, model, on_kafka=True, memory_mb=memory_mb)
        self.ready = False
        self._done: dict[int, int] = {}  # Offsets that are yet to be committed.
        self._fetcher: asyncio.Task[None] | None = None
        self._committer = self.pipeline.spawn(self._keep_committing())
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
        started = monotonic()
        await self.group.await_last_poll()
        self.profiles.evict_partitions(set(range(self.pipeline.partitions)) - mine)
        await self.pipeline.off_loop(self._drop_all_but, mine)
        records = await self._restore([TopicPartition(topics.CHANGELOG, n) for n in mine])
        events = [TopicPartition(topics.EVENTS, n) for n in mine]
        for partition, offset in (await self._committed(events)).items():
            if offset is None:
                await self.group.call("seek_to_beginning", partition)
            else:
                await self.group.call("seek", partition, offset)
        seconds = monotonic() - started
        log.info("Serving %d partitions, after %d records in %.1f s", len(mine), records, seconds)
        if records:
            label = f"{records:,} records"
            notice = Notice(run="", time=time(), kind="recovery", label=label, seconds=seconds)
            await asyncio.shield(self._send([reply_record(notice)]))
        self.ready = True
        self.group.resume()
        await self.group.fetch(events)

    async def _committed(self, events: list[TopicPartition]) -> dict[TopicPartition, int | None]:
        offsets = await asyncio.gather(*(self.group.call("committed", tp) for tp in events))
        return dict(zip(events, offsets, strict=True))

    async def _restore(self, partitions: list[TopicPartition]) -> int:
        """Read what the table lacks of the changelog. Returns how many records that was."""
        if not partitions:
            return 0
        store, call, count = self.store, self.group.call, 0
        ends = await call("end_offsets", partitions)
        behind = {tp for tp in partitions if store.offsets.get(tp.partition, 0) < ends[tp]}
        self.profiles.evict_partitions({tp.partition for tp in behind})
        await call("pause", *(set(partitions) - behind))
        for tp in behind:
            await call("seek", tp, store.offsets.get(tp.partition, 0))
        while behind:
            for tp, records in (await self.group.poll(behind)).items():
                restored = [
                    ChangelogRecord(tp.partition, record.key, record.value) for record in records
                ]
                await self.pipeline.off_loop(store.write, restored)
                count += len(records)
            for tp in list(behind):
                store.offsets[tp.partition] = await call("position", tp)
                if store.offsets[tp.partition] >= ends[tp]:
                    await call("pause", tp)
                    behind.remove(tp)
        return count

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

    async def _keep_committing(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_SECONDS)
            if self.ready:
                await self._commit()

    async def _commit(self) -> None:
        """A commit that fails costs only repeated replies, so it is left to the next."""
        if done := dict(self._done):
            with suppress(KafkaError):
                offsets = {TopicPartition(topics.EVENTS, n): done[n] for n in done}
                await self.group.call("commit", offsets)
                self._done = dict(self._done.items() - done.items())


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
