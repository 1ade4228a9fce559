"""Gives each translator's events one turn each, in order, however they arrive."""

import logging
from typing import NamedTuple

from msgspec.structs import replace

from agents.state import handlers
from agents.state.profile_state import (
    Change,
    EventHandled,
    EventHeld,
    ProfileState,
    TranslatorState,
)
from onlinemt.errors import InputError
from streams.codec import RefusedError
from streams.events import NEXT, Event, Notice, PostEdit, Rejection, Reply, Request, SessionStart
from streams.limits import MAX_EARLY_EVENTS

log = logging.getLogger(__name__)


class InputRecord(NamedTuple):
    """A record of the events topic."""

    partition: int
    offset: int
    time: float
    key: bytes
    payload: bytes

    @property
    def id(self) -> str:
        return f"{self.partition}:{self.offset}"


def admit(
    state: ProfileState, event: Event, record: InputRecord
) -> tuple[list[Change], list[Reply]]:
    """Apply what `event` changes. Returns that, and the replies to a duplicate."""
    translator = state.translator(event.translator)
    if is_duplicate(state, translator, event):
        return [], repeat(translator, event, record)
    event = number(event, translator)
    if event.seq > translator.seq:
        return [hold(state, translator, event)], []
    changes: list[Change] = []
    due: Event | None = event
    while due is not None:
        changes.append(handle(state, due, record))
        state.apply(changes[-1])
        translator = state.translator(event.translator)
        due = translator.early.get(translator.seq)
        due = due and number(due, translator)
    return changes, []


def is_duplicate(state: ProfileState, translator: TranslatorState, event: Event) -> bool:
    if event.seq == NEXT:
        return event.id in state.ids
    return event.seq < translator.seq or event.seq in translator.early


def repeat(translator: TranslatorState, event: Event, record: InputRecord) -> list[Reply]:
    notice = Notice(run=event.run, time=record.time, kind="duplicate", id=record.id)
    last = translator.last_reply
    if last and (last.id == event.id if event.seq == NEXT else last.seq == event.seq):
        return [notice, last]
    return [notice]


def number(event: Event, translator: TranslatorState) -> Event:
    if event.seq == NEXT:
        event = replace(event, seq=translator.seq)
    if isinstance(event, Request | PostEdit) and event.segment == NEXT:
        event = replace(event, segment=translator.segment)
    return event


def hold(state: ProfileState, translator: TranslatorState, event: Event) -> EventHeld:
    if len(translator.early) >= MAX_EARLY_EVENTS:
        reason = f"Event {translator.seq} has not come, and {MAX_EARLY_EVENTS} later ones wait."
        raise RefusedError("gap", reason)
    state.apply(change := EventHeld(event))
    return change


def handle(state: ProfileState, event: Event, record: InputRecord) -> EventHandled:
    refusal = state.translator(event.translator).refusal
    try:
        match event:
            case SessionStart():
                handlers.check_mode(state, event.mode)
            case Request() | PostEdit() if refusal:
                raise RefusedError("mode", refusal)
            case Request():
                return handlers.translate(state, event)
            case PostEdit():
                return handlers.learn(state, event, record.time)
    except Exception as error:
        return EventHandled(event, reject(event, as_refusal(error), record))
    return EventHandled(event)


def as_refusal(error: Exception) -> RefusedError:
    """Blame the event for `error`, unless another worker might do better."""
    if isinstance(error, MemoryError | OSError):
        raise error
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, InputError):
        return RefusedError("limit", str(error))
    # Updates are deterministic: stopping here would stop every worker that took over.
    log.error("An event made the library fail", exc_info=error)
    return RefusedError("error", f"The library failed with {type(error).__name__}.")


def reject(event: Event, refusal: RefusedError, record: InputRecord) -> Rejection:
    fields = handlers.address(event)
    fields |= {"time": record.time, "id": event.id or record.id}
    return Rejection(**fields, cause=refusal.cause, reason=str(refusal))
