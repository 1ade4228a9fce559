"""Rebuilds a profile's state from the changelog: its newest snapshot, and the steps after it."""

import logging
from contextlib import suppress

import msgspec

from agents.state import version1
from agents.state.changelog import (
    ChangelogKey,
    ChangelogStore,
    is_intact,
    is_replaced,
    readable_key,
    whole_records,
)
from agents.state.profile_state import HistoryOnly, ProfileState, Snapshot
from agents.state.steps import EventHandled, PairSeeded, StepRecord
from onlinemt import Mode, Model, Profile, Settings, Suggestion
from onlinemt.errors import CatstreamError, InputError
from onlinemt.profile.storage import Buffer, StoredHistory, read_history
from streams.commands import Answer
from streams.events import Outcome, Reply, Request, SuggestionReply

log = logging.getLogger(__name__)

# What damaged bytes raise. They must not stop the other profiles.
UNREADABLE = CatstreamError, msgspec.DecodeError, ValueError, LookupError, TypeError

STEPS = msgspec.msgpack.Decoder(StepRecord)
SNAPSHOTS = msgspec.msgpack.Decoder(Snapshot)


def recover(model: Model, store: ChangelogStore, profile: bytes) -> ProfileState:
    """Recover as much of a state as possible: all of it, its history, or only that it exists."""
    try:
        try:
            state = fold(model, store, profile)
        except UNREADABLE as error:
            state = fold(model, store, profile, damage=str(error))
    except UNREADABLE as error:
        state = ProfileState(model)
        if (newest := readable_key(store.newest_key(profile))) and not newest.exists:
            state.offset, state.backlog.needs_snapshot = newest.offset, True  # It is deleted.
            state.read_key(newest)
            return state
        reason = f"The stored profile cannot be read, and can only be deleted: {error}"
        nothing = StoredHistory(model.fingerprint, Mode.FULL, Settings(), [])
        state.stored, state.exists = HistoryOnly(nothing, "damaged", reason, False), True
        state.offset = store.last_offset(profile)
    if state.refusal:
        log.warning(
            "Refusing the events of %r. %s", profile.decode(errors="replace"), state.refusal
        )
    return state


def fold(model: Model, store: ChangelogStore, profile: bytes, damage: str = "") -> ProfileState:
    """Rebuild a state from its records. With `damage`, rebuild only its history."""

    def read(key: ChangelogKey) -> bytes:
        data = store.read(records[key])
        if not (damage or is_intact(key, data)):
            raise InputError("A record is not as it was written.")
        return data

    records, state = whole_records(store.keys_of(profile)), ProfileState(model)
    if snapshots := [key for key in records if key.snapshot]:
        restore(state, snapshots[-1], read(snapshots[-1]), damage)
        # A worker may have died before it deleted what the snapshot replaces.
        state.backlog.needs_snapshot = any(is_replaced(key, state.offset) for key in records)
    chain: list[tuple[ChangelogKey, StepRecord]] = []
    for key in records:
        if key.offset > state.offset:
            step = read_step(key, read(key))
            if step.previous == state.offset:  # Or else it is from a worker that was replaced.
                chain.append((key, step))
                state.offset = key.offset
    replay(state, chain, damage)
    state.finish_forgetting()  # Whoever asked for it may take it for done by now.
    state.backlog.needs_snapshot |= any(key.erases for key in records)
    return state


def restore(state: ProfileState, key: ChangelogKey, data: Buffer, damage: str = "") -> None:
    """Load a snapshot into an empty state."""
    snapshot = version1.read_snapshot(data) if key.version == 1 else SNAPSHOTS.decode(data)
    if snapshot.profile is not None:
        state.exists = True
        if refusal := why_unusable(state.model, key, damage):
            state.stored = HistoryOnly(read_history(snapshot.profile), *refusal)
        else:
            state.stored = Profile.from_bytes(state.model, snapshot.profile)
            state.backlog.changes = state.stored.replayed
    state.translators, state.expires_after = snapshot.translators, snapshot.expires_after
    state.departed = snapshot.departed
    state.ids.extend(snapshot.ids)
    state.offset = key.offset
    state.read_key(key)


def replay(state: ProfileState, chain: list[tuple[ChangelogKey, StepRecord]], damage: str) -> None:
    """Apply stored steps to a state, and reopen the suggestions that still await post-edits."""
    replies = [getattr(change, "reply", None) for _, step in chain for change in step.changes]
    last = {
        (reply.translator, reply.segment): reply
        for reply in replies
        if isinstance(reply, SuggestionReply | Outcome)
    }
    for key, step in chain:
        stored, refusal = state.stored, why_unusable(state.model, key, damage)
        if refusal and step.changes and isinstance(stored, Profile):
            state.finish_forgetting()
            history = StoredHistory(key.model, stored.mode, stored.settings, state.history)
            state.stored = HistoryOnly(history, *refusal)
        seeded = [change for change in step.changes if isinstance(change, PairSeeded)]
        for change in step.changes[: len(step.changes) - len(seeded)]:  # Those come last.
            match change:
                case EventHandled(Request() as request, SuggestionReply() as reply):
                    is_open = last[reply.translator, reply.segment] is reply
                    # A closed one still counts for a while, which may push out an older one.
                    made = reopen(state, request, reply, change) if is_open else None
                    state.keep_open(request, made)
            state.apply(change)
        state.apply_seeded(seeded)
        state.read_key(key)
    state.backlog.steps, state.step = len(chain), StepRecord(state.offset)


def reopen(
    state: ProfileState, request: Request, reply: SuggestionReply, change: EventHandled
) -> Suggestion:
    """Recover a suggestion that was shown. The decoder's N-best list is made again."""
    if change.suggestion:
        return change.suggestion
    if change.has_details and isinstance(state.stored, Profile) and not state.model.manifest.engine:
        with suppress(CatstreamError):
            again = state.suggest(request)
            if again.text == reply.text:
                return again
    return Suggestion(request.source, reply.text, reply.match, context=request.context)


def why_unusable(model: Model, key: ChangelogKey, damage: str) -> tuple[str, str] | None:
    """Return a refusal's cause and reason, if the record cannot be applied on this model."""
    advice = "`catstream profile migrate` rebuilds it from its history"
    if key.exists and key.model != model.fingerprint:
        models = f"model {key.model}, and this is model {model.fingerprint}"
        return "model", f"The profile was learned on {models}: {advice}."
    if key.exists and damage:
        return "damaged", f"The stored profile is damaged, but {advice}. {damage}"
    return None


def read_step(key: ChangelogKey, data: bytes) -> StepRecord:
    return version1.read_step(data) if key.version == 1 else STEPS.decode(data)


def replies_at(
    store: ChangelogStore, profile: bytes, offset: int, is_held: bool = False
) -> list[Reply | Answer]:
    """Return the stored replies of the step at `offset`. An erasure's come only with `is_held`."""
    with suppress(*UNREADABLE):
        for key, chunks in whole_records(store.keys_of(profile, offset, offset)).items():
            if not key.snapshot and key.erases == is_held:
                return read_step(key, store.read(chunks)).all_replies()
    return []
