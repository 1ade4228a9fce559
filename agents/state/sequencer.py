"""Puts each translator's events in order, and passes each on once, however they arrive."""

from collections.abc import Iterator

from msgspec.structs import replace

from agents.state.changes import EventHeld
from agents.state.profile_state import ProfileState
from agents.state.translator_state import TranslatorState
from streams.codec import RefusedError
from streams.commands import Delete, Migrate, Mutation
from streams.events import NEXT, Event, Notice, PostEdit, Request
from streams.limits import MAX_EARLY_EVENTS


def in_order(state: ProfileState, event: Event | Mutation) -> Iterator[Event | Mutation]:
    """What is due now that `event` has come. Each must be handled before the next is taken."""
    check_usable(state, event)
    if not isinstance(event, Event):
        return iter([event])  # A command has no `seq`.
    translator = state.translator(event.translator)
    if is_duplicate(state, translator, event):
        answer_duplicate(state, translator, event)
    elif event.seq != NEXT and event.seq > translator.seq:
        hold(state, translator, event)
    else:
        return with_those_held(state, event)
    return iter([])


def with_those_held(state: ProfileState, event: Event) -> Iterator[Event]:
    """`event`, and then the early events that were waiting for it."""
    due: Event | None = event
    while due is not None:
        yield numbered(due, state.translator(event.translator))
        translator = state.translator(event.translator)
        due = translator.early.get(translator.seq)


def check_usable(state: ProfileState, event: Event | Mutation) -> None:
    """A profile that cannot run here is left as it is, until it is migrated or deleted."""
    is_remedy = isinstance(event, Delete) or (isinstance(event, Migrate) and state.is_readable)
    if state.refusal and not is_remedy:
        raise state.refusal


def is_duplicate(state: ProfileState, translator: TranslatorState, event: Event) -> bool:
    if event.seq == NEXT:
        return event.id in state.ids
    return event.seq < translator.seq or event.seq in translator.early


def answer_duplicate(state: ProfileState, translator: TranslatorState, event: Event) -> None:
    """Give notice of it, and repeat its reply if that was the translator's last."""
    record, last = state.record, translator.last_reply
    notice = Notice(run=event.run, time=record.time, kind="duplicate", id=record.id)
    state.step.replies.append(notice)
    if last and (last.id == event.id if event.seq == NEXT else last.seq == event.seq):
        state.step.replies.append(last)


def hold(state: ProfileState, translator: TranslatorState, event: Event) -> None:
    if len(translator.early) >= MAX_EARLY_EVENTS:
        reason = f"Event {translator.seq} has not come, and {MAX_EARLY_EVENTS} later ones wait."
        raise RefusedError("gap", reason)
    state.apply(EventHeld(event))


def numbered(event: Event, translator: TranslatorState) -> Event:
    """`event` with the translator's next numbers in place of NEXT."""
    if event.seq == NEXT:
        event = replace(event, seq=translator.seq)
    if isinstance(event, Request | PostEdit) and event.segment == NEXT:
        event = replace(event, segment=translator.segment)
    return event
