"""A worker on Kafka: it restores its share of the table, runs the app and publishes the output."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, time
from typing import Any, NoReturn

import faust
from aiohttp import web
from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust.types import TP, RecordMetadata
from prometheus_client import CollectorRegistry, generate_latest

from agents.app import declare
from agents.processing.faust_internals import GroupConsumer, TablesWithoutRecovery, replace_parts
from agents.processing.pipeline import Pipeline, create_app
from agents.state import cache
from agents.state.changelog import HEARTBEAT_KEY, ChangelogRecord, ChangelogStore, OutputBatch
from agents.state.models import Models
from agents.web import listening_openly
from onlinemt import warm_up
from onlinemt.errors import CatstreamError
from streams import codec, topics
from streams.access import Access
from streams.commands import Answer
from streams.events import MAX_RECORD_BYTES, Notice, Rejection, Reply
from streams.kafka_client import Admin, compaction_seconds

log = logging.getLogger(__name__)


COMMIT_SECONDS = 0.5  # After a crash, about so much work is read and answered again.
HEARTBEAT_SECONDS = 60

Record = tuple[str, bytes, bytes | None, int | None]  # Topic, key, value and partition.


class WorkerConsumer:
    """Connects the pipeline to Kafka.

    When the group assigns partitions, it reads their changelogs into the store and then feeds their
    events to the agents. It publishes the agents' output, and commits an offset only after that.
    """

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
        """Send steps, then their replies, then tombstones, each once the last is acknowledged."""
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
        """Start serving, and return at once: until then, aiokafka sends no heartbeat."""
        self._fetcher = self.pipeline.spawn(self._serve({tp.partition for tp in assigned}))

    async def _serve(self, mine: set[int]) -> None:
        """Restore the partitions, and serve each as soon as its whole changelog is read."""
        started, restored, call = monotonic(), 0, self.group.call
        await self.group.await_last_poll()
        self.profiles.evict_partitions(set(range(self.pipeline.partitions)) - mine)
        await self.pipeline.writer.on_store(self._drop_all_but, mine)
        ends = await self._seek(mine)
        self.profiles.evict_partitions(set(ends))
        self._served = mine - set(ends)
        await call("pause", *events(ends), *changelogs(self._served))
        self.group.resume()
        for number in self._served:
            await self._finish_erasures(number)
        while True:  # A spare worker polls too, or aiokafka would leave the group for good.
            if not (ends or self.ready):
                await self._announce(len(mine), restored, monotonic() - started)
            polled = await self.group.poll([*events(self._served), *changelogs(ends)])
            for changelog in changelogs(ends):
                number = changelog.partition
                restored += await self._restore(changelog, polled.pop(changelog, []))
                if self.store.offsets[number] >= ends[number]:
                    await call("pause", changelog)
                    await self._finish_erasures(number)
                    await call("resume", *events([number]))
                    self._served.add(number)
                    del ends[number]
            await self.group.pass_to_agents(polled)

    async def _seek(self, mine: set[int]) -> dict[int, int]:
        """Seek to what is unread in both topics. Return the ends of the unread changelogs."""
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

    async def _finish_erasures(self, number: int) -> None:
        if await self.pipeline.writer.on_store(self.store.erasing, number):
            (partition,) = events([number])
            start = await self.group.call("position", partition)
            end = (await self.group.call("end_offsets", [partition]))[partition]
            await self.profiles.finish_erasures(number, unread=range(start, end))

    async def _restore(self, changelog: TopicPartition, polled: list[ConsumerRecord]) -> int:
        """Add changelog records to the store, and return how many were not heartbeats."""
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
        """Write to each changelog partition, since Kafka compacts none that is idle."""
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
        """Commit the offsets. A failure costs only repeated replies, so the next call retries."""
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
    """Make the refusal to send in place of a reply that is too large for Kafka."""
    reason = f"It was done, but the reply has more than {MAX_RECORD_BYTES:,} bytes."
    fields = {"run": reply.run, "time": reply.time, "profile": reply.profile, "id": reply.id}
    if isinstance(reply, Answer):
        return Answer(**fields, error=reason)
    about = {"translator": reply.translator, "seq": reply.seq}
    return Rejection(**fields, **about, cause="limit", reason=reason)


NEVER = 10**8
QUIT_SECONDS = 3  # After a failure. The group would drop the worker soon after that anyway.
LEAVE_SECONDS = 20  # Within the 30 s that Kubernetes gives a pod to stop.
SETTINGS: dict[str, Any] = {
    "TableManager": TablesWithoutRecovery,
    "broker_session_timeout": 6.0,  # How long a dead worker's profiles wait: the least allowed.
    "broker_heartbeat_interval": 0.5,  # Also how soon a worker hears of a rebalance.
    "broker_commit_interval": NEVER,  # `WorkerConsumer` commits.
    "broker_max_poll_records": 2000,
    "broker_request_timeout": 90.0,
    "consumer_max_fetch_size": 4 * 2**20,
    "producer_max_batch_size": 2**18,
    "producer_request_timeout": 30.0,
    "stream_wait_empty": False,  # `WorkerConsumer` finishes what was begun.
    "topic_allow_declare": False,  # `Admin` creates the topics.
}


async def run_worker(
    models: Models, access: Access, memory_mb: int, host: str, port: int | None
) -> NoReturn:
    """Run a worker until it is told to stop or cannot go on, and then end the process."""
    # These log each retry as an error. What matters is raised.
    ours = "agents.processing.faust_internals", "agents.processing.table"
    for name in "aiokafka", "faust", "mode", *ours:  # Faust logs under its subclasses' names too.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    admin = Admin(access)
    admin.close()
    for model in models:
        warm_up(model)
    gc.freeze()  # The kernels' objects, which would make every full collection slow.
    with TemporaryDirectory(prefix="catstream-") as scratch:
        app = create_app(
            Path(scratch),
            broker=[f"kafka://{server}" for server in access.servers],
            broker_credentials=credentials(access),
            **SETTINGS,
        )
        replace_parts(app)
        consumer = WorkerConsumer(app, models, admin.partitions, memory_mb)
        async with probes(consumer, host, port) if port else nullcontext():
            status = await serve(consumer)
    # Cancelling Faust's tasks and joining the threads, as a normal exit does, can take for ever.
    logging.shutdown()
    os._exit(status)


async def serve(consumer: WorkerConsumer) -> int:
    """Serve until a signal or a failure, leave the group, and return the exit status."""
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    starting = consumer.pipeline.spawn(consumer.pipeline.start())
    ends = [consumer.pipeline.failure, asyncio.ensure_future(stop.wait())]
    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
    starting.cancel()
    if consumer.pipeline.failure.done():  # Nothing more is committed: the next owner repeats it.
        error = consumer.pipeline.failure.exception()
        log.error("Error: %s", error, exc_info=None if isinstance(error, CatstreamError) else error)
        await asyncio.wait([asyncio.create_task(consumer.group.quit())], timeout=QUIT_SECONDS)
        return 1
    with suppress(TimeoutError):
        async with asyncio.timeout(LEAVE_SECONDS):
            await consumer.leave()
            await consumer.group.quit()
    return 0


def credentials(access: Access) -> faust.SASLCredentials | faust.SSLCredentials | None:
    if access.mechanism:
        return faust.SASLCredentials(
            username=access.username,
            password=access.password,
            mechanism=access.mechanism,
            ssl_context=access.tls,
        )
    return faust.SSLCredentials(access.tls) if access.tls else None


def probes(consumer: WorkerConsumer, host: str, port: int) -> AbstractAsyncContextManager[str]:
    """Serve /healthz, /readyz and /metrics, which tell nothing about anyone's text."""

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), content_type="text/plain")

    registry, site = CollectorRegistry(), web.Application()
    cache.register(registry)
    site.add_routes([web.get("/metrics", metrics)])
    return listening_openly(site, host, port, lambda: consumer.ready)
