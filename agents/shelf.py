"""Keeps the busiest profiles in memory, and rebuilds the others from the table when asked."""

from collections import OrderedDict
from collections.abc import Container
from time import monotonic
from typing import NamedTuple

import msgspec

from agents.ledger import Handled, Ledger
from agents.records import STEPS, Label, Step, whole_records
from agents.store import ProfileStore
from onlinemt import Model
from onlinemt.errors import InputError
from streams.codec import RefusedError
from streams.events import Outcome, Request, Suggestion

IDLE_SECONDS = 600
LEDGER_BYTES = 20_000  # Roughly what a ledger takes besides its profile.


class Shelved(NamedTuple):
    ledger: Ledger
    partition: int
    used: float
    nbytes: int


class Shelf:
    def __init__(self, model: Model, store: ProfileStore, max_bytes: int) -> None:
        self.model, self.store, self.max_bytes = model, store, max_bytes
        self.shelved: OrderedDict[bytes, Shelved] = OrderedDict()  # The longest idle first.
        self.nbytes = 0

    def get(self, key: bytes) -> Ledger:
        if shelved := self.shelved.get(key):
            return shelved.ledger
        try:
            return load(self.model, self.store, key)
        except RefusedError:
            raise
        except (msgspec.DecodeError, InputError) as error:  # Must not stop the other profiles.
            raise RefusedError("damaged", f"The stored profile cannot be read: {error}") from None

    def put(self, key: bytes, partition: int, ledger: Ledger) -> None:
        self.drop(key)
        nbytes = ledger.profile.nbytes + LEDGER_BYTES
        self.shelved[key] = Shelved(ledger, partition, monotonic(), nbytes)
        self.nbytes += nbytes
        while self.nbytes > self.max_bytes and len(self.shelved) > 1:
            self.drop(next(iter(self.shelved)))

    def drop(self, key: bytes) -> None:
        if shelved := self.shelved.pop(key, None):
            self.nbytes -= shelved.nbytes

    def drop_stale(self, partitions: Container[int] = ()) -> None:
        """Drop the profiles that are idle, and all those of `partitions`."""
        for key, shelved in list(self.shelved.items()):
            if shelved.partition in partitions or monotonic() - shelved.used > IDLE_SECONDS:
                self.drop(key)


def load(model: Model, store: ProfileStore, key: bytes) -> Ledger:
    """The newest whole snapshot, and the unbroken chain of steps after it."""
    records = whole_records(store.keys_of(key))
    ledger = Ledger(model)
    if snapshots := [label for label in records if label.snapshot]:
        check_model(snapshots[-1], model)
        ledger.restore(store.read(records[snapshots[-1]]))
        ledger.offset = snapshots[-1].offset
    steps: list[Step] = []
    for label, keys in records.items():
        if label.offset > ledger.offset:
            check_model(label, model)
            step = STEPS.decode(store.read(keys))
            if step.previous == ledger.offset:
                steps.append(step)
                ledger.offset = label.offset
    fold(ledger, steps)
    return ledger


def fold(ledger: Ledger, steps: list[Step]) -> None:
    """Apply `steps` as they first were. They hold no N-best lists, so open ones are made again."""
    changes = [change for step in steps for change in step.changes]
    replies = [change.reply for change in changes if isinstance(change, Handled)]
    last = {(r.translator, r.segment): r for r in replies if isinstance(r, Suggestion | Outcome)}
    for change in changes:
        match change:
            case Handled(Request() as request, Suggestion() as reply):
                is_open = last[reply.translator, reply.segment] is reply
                # A closed one still takes a place for a while, which may push out an older one.
                made = ledger.profile.translate(request.source) if is_open else None
                ledger.keep_open(request, made)
        ledger.apply(change)
    ledger.steps = len(steps)


def check_model(label: Label, model: Model) -> None:
    if label.exists and label.model != model.fingerprint:
        raise RefusedError(
            "model",
            f"The profile was learned on model {label.model}, and this is model "
            f"{model.fingerprint}. Use that model, or delete the profile.",
        )
