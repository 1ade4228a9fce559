"""The profiles table: each profile's state, by the key of its events.

Faust's own table logs a whole value at each write, and does not wait for the broker. This one logs
the step that the state has just taken, now and then a snapshot, and leaves the waiting to the
pipeline. It keeps only the busy profiles in memory, and recovers the others when they are read.
"""

from collections.abc import Container, Iterator

import faust
import msgspec
from msgspec.structs import replace

from agents.state import recovery
from agents.state.cache import ProfileCache
from agents.state.changelog import (
    ChangelogKey,
    ChangelogRecord,
    OutputBatch,
    split,
)
from agents.state.input_record import InputRecord
from agents.state.profile_state import ProfileState
from agents.state.store import LAST_OFFSET, ChangelogStore
from onlinemt import Model
from streams.commands import Answer
from streams.events import Reply
from streams.topics import partition_of

SNAPSHOT_STEPS = 200  # The fewest between two snapshots. Replaying them takes under a second.
EXPIRY_SECONDS = 300  # How often a partition's profiles are all looked at.


class ProfileTable(faust.Table):
    data: ProfileCache

    def __init__(
        self,
        app: faust.App,
        model: Model,
        store: ChangelogStore,
        output: OutputBatch,
        partitions: int,
        memory_mb: int,
    ) -> None:
        self.model, self.store, self.output = model, store, output
        self._partitions, self._max_bytes = partitions, memory_mb * 2**20
        self._last_expiry: dict[int, float] = {}
        super().__init__(
            app, name="profiles", key_type=bytes, value_type=bytes, beacon=app.tables.beacon
        )

    def __missing__(self, key: bytes) -> ProfileState:
        """A key that the changelog lacks too has an empty state."""
        state = self.data[key] = recovery.recover(self.model, self.store, key)
        return state

    def __contains__(self, key: object) -> bool:
        return isinstance(key, bytes) and bool(self.store.keys_of(key))

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.store.profiles())

    def __len__(self) -> int:
        return len(self.store.profiles())

    def on_key_set(self, key: bytes, state: ProfileState) -> None:
        """`profiles[key] = state` logs the state's step, and a snapshot if one is due."""
        state.end_step()
        step_key = ChangelogKey(
            profile=key,
            offset=state.offset,
            snapshot=False,
            model=state.fingerprint,
            exists=state.exists,
            expires=state.expires_after and state.record.time + state.expires_after,
            languages=state.languages,
            time=state.time,
            base_offset=state.base_offset,
        )
        self._log(step_key, msgspec.msgpack.encode(state.step))
        # Larger profiles wait longer, so that snapshots cost the same per event at any size.
        is_due = state.steps >= max(SNAPSHOT_STEPS, state.stored.segments // 4)
        if (is_due or state.needs_snapshot) and not state.refusal:
            self._delete_records(key, last=state.offset)
            self._log(replace(step_key, snapshot=True), state.to_bytes())
            state.steps, state.needs_snapshot = 0, False

    def on_key_del(self, key: bytes) -> None:
        """`del profiles[key]` deletes all its records."""
        self._delete_records(key, last=LAST_OFFSET)

    def stored_replies(self, record: InputRecord) -> list[Reply | Answer]:
        """The replies of the step that `record` made, unless a snapshot has replaced it."""
        return recovery.replies_at(self.store, record.key, self[record.key].offset_of(record))

    def expire(self, record: InputRecord) -> None:
        """Drop expired profiles. Time is the partition's own, so that a backlog expires nothing."""
        if record.time - self._last_expiry.get(record.partition, 0) > EXPIRY_SECONDS:
            self._last_expiry[record.partition] = record.time
            for key in self.store.expired(record.partition, record.time):
                if not self.store.keys_of(key, first=record.offset):
                    del self[key]

    def evict_partitions(self, partitions: Container[int]) -> None:
        self.data.evict(lambda key: partition_of(key, self._partitions) in partitions)

    def _new_store(self) -> ProfileCache:
        return ProfileCache(self, self._max_bytes)

    def _log(self, key: ChangelogKey, data: bytes) -> None:
        records = list(split(partition_of(key.profile, self._partitions), key, data))
        self.store.write(records)
        self.output.changelog += records

    def _delete_records(self, profile: bytes, last: int) -> None:
        partition = partition_of(profile, self._partitions)
        keys = self.store.keys_of(profile, last=last)
        tombstones = [ChangelogRecord(partition, key, None) for key in keys]
        self.store.write(tombstones)
        self.output.tombstones += tombstones
