"""Turns records of the events topic into changelog entries and replies. It knows no transport."""

import logging
from collections import deque
from dataclasses import dataclass, field
from time import monotonic

import msgspec
from msgspec.structs import replace

from agents import orders, turns
from agents.ledger import Change, Handled, Ledger
from agents.records import STEPS, Entry, Label, Step, split, whole_records
from agents.shelf import Shelf
from agents.store import ProfileStore
from agents.turns import Delivery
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
class Work:
    """What some deliveries came to. Each part must be safe on the broker before the next goes."""

    entries: list[Entry] = field(default_factory=list)
    replies: list[Reply | Answer] = field(default_factory=list)
    obsolete: list[Entry] = field(default_factory=list)
    offsets: dict[int, int] = field(default_factory=dict)  # By partition, the next to read.

    def __add__(self, later: "Work") -> "Work":
        return Work(
            self.entries + later.entries,
            self.replies + later.replies,
            self.obsolete + later.obsolete,
            self.offsets | later.offsets,
        )


class Desk:
    """Used by one thread at a time."""

    def __init__(
        self, model: Model, store: ProfileStore, partitions: int = 1, memory_mb: int = MEMORY_MB
    ) -> None:
        self.model, self.store, self.partitions = model, store, partitions
        self.shelf = Shelf(model, store, memory_mb * 2**20)
        self.swept: dict[int, float] = {}
        self.warned: set[str] = set()

    def work(self, waiting: deque[Delivery]) -> Work:
        """Take some deliveries. Some stay, so that there is work while the replies travel."""
        work, deadline, leave = Work(), monotonic() + SLICE_SECONDS, len(waiting) // 2
        while len(waiting) > leave and monotonic() < deadline:
            delivery = waiting.popleft()
            self.receive(delivery, work)
            self.sweep(delivery, work)
            work.offsets[delivery.partition] = delivery.offset + 1
        self.store.commit()
        return work

    def receive(self, delivery: Delivery, work: Work) -> None:
        event = None
        try:
            event = codec.decode_event(delivery.payload)
            if delivery.key != codec.profile_key(event.run, event.profile):
                raise RefusedError("malformed", "The key is not the event's run and profile.")
            self.route(event, delivery, work)
        except RefusedError as refusal:
            if refusal.cause in ("model", "damaged") and str(refusal) not in self.warned:
                self.warned.add(str(refusal))
                log.error("Refusing to resume %r. %s", delivery.key, refusal)
            work.replies.append(refuse(event, refusal, delivery))

    def route(self, event: Event | Command, delivery: Delivery, work: Work) -> None:
        if isinstance(event, ListProfiles):
            labels = self.store.newest(delivery.partition, delivery.key)
            names = [codec.split_key(label.profile)[1] for label in labels if label.exists]
            work.replies.append(orders.list_page(names, event, event.start))
            return
        if delivery.partition != (home := partition_of(delivery.key, self.partitions)):
            # Two workers would each own a part of the profile.
            reason = f"The key belongs on partition {home}. Use the murmur2 partitioner."
            raise RefusedError("partition", reason)
        ledger = self.open(delivery, deleting=isinstance(event, Delete))
        if isinstance(event, Inspect):
            work.replies.append(orders.inspect(ledger, event))
        elif isinstance(event, Export):
            work.replies.append(orders.export(ledger, event))
        elif delivery.offset <= ledger.offset:
            work.replies += self.stored_replies(delivery)  # They may never have been sent.
        else:
            self.step(ledger, event, delivery, work)
        self.shelf.put(delivery.key, delivery.partition, ledger)

    def open(self, delivery: Delivery, deleting: bool) -> Ledger:
        try:
            return self.shelf.get(delivery.key)
        except RefusedError:
            if deleting and not self.store.keys_of(delivery.key, first=delivery.offset):
                return Ledger(self.model)
            raise

    def step(
        self, ledger: Ledger, event: Event | orders.Order, delivery: Delivery, work: Work
    ) -> None:
        changes: list[Change]
        if isinstance(event, Event):
            changes, replies = turns.admit(ledger, event, delivery)
            step = Step(ledger.offset, changes, [*replies])
        else:
            changes, answer = orders.obey(ledger, event)
            step = Step(ledger.offset, changes, [answer])
        ledger.offset = delivery.offset
        ledger.steps += max(1, len(changes))
        label = Label(
            profile=delivery.key,
            offset=delivery.offset,
            snapshot=False,
            model=self.model.fingerprint,
            exists=ledger.exists,
            expires=ledger.expires_after and delivery.time + ledger.expires_after,
        )
        self.write(delivery, label, msgspec.msgpack.encode(step), work)
        work.replies += replies_of(step)
        # Larger profiles wait longer, so that snapshots cost the same per event at any size.
        is_due = ledger.steps >= max(SNAPSHOT_STEPS, ledger.profile.segments // 4)
        if is_due or isinstance(event, Forget | Delete):
            self.discard(delivery.partition, delivery.key, delivery.offset, work)
            self.write(delivery, replace(label, snapshot=True), ledger.to_bytes(), work)
            ledger.steps = 0

    def write(self, delivery: Delivery, label: Label, data: bytes, work: Work) -> None:
        entries = list(split(delivery.partition, label, data))
        self.store.write(entries)
        work.entries += entries

    def discard(self, partition: int, profile: bytes, last: int, work: Work) -> None:
        entries = [Entry(partition, key, None) for key in self.store.keys_of(profile, last=last)]
        self.store.write(entries)
        work.obsolete += entries

    def stored_replies(self, delivery: Delivery) -> list[Reply | Answer]:
        keys = self.store.keys_of(delivery.key, delivery.offset, delivery.offset)
        steps = [keys for label, keys in whole_records(keys).items() if not label.snapshot]
        return replies_of(STEPS.decode(self.store.read(steps[0]))) if steps else []

    def sweep(self, delivery: Delivery, work: Work) -> None:
        """Drop expired profiles. Time is the partition's own, so that a backlog expires nothing."""
        if delivery.time - self.swept.get(delivery.partition, 0) > SWEEP_SECONDS:
            self.swept[delivery.partition] = delivery.time
            for profile in self.store.expired(delivery.partition, delivery.time):
                if not self.store.keys_of(profile, first=delivery.offset):
                    self.discard(delivery.partition, profile, delivery.offset, work)
                    self.shelf.drop(profile)


def replies_of(step: Step) -> list[Reply | Answer]:
    handled = [change for change in step.changes if isinstance(change, Handled)]
    return [change.reply for change in handled if change.reply] + step.replies


def refuse(
    event: Event | Command | None, refusal: RefusedError, delivery: Delivery
) -> Rejection | Answer:
    if isinstance(event, Event):
        return turns.reject(event, refusal, delivery)
    if event is not None:
        return orders.answer(event, error=str(refusal))
    run, profile = codec.split_key(delivery.key)
    cause, reason = refusal.cause, str(refusal)
    return Rejection(
        run=run, time=delivery.time, cause=cause, reason=reason, profile=profile, id=delivery.id
    )
