"""Turns records of the events topic into changelog entries and replies. It knows no transport."""

import logging
from collections import deque
from dataclasses import dataclass, field
from time import monotonic

import msgspec
from msgspec.structs import replace

from agents.state import commands, sequencer
from agents.state.cache import ProfileCache
from agents.state.changelog import (
    STEPS,
    ChangelogKey,
    ChangelogRecord,
    StepRecord,
    split,
    whole_records,
)
from agents.state.profile_state import Change, EventHandled, ProfileState
from agents.state.sequencer import InputRecord
from agents.state.store import ProfileStore
from onlinemt import Model
from streams import codec
from streams.codec import RefusedError
from streams.commands import Answer, Command, Delete, Export, Forget, Inspect, ListProfiles
from streams.events import Event, Rejection, Reply
from streams.topics import partition_of

log = logging.getLogger(__name__)

MEMORY_MB = 2048
# The longest that a finished reply waits for others to go with it, which it does only in a backlog.
# A trip to the broker costs a good part of what a translation does.
SLICE_SECONDS = 0.25
SNAPSHOT_STEPS = 200
SWEEP_SECONDS = 300


@dataclass
class OutputBatch:
    """What some records came to. Each part must be safe on the broker before the next goes."""

    entries: list[ChangelogRecord] = field(default_factory=list)
    replies: list[Reply | Answer] = field(default_factory=list)
    obsolete: list[ChangelogRecord] = field(default_factory=list)
    offsets: dict[int, int] = field(default_factory=dict)  # By partition, the next to read.

    def __add__(self, later: "OutputBatch") -> "OutputBatch":
        return OutputBatch(
            self.entries + later.entries,
            self.replies + later.replies,
            self.obsolete + later.obsolete,
            self.offsets | later.offsets,
        )


class Processor:
    """Used by one thread at a time."""

    def __init__(
        self, model: Model, store: ProfileStore, partitions: int = 1, memory_mb: int = MEMORY_MB
    ) -> None:
        self.model, self.store, self.partitions = model, store, partitions
        self.cache = ProfileCache(model, store, memory_mb * 2**20)
        self.swept: dict[int, float] = {}
        self.warned: set[str] = set()

    def work(self, waiting: deque[InputRecord]) -> OutputBatch:
        """Take some records. Some stay, so that there is work while the replies travel."""
        work, deadline, leave = OutputBatch(), monotonic() + SLICE_SECONDS, len(waiting) // 2
        while len(waiting) > leave and monotonic() < deadline:
            record = waiting.popleft()
            self.receive(record, work)
            self.sweep(record, work)
            work.offsets[record.partition] = record.offset + 1
        self.store.commit()
        return work

    def receive(self, record: InputRecord, work: OutputBatch) -> None:
        event = None
        try:
            event = codec.decode_event(record.payload)
            if record.key != codec.profile_key(event.run, event.profile):
                raise RefusedError("malformed", "The key is not the event's run and profile.")
            self.route(event, record, work)
        except RefusedError as refusal:
            if refusal.cause in ("model", "damaged") and str(refusal) not in self.warned:
                self.warned.add(str(refusal))
                log.error("Refusing to resume %r. %s", record.key, refusal)
            work.replies.append(refuse(event, refusal, record))

    def route(self, event: Event | Command, record: InputRecord, work: OutputBatch) -> None:
        if isinstance(event, ListProfiles):
            labels = self.store.newest(record.partition, record.key)
            names = [codec.split_key(label.profile)[1] for label in labels if label.exists]
            work.replies.append(commands.list_page(names, event, event.start))
            return
        if record.partition != (home := partition_of(record.key, self.partitions)):
            # Two workers would each own a part of the profile.
            reason = f"The key belongs on partition {home}. Use the murmur2 partitioner."
            raise RefusedError("partition", reason)
        state = self.open(record, deleting=isinstance(event, Delete))
        if isinstance(event, Inspect):
            work.replies.append(commands.inspect(state, event))
        elif isinstance(event, Export):
            work.replies.append(commands.export(state, event))
        elif record.offset <= state.offset:
            work.replies += self.stored_replies(record)  # They may never have been sent.
        else:
            self.step(state, event, record, work)
        self.cache.put(record.key, record.partition, state)

    def open(self, record: InputRecord, deleting: bool) -> ProfileState:
        try:
            return self.cache.get(record.key)
        except RefusedError:
            if deleting and not self.store.keys_of(record.key, first=record.offset):
                return ProfileState(self.model)
            raise

    def step(
        self,
        state: ProfileState,
        event: Event | commands.Order,
        record: InputRecord,
        work: OutputBatch,
    ) -> None:
        changes: list[Change]
        if isinstance(event, Event):
            changes, replies = sequencer.admit(state, event, record)
            step = StepRecord(state.offset, changes, [*replies])
        else:
            changes, answer = commands.obey(state, event)
            step = StepRecord(state.offset, changes, [answer])
        state.offset = record.offset
        state.steps += max(1, len(changes))
        label = ChangelogKey(
            profile=record.key,
            offset=record.offset,
            snapshot=False,
            model=self.model.fingerprint,
            exists=state.exists,
            expires=state.expires_after and record.time + state.expires_after,
        )
        self.write(record, label, msgspec.msgpack.encode(step), work)
        work.replies += replies_of(step)
        # Larger profiles wait longer, so that snapshots cost the same per event at any size.
        is_due = state.steps >= max(SNAPSHOT_STEPS, state.profile.segments // 4)
        if is_due or isinstance(event, Forget | Delete):
            self.discard(record.partition, record.key, record.offset, work)
            self.write(record, replace(label, snapshot=True), state.to_bytes(), work)
            state.steps = 0

    def write(
        self, record: InputRecord, label: ChangelogKey, data: bytes, work: OutputBatch
    ) -> None:
        entries = list(split(record.partition, label, data))
        self.store.write(entries)
        work.entries += entries

    def discard(self, partition: int, profile: bytes, last: int, work: OutputBatch) -> None:
        entries = [
            ChangelogRecord(partition, key, None) for key in self.store.keys_of(profile, last=last)
        ]
        self.store.write(entries)
        work.obsolete += entries

    def stored_replies(self, record: InputRecord) -> list[Reply | Answer]:
        keys = self.store.keys_of(record.key, record.offset, record.offset)
        steps = [keys for label, keys in whole_records(keys).items() if not label.snapshot]
        return replies_of(STEPS.decode(self.store.read(steps[0]))) if steps else []

    def sweep(self, record: InputRecord, work: OutputBatch) -> None:
        """Drop expired profiles. Time is the partition's own, so that a backlog expires nothing."""
        if record.time - self.swept.get(record.partition, 0) > SWEEP_SECONDS:
            self.swept[record.partition] = record.time
            for profile in self.store.expired(record.partition, record.time):
                if not self.store.keys_of(profile, first=record.offset):
                    self.discard(record.partition, profile, record.offset, work)
                    self.cache.drop(profile)


def replies_of(step: StepRecord) -> list[Reply | Answer]:
    handled = [change for change in step.changes if isinstance(change, EventHandled)]
    return [change.reply for change in handled if change.reply] + step.replies


def refuse(
    event: Event | Command | None, refusal: RefusedError, record: InputRecord
) -> Rejection | Answer:
    if isinstance(event, Event):
        return sequencer.reject(event, refusal, record)
    if event is not None:
        return commands.answer(event, error=str(refusal))
    run, profile = codec.split_key(record.key)
    cause, reason = refusal.cause, str(refusal)
    return Rejection(
        run=run, time=record.time, cause=cause, reason=reason, profile=profile, id=record.id
    )
