"""Writes the snapshots that replace profiles' older records, and so finishes every erasure.

An erasure's step only records the intent, under a key that says so. Its replies are held back, and
it is the last record to be deleted. So whoever finds such a step in the changelog, after a stop, a
kill or a rebalance, knows that there is work left and whom to answer:

    step ─▶ forget, on a copy ─▶ snapshot ─▶ delete the older records ─▶ reply ─▶ delete the step

All but the swap to the copy and the encoding are chores, beside which the profile goes on working.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from time import time

from msgspec.structs import replace

from agents.processing.pipeline import Pipeline
from agents.state import recovery
from agents.state.changelog import ChangelogRecord, OutputBatch, is_replaced, readable_key, split
from agents.state.profile_state import ProfileState
from streams.codec import RefusedError
from streams.commands import Answer
from streams.events import Reply
from streams.topics import partition_of

DELETED_BYTES = 2**22  # At a time: the store overwrites them, and serves nobody else meanwhile.


class PendingSnapshot:
    """A profile's state at one moment, to be written while the profile moves on."""

    def __init__(self, partition: int, profile: bytes, state: ProfileState) -> None:
        state.finish_forgetting()
        self.partition, self.profile, self.offset = partition, profile, state.offset
        self._chunks = split(partition, state.changelog_key(profile, True), state.to_bytes())
        left, state.segments_left = state.segments_left, None
        segments = state.stored.segments if left is None else left
        self._sizes = {"segments": segments, "profile_bytes": state.stored.nbytes}
        state.backlog.clear()

    async def write(self, pipeline: Pipeline) -> OutputBatch:
        """Write it in pieces, between other profiles' output, and delete what it replaces.

        Returns the held replies and the tombstones of the steps that they come from, unwritten.
        """
        store, run = pipeline.store, pipeline.threads.run
        for chunk in self._chunks:
            await pipeline.writer.write_bulk(OutputBatch(changelog=[chunk]))
        older, last, erasures = {}, OutputBatch(), set()
        for encoded, size in (await run(store.sizes_of, self.profile)).items():
            key = readable_key(encoded)
            if key is None or (key.offset < self.offset and not key.erases):
                older[encoded] = size
            elif is_replaced(key, self.offset):
                last.tombstones.append(ChangelogRecord(self.partition, encoded, None))
                erasures |= {key.offset} if key.erases else set()
        for batch in deletions(self.partition, older):
            await pipeline.writer.write(batch)
        for offset in sorted(erasures):
            held = await run(
                partial(recovery.replies_at, is_held=True), store, self.profile, offset
            )
            last.replies += map(self._as_of_now, held)
        return last

    def _as_of_now(self, reply: Reply | Answer) -> Reply | Answer:
        """Bring a held reply up to date. A notice also covers what was suggested meanwhile."""
        if isinstance(reply, Answer):
            return replace(reply, **self._sizes) if reply.exists else reply
        return replace(reply, time=time())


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


class SnapshotWriter:
    """Sees to it that each snapshot that is asked for gets written, whatever interrupts it.

    `load` gives a profile's state, and `scrub` overwrites any other copies of erased text.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        load: Callable[[bytes], Awaitable[ProfileState]],
        scrub: Callable[[], None],
    ) -> None:
        self._pipeline, self._load, self._scrub = pipeline, load, scrub
        self.wanted: dict[bytes, object] = {}  # With a token that is new each time it is asked for.
        self.urgent: set[bytes] = set()  # Those of them whose older records hold erased text.

    def drop(self, key: bytes) -> None:
        self.wanted.pop(key, None)
        self.urgent.discard(key)

    def ask_for(self, key: bytes, is_urgent: bool = False) -> None:
        self.wanted[key] = object()
        if is_urgent:
            self.urgent.add(key)
        self._pipeline.queues.put(key, partial(self.begin, key))

    def resume(self) -> None:
        """Take up again what a rebalance or a full disk has interrupted."""
        pipeline = self._pipeline
        for key in self.wanted if pipeline.store.is_writable else ():
            if key not in pipeline.queues and key not in pipeline.chores:
                pipeline.queues.put(key, partial(self.begin, key))

    async def write_now(self, key: bytes, state: ProfileState) -> OutputBatch:
        """Write a snapshot before the profile's next step, and return what is left to write."""
        await self._pipeline.chores.wait_for(key)
        snapshot = await self._take(key, state)
        last = await snapshot.write(self._pipeline)
        if last.replies:
            await self._pipeline.threads.run(self._scrub)
        return last

    async def finish_now(self, key: bytes, state: ProfileState) -> None:
        """Finish an erasure in the profile's turn. On a full disk, `resume` tries again later."""
        await self._pipeline.chores.wait_for(key)
        if key in self.wanted:
            with suppress(RefusedError):
                await self._pipeline.writer.write(await self.write_now(key, state))
                self.drop(key)

    async def begin(self, key: bytes) -> None:
        """In the profile's turn, start the next chore on the way to its snapshot."""
        chores = self._pipeline.chores
        if key not in self.wanted or key in chores:
            return
        state = None
        with suppress(RefusedError):  # This worker has no model for it.
            state = await self._load(key)
        if state is None or state.refusal:
            self.drop(key)
        elif state.forgetting and not state.forgetting.is_done:
            chores.put(key, partial(self._forget, key, state.forgetting.run))
        else:
            snapshot = await self._take(key, state)
            chores.put(key, partial(self._write, snapshot, self.wanted.get(key)))

    async def _take(self, key: bytes, state: ProfileState) -> PendingSnapshot:
        partition = partition_of(key, self._pipeline.partitions)
        return await self._pipeline.threads.run(PendingSnapshot, partition, key, state)

    async def _forget(self, key: bytes, forget: Callable[[], None]) -> None:
        await self._pipeline.threads.run(forget)
        self._pipeline.queues.put(key, partial(self.begin, key))

    async def _write(self, snapshot: PendingSnapshot, token: object) -> None:
        pipeline, key = self._pipeline, snapshot.profile
        try:
            last = await snapshot.write(pipeline)
            if last.replies:
                await pipeline.threads.run(self._scrub)
            await pipeline.writer.write(last)
        except RefusedError:  # The steps hold it all, so only an erasure must be tried again.
            if key in await pipeline.writer.on_store(pipeline.store.erasing, snapshot.partition):
                return
        if self.wanted.get(key) is token:
            self.drop(key)
        pipeline.queues.put(key, partial(self.begin, key))
