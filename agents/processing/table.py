"""The profiles table: each profile's state, by the key of its events.

Faust's own table logs a whole value at each write, and does not wait for the broker. This one logs
the step that the state has just taken, now and then a snapshot, and leaves the waiting to the
pipeline. It keeps only the busy profiles in memory, and loads the others when they are needed.

A coroutine that works on one profile must run in that profile's queue.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Container, Iterator
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import NamedTuple

import faust
import msgspec
from faust.stores import memory
from msgspec.structs import replace

from agents.processing.pipeline import Pipeline
from agents.processing.snapshots import SnapshotWriter, deletions
from agents.state import cache, handlers, queries, recovery
from agents.state.cache import CHANGELOG, MEMORY, SWAP, CacheStatistics, SwapFile, SwappedState
from agents.state.changelog import OutputBatch, readable_key, split
from agents.state.models import Models
from agents.state.profile_state import ProfileState
from agents.state.steps import InputRecord
from streams.codec import RefusedError
from streams.commands import (
    CheckTranslation,
    Command,
    ListProfiles,
    ListTerms,
    Migrate,
    Mutation,
    Pretranslate,
    Query,
)
from streams.events import Event
from streams.topics import partition_of

MEMORY_MB = 2048  # About 700 profiles of 1,000 segments.
IDLE_SECONDS = 600  # 95% of post-edits take under 250 s (Scarton et al., IWSLT 2019).


class LastUse(NamedTuple):
    """When a cached profile was last used, and its size at that time."""

    time: float
    nbytes: int


class ProfileCache(memory.Store):
    """The profiles that the table keeps in memory, in the order of their last use."""

    def __init__(self, table: faust.Table, max_bytes: int) -> None:
        super().__init__("memory://", table.app, table)
        self.max_bytes, self.nbytes = max_bytes, 0
        self._uses: OrderedDict[bytes, LastUse] = OrderedDict()  # The longest idle first.

    def __setitem__(self, key: bytes, state: ProfileState) -> None:
        del self[key]
        self.data[key], self._uses[key] = state, LastUse(monotonic(), state.nbytes)
        self.nbytes += self._uses[key].nbytes

    def __delitem__(self, key: bytes) -> None:
        if use := self._uses.pop(key, None):
            self.nbytes -= use.nbytes
            del self.data[key]

    def idle_seconds(self, key: bytes) -> float:
        return monotonic() - self._uses[key].time

    def next_to_evict(self, in_use: Container[bytes]) -> bytes | None:
        """Return the profile that has been idle longest, or None if all fit in memory."""
        # Evicting a profile would start its migration or its backup afresh, perhaps for ever.
        free = (key for key in self._uses if key not in in_use and not self.data[key].is_midway)
        return next(free, None) if self.nbytes > self.max_bytes else None

    def evict_idle(self, in_use: Container[bytes] = ()) -> None:
        for key in list(self._uses):
            if key in in_use:
                continue
            self.data[key].transfers.drop_abandoned()
            if self.idle_seconds(key) > IDLE_SECONDS:
                del self[key]


SNAPSHOT_STEPS = 200  # The fewest between two snapshots. Replaying them takes under 0.1 s.
# A larger profile in constant use takes a step for each so many of its segments between two
# snapshots, so that they cost the same per event at any size.
SEGMENTS_PER_STEP = 32
# Likewise for seeded pairs, which come many to a step and are replayed in bulk: 2,000 in 0.4 s.
SNAPSHOT_PAIRS, SEGMENTS_PER_PAIR = 2_000, 16
QUIET_SECONDS = 5  # A profile with no event for so long need not wait for those steps.


def is_snapshot_due(state: ProfileState) -> bool:
    """Return whether a snapshot should replace the profile's records now."""
    backlog, segments = state.backlog, state.stored.segments
    return (
        backlog.needs_snapshot
        or backlog.steps >= max(SNAPSHOT_STEPS, segments // SEGMENTS_PER_STEP)
        or backlog.changes - backlog.steps >= max(SNAPSHOT_PAIRS, segments // SEGMENTS_PER_PAIR)
    )


BESIDE_ERASURE = Event | CheckTranslation | ListTerms | Pretranslate
EXPIRY_SECONDS = 300  # How often a partition's profiles are all looked at.
REVIEW_SECONDS = 60  # A tenth of the time after which a profile counts as idle.
RELEASE_SECONDS = 3  # How often freed memory goes back to the system, which takes milliseconds.


class ProfileTable(faust.Table):
    """The Faust table of every profile's `ProfileState`.

    A state is looked for in memory, then in the swap file, and last is recovered from the
    changelog. `take_step` is the only way to change one: it logs each change before the change's
    reply is sent.
    """

    data: ProfileCache

    def __init__(self, pipeline: Pipeline, models: Models, memory_mb: int) -> None:
        self.pipeline, self.models, self.store = pipeline, models, pipeline.store
        self._max_bytes, self._statistics = memory_mb * 2**20, CacheStatistics()
        self._swap_file = SwapFile()
        self._swapped: dict[bytes, asyncio.Future[SwappedState | None]] = {}
        self._snapshots = SnapshotWriter(pipeline, self._load, self._swap_file.scrub)
        self._awaiting_quiet: set[bytes] = set()
        self._last_expiry: dict[int, float] = {}
        app = pipeline.app
        super().__init__(
            app, name="profiles", key_type=bytes, value_type=bytes, beacon=app.tables.beacon
        )
        pipeline.on_unstored = self.data.__delitem__
        pipeline.every(1, self.snapshot_quiet_profiles)
        pipeline.every(REVIEW_SECONDS, self.review_cache)
        cache.reuse_freed_memory()
        pipeline.every(RELEASE_SECONDS, partial(pipeline.threads.run, cache.release_freed_memory))

    def __missing__(self, key: bytes) -> ProfileState:
        """Recover a state from the changelog. A profile that has no records gets an empty one."""
        newest = readable_key(self.store.newest_key(key))
        return recovery.recover(self.models.for_profile(key, newest), self.store, key)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, bytes) and bool(self.store.keys_of(key))

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.store.profiles())

    def __len__(self) -> int:
        return len(self.store.profiles())

    async def answer(self, record: InputRecord, query: Query) -> OutputBatch | None:
        """Answer a command that changes nothing, or let translators pass it during an erasure."""
        run = self.pipeline.threads.run
        if isinstance(query, ListProfiles):
            answer = await run(queries.list_profiles, self.store, self.models, record, query)
        else:
            state = await self.load(record)
            if self._must_wait(record.key, state, query):
                if self.store.is_writable:
                    await self._snapshots.begin(record.key)
                    return None
                await self._snapshots.finish_now(record.key, state)
            answer = await run(queries.answer_query, state, query, self.models)
            self._put_in_cache(record.key, state)
        return OutputBatch(replies=[answer])

    async def take_step(
        self,
        record: InputRecord,
        event: Event | Mutation,
        handle: Callable[[ProfileState, Event | Mutation], Awaitable[None]],
    ) -> OutputBatch:
        """Handle the events that this one makes due, and log their changes as one step."""
        state, run = await self.load(record), self.pipeline.threads.run
        if (offset := state.offset_of(record)) <= state.offset:  # It is read again after a crash.
            replies = await run(recovery.replies_at, self.store, record.key, offset)
            return OutputBatch(replies=replies)
        if self._must_wait(record.key, state, event):
            await self._snapshots.finish_now(record.key, state)
        state.begin_step(record)
        for due in handlers.in_order(state, event):
            await handle(state, due)
        return await self._log_step(record.key, state, event)

    async def load(self, record: InputRecord) -> ProfileState:
        """Return the state of the record's profile."""
        state = await self._load(record.key, self._statistics.count)
        # Until then, a snapshot could delete steps whose replies have to be sent again.
        if not state.backlog.is_answered and state.offset_of(record) >= state.offset:
            state.backlog.is_answered = True
            self._plan_snapshot(record.key, state, is_due=state.backlog.needs_snapshot)
        return state

    async def finish_erasures(self, partition: int, unread: range = range(0)) -> None:
        """Take up a partition's unfinished erasures. `load` takes up those that are `unread`."""
        on_store = self.pipeline.writer.on_store
        for key in await on_store(self.store.erasing, partition):
            newest = readable_key(await on_store(self.store.newest_key, key))
            if not newest or newest.offset - newest.base_offset not in unread:
                self._snapshots.ask_for(key, is_urgent=True)

    async def snapshot_quiet_profiles(self, quiet_seconds: float = QUIET_SECONDS) -> None:
        for key in self._awaiting_quiet - self.pipeline.queues.active:
            if key not in self.data or self.data.idle_seconds(key) >= quiet_seconds:
                self._awaiting_quiet.remove(key)
                if key in self.data and self.data[key].backlog.changes >= SNAPSHOT_STEPS:
                    self._snapshots.ask_for(key)
        self._snapshots.resume()

    async def review_cache(self) -> None:
        self.data.evict_idle(self.pipeline.queues.active)
        self._statistics.warn_if_thrashing(self.data.max_bytes)
        await self.pipeline.threads.run(self._swap_file.scrub)  # A profile may be erased elsewhere.

    async def expire(self, record: InputRecord) -> None:
        """Drop expired profiles. Time is the partition's own, so that a backlog expires nothing."""
        if record.time - self._last_expiry.get(record.partition, 0) > EXPIRY_SECONDS:
            self._last_expiry[record.partition] = record.time
            expired = partial(self.store.expired, record.partition, record.time)
            for key in await self.pipeline.writer.on_store(expired):
                if self.pipeline.is_running:
                    self.pipeline.queues.put(key, partial(self._delete_if_expired, expired, key))

    def evict(self, is_stale: Callable[[bytes], bool]) -> None:
        """Drop these profiles from memory and from the swap file. None of them may be in use."""
        for key in list(filter(is_stale, self.data)):
            del self.data[key]
        for key in list(filter(is_stale, self._snapshots.wanted)):
            self._snapshots.drop(key)
        for key in list(filter(is_stale, self._swapped)):
            self._swapped[key] = asyncio.ensure_future(
                self._remove_from_swap(key, self._swapped[key])
            )

    def evict_partitions(self, partitions: set[int]) -> None:
        self.evict(lambda key: self._partition(key) in partitions)

    def _new_store(self) -> ProfileCache:
        return ProfileCache(self, self._max_bytes)

    def _partition(self, key: bytes) -> int:
        return partition_of(key, self.pipeline.partitions)

    async def _load(
        self, key: bytes, count: Callable[[str, float], None] | None = None
    ) -> ProfileState:
        """Return a profile's state, from wherever it is."""
        run, started = self.pipeline.threads.run, monotonic()
        source, state = MEMORY, self.data.get(key)
        if state is None and key in self._swapped and (swapped := await self._swapped.pop(key)):
            model = self.models.for_profile(key, swapped.key)
            source, state = SWAP, await run(self._swap_file.take, model, swapped)
        if state is None:
            await self.pipeline.chores.wait_for(key)  # One may be deleting its records.
            source, state = CHANGELOG, await run(self.__missing__, key)
        if count:
            count(source, monotonic() - started)
        if source != MEMORY:
            self._put_in_cache(key, state)
        return state

    async def _log_step(
        self, key: bytes, state: ProfileState, event: Event | Mutation
    ) -> OutputBatch:
        """Return the state's step and its replies, and see to any snapshot that is due."""
        state.end_step()
        self._put_in_cache(key, state)
        erases = state.step.erases
        of_step = replace(state.changelog_key(key, snapshot=False), erases=erases)
        records = list(split(self._partition(key), of_step, msgspec.msgpack.encode(state.step)))
        replies = [] if erases else state.step.all_replies()
        if not (isinstance(event, Migrate) and state.backlog.needs_snapshot and not state.refusal):
            self._plan_snapshot(key, state, is_snapshot_due(state))
            return OutputBatch(records, replies)
        try:  # No step holds a migration's result, so the next one must not precede the snapshot.
            await self.pipeline.writer.write(OutputBatch(records))
            return await self._snapshots.write_now(key, state) + OutputBatch(replies=replies)
        except RefusedError:
            del self.data[key]
            raise

    def _must_wait(self, key: bytes, state: ProfileState, event: Event | Command) -> bool:
        """Return whether an erasure comes first. Only translators' work goes beside one."""
        is_exempt = isinstance(event, BESIDE_ERASURE) or state.refusal
        return key in self._snapshots.urgent and not is_exempt

    def _plan_snapshot(self, key: bytes, state: ProfileState, is_due: bool) -> None:
        if state.refusal:
            return
        if is_due:
            self._snapshots.ask_for(key, is_urgent=state.backlog.needs_snapshot)
        elif state.backlog.changes >= SNAPSHOT_STEPS:
            self._awaiting_quiet.add(key)

    def _put_in_cache(self, key: bytes, state: ProfileState) -> None:
        """Put a state in the cache, and swap out others until all fit."""
        self.data[key] = state
        while (oldest := self.data.next_to_evict(self.pipeline.queues.active)) is not None:
            evicted = self.data.pop(oldest)
            if evicted.exists and not evicted.refusal:
                writing = self.pipeline.threads.run(self._swap_file.write, oldest, evicted)
                self._swapped[oldest] = asyncio.ensure_future(writing)

    async def _remove_from_swap(
        self, key: bytes, writing: asyncio.Future[SwappedState | None]
    ) -> None:
        if swapped := await writing:
            self._swap_file.remove(swapped)
        if self._swapped.get(key) is asyncio.current_task():
            del self._swapped[key]

    async def _delete_if_expired(self, is_expired: Callable[[bytes], object], key: bytes) -> None:
        """Delete a profile, unless an event that was ahead in its queue has renewed it."""
        writer = self.pipeline.writer
        await self.pipeline.chores.wait_for(key)
        if await writer.on_store(is_expired, key):
            self.evict(key.__eq__)
            sizes = await writer.on_store(self.store.sizes_of, key)
            with suppress(RefusedError):
                for batch in deletions(self._partition(key), sizes):
                    await writer.write(batch)
