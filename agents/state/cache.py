"""Keeps the busiest profiles in memory, and rebuilds the others from the table when asked."""

from collections import OrderedDict
from collections.abc import Container
from time import monotonic
from typing import NamedTuple

import msgspec

from agents.state.changelog import STEPS, ChangelogKey, StepRecord, whole_records
from agents.state.profile_state import EventHandled, ProfileState
from agents.state.store import ProfileStore
from onlinemt import Model
from onlinemt.errors import InputError
from streams.codec import RefusedError
from streams.events import Outcome, Request, SuggestionReply

IDLE_SECONDS = 600
LEDGER_BYTES = 20_000  # Roughly what a state takes besides its profile.


class CachedProfile(NamedTuple):
    state: ProfileState
    partition: int
    used: float
    nbytes: int


class ProfileCache:
    def __init__(self, model: Model, store: ProfileStore, max_bytes: int) -> None:
        self.model, self.store, self.max_bytes = model, store, max_bytes
        self.cached: OrderedDict[bytes, CachedProfile] = OrderedDict()  # The longest idle first.
        self.nbytes = 0

    def get(self, key: bytes) -> ProfileState:
        if cached := self.cached.get(key):
            return cached.state
        try:
            return load(self.model, self.store, key)
        except RefusedError:
            raise
        except (msgspec.DecodeError, InputError) as error:  # Must not stop the other profiles.
            raise RefusedError("damaged", f"The stored profile cannot be read: {error}") from None

    def put(self, key: bytes, partition: int, state: ProfileState) -> None:
        self.drop(key)
        nbytes = state.profile.nbytes + LEDGER_BYTES
        self.cached[key] = CachedProfile(state, partition, monotonic(), nbytes)
        self.nbytes += nbytes
        while self.nbytes > self.max_bytes and len(self.cached) > 1:
            self.drop(next(iter(self.cached)))

    def drop(self, key: bytes) -> None:
        if cached := self.cached.pop(key, None):
            self.nbytes -= cached.nbytes

    def drop_stale(self, partitions: Container[int] = ()) -> None:
        """Drop the profiles that are idle, and all those of `partitions`."""
        for key, cached in list(self.cached.items()):
            if cached.partition in partitions or monotonic() - cached.used > IDLE_SECONDS:
                self.drop(key)


def load(model: Model, store: ProfileStore, key: bytes) -> ProfileState:
    """The newest whole snapshot, and the unbroken chain of steps after it."""
    records = whole_records(store.keys_of(key))
    state = ProfileState(model)
    if snapshots := [label for label in records if label.snapshot]:
        check_model(snapshots[-1], model)
        state.restore(store.read(records[snapshots[-1]]))
        state.offset = snapshots[-1].offset
    steps: list[StepRecord] = []
    for label, keys in records.items():
        if label.offset > state.offset:
            check_model(label, model)
            step = STEPS.decode(store.read(keys))
            if step.previous == state.offset:
                steps.append(step)
                state.offset = label.offset
    fold(state, steps)
    return state


def fold(state: ProfileState, steps: list[StepRecord]) -> None:
    """Apply `steps` as they first were. They hold no N-best lists, so open ones are made again."""
    changes = [change for step in steps for change in step.changes]
    replies = [change.reply for change in changes if isinstance(change, EventHandled)]
    last = {
        (r.translator, r.segment): r for r in replies if isinstance(r, SuggestionReply | Outcome)
    }
    for change in changes:
        match change:
            case EventHandled(Request() as request, SuggestionReply() as reply):
                is_open = last[reply.translator, reply.segment] is reply
                # A closed one still takes a place for a while, which may push out an older one.
                made = state.profile.translate(request.source) if is_open else None
                state.keep_open(request, made)
        state.apply(change)
    state.steps = len(steps)


def check_model(label: ChangelogKey, model: Model) -> None:
    if label.exists and label.model != model.fingerprint:
        raise RefusedError(
            "model",
            f"The profile was learned on model {label.model}, and this is model "
            f"{model.fingerprint}. Use that model, or delete the profile.",
        )
