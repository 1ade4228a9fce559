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

from agents.processing.pipeline import Pipeline
from agents.state import handlers, queries, recovery
from agents.state.cache import CHANGELOG, MEMORY, SWAP, CacheStatistics, SwapFile, SwappedState
from agents.state.changelog import ChangelogRecord, OutputBatch, is_replaced, readable_key, split
from agents.state.models import Models
from agents.state.profile_state import ProfileState
from agents.state.steps import InputRecord
from streams.codec import RefusedError
from streams.commands import ListProfiles, Mutation, Query
from streams.events import Event
from streams.topics import partition_of

MEMORY_MB = 2048  # About 200 profiles of 1,000 segments.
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
QUIET_SECONDS = 5  # A profile with no event for so long need not wait for those steps.
DELETED_BYTES = 2**22  # At a time: the store overwrites them, and serves nobody else meanwhile.


def is_snapshot_due(state: ProfileState) -> bool:
    """Return whether so many steps have gathered that a snapshot should replace them now."""
    return state.backlog.steps >= max(SNAPSHOT_STEPS, state.stored.segments // SEGMENTS_PER_STEP)


def is_snapshot_due_when_quiet(state: ProfileState) -> bool:
    """Return whether a snapshot is worth writing once the profile has no events."""
    backlog = state.backlog
    is_worth_it = backlog.needs_snapshot or backlog.changes >= SNAPSHOT_STEPS
    return is_worth_it and backlog.is_answered and not state.refusal


async def write_snapshot(pipeline: Pipeline, profile: bytes, state: ProfileState) -> OutputBatch:
    """Write a snapshot in pieces, between other profiles' output, and delete what it replaces.

    Returns the tombstones of the last step unwritten, since they must follow that step's replies.
    """
    partition, backlog = partition_of(profile, pipeline.partitions), state.backlog
    backlog.steps = backlog.changes = 0  # One that fails is not tried again at every step.

    def encode() -> list[ChangelogRecord]:
        return list(split(partition, state.changelog_key(profile, snapshot=True), state.to_bytes()))

    for chunk in await pipeline.threads.run(encode):
        await pipeline.writer.write_bulk(OutputBatch(changelog=[chunk]))
    older, last = {}, []
    for encoded, size in (await pipeline.threads.run(pipeline.store.sizes_of, profile)).items():
        if (key := readable_key(encoded)) is None or key.offset < state.offset:
            older[encoded] = size
        elif is_replaced(key, state.offset):
            last.append(ChangelogRecord(partition, encoded, None))
    for batch in deletions(partition, older):
        await pipeline.writer.write(batch)
    backlog.needs_snapshot = False
    return OutputBatch(tombstones=last)


def deletions(partition: int, sizes: dict[bytes, int]) -> Iterator[OutputBatch]:
    """Yield the tombstones for chunks of these sizes, a few megabytes' worth at a time."""
    batch, total = OutputBatch(), 0
    for key, size in sizes.items():
        batch.tombstones.append(ChangelogRecord(partition, key, None))
        if (total := total + size) >= DELETED_BYTES:
            yield batch
            batch, total = OutputBatch(), 0
    if batch.tombstones:
        yield batch


EXPIRY_SECONDS = 300  # How often a partition's profiles are all looked at.
REVIEW_SECONDS = 60  # A tenth of the time after which a profile counts as idle.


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
        self._awaiting_snapshot: set[bytes] = set()
        self._last_expiry: dict[int, float] = {}
        app = pipeline.app
        super().__init__(
            app, name="profiles", key_type=bytes, value_type=bytes, beacon=app.tables.beacon
        )
        pipeline.on_unstored = self.data.__delitem__
        pipeline.every(1, self.snapshot_quiet_profiles)
        pipeline.every(REVIEW_SECONDS, self.review_cache)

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

    async def answer(self, record: InputRecord, query: Query) -> OutputBatch:
        """Answer a command that changes nothing, and so takes no step."""
        run = self.pipeline.threads.run
        if isinstance(query, ListProfiles):
            answer = await run(queries.list_profiles, self.store, self.models, record, query)
        else:
            answer = await run(queries.answer_query, await self.load(record), query, self.models)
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
        state.begin_step(record)
        for due in handlers.in_order(state, event):
            await handle(state, due)
        return await self.log_step(record.key, state)

    async def load(self, record: InputRecord) -> ProfileState:
        """Return the state of the record's profile, from wherever it is."""
        key, run, started = record.key, self.pipeline.threads.run, monotonic()
        source, state = MEMORY, self.data.get(key)
        if state is None and key in self._swapped and (swapped := await self._swapped.pop(key)):
            model = self.models.for_profile(key, swapped.key)
            source, state = SWAP, await run(self._swap_file.take, model, swapped)
        if state is None:
            source, state = CHANGELOG, await run(self.__missing__, key)
        self._statistics.count(source, monotonic() - started)
        state.backlog.is_answered |= state.offset_of(record) >= state.offset
        self._put_in_cache(key, state)
        return state

    async def log_step(self, key: bytes, state: ProfileState) -> OutputBatch:
        """Log the state's step, and a snapshot if one is due. Return what is left to write."""
        state.end_step()
        self._put_in_cache(key, state)
        step = msgspec.msgpack.encode(state.step)
        records = split(self._partition(key), state.changelog_key(key, snapshot=False), step)
        logged, replies = OutputBatch(list(records)), OutputBatch(replies=state.step.all_replies())
        if state.refusal or not (state.backlog.needs_snapshot or is_snapshot_due(state)):
            return logged + replies
        try:
            if state.backlog.needs_snapshot:  # The reply may say that something is erased.
                await self.pipeline.writer.write(logged)
                return await write_snapshot(self.pipeline, key, state) + replies
            await self.pipeline.writer.write(logged + replies)
        except RefusedError:
            del self.data[key]
            raise
        await self._snapshot(key)
        return OutputBatch()

    async def snapshot_quiet_profiles(self, quiet_seconds: float = QUIET_SECONDS) -> None:
        for key in self._awaiting_snapshot - self.pipeline.queues.active:
            if key not in self.data or self.data.idle_seconds(key) >= quiet_seconds:
                self._awaiting_snapshot.remove(key)
                self.pipeline.queues.put(key, partial(self._snapshot_if_due, key))

    async def review_cache(self) -> None:
        self.data.evict_idle(self.pipeline.queues.active)
        self._statistics.warn_if_thrashing(self.data.max_bytes)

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

    def _put_in_cache(self, key: bytes, state: ProfileState) -> None:
        """Put a state in the cache, and swap out others until all fit."""
        self.data[key] = state
        if is_snapshot_due_when_quiet(state):
            self._awaiting_snapshot.add(key)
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

    async def _snapshot_if_due(self, key: bytes) -> None:
        if key in self.data and is_snapshot_due_when_quiet(self.data[key]):
            await self._snapshot(key)

    async def _snapshot(self, key: bytes) -> None:
        with suppress(RefusedError):  # The steps hold it all, so a full disk loses nothing.
            last = await write_snapshot(self.pipeline, key, self.data[key])
            await self.pipeline.writer.write(last)

    async def _delete_if_expired(self, is_expired: Callable[[bytes], object], key: bytes) -> None:
        """Delete a profile, unless an event that was ahead in its queue has renewed it."""
        writer = self.pipeline.writer
        if await writer.on_store(is_expired, key):
            self.evict(key.__eq__)
            sizes = await writer.on_store(self.store.sizes_of, key)
            with suppress(RefusedError):
                for batch in deletions(self._partition(key), sizes):
                    await writer.write(batch)
