"""Gives each translator's events one turn each, in order, however they arrive."""

import logging
from typing import NamedTuple

from msgspec.structs import replace

from agents import verbs
from agents.ledger import Change, Handled, Held, Ledger, Translator
from onlinemt.errors import InputError
from streams.codec import RefusedError
from streams.events import NEXT, Event, Notice, PostEdit, Rejection, Reply, Request, SessionStart
from streams.limits import MAX_EARLY_EVENTS

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    """A record of the events topic."""

    partition: int
    offset: int
    time: float
    key: bytes
    payload: bytes

    @property
    def id(self) -> str:
        return f"{self.partition}:{self.offset}"


def admit(ledger: Ledger, event: Event, delivery: Delivery) -> tuple[list[Change], list[Reply]]:
    """Apply what `event` changes. Returns that, and the replies to a duplicate."""
    translator = ledger.translator(event.translator)
    if is_duplicate(ledger, translator, event):
        return [], repeat(translator, event, delivery)
    event = number(event, translator)
    if event.seq > translator.seq:
        return [hold(ledger, translator, event)], []
    changes: list[Change] = []
    due: Event | None = event
    while due is not None:
        changes.append(handle(ledger, due, delivery))
        ledger.apply(changes[-1])
        translator = ledger.translator(event.translator)
        due = translator.early.get(translator.seq)
        due = due and number(due, translator)
    return changes, []


def is_duplicate(ledger: Ledger, translator: Translator, event: Event) -> bool:
    if event.seq == NEXT:
        return event.id in ledger.ids
    return event.seq < translator.seq or event.seq in translator.early


def repeat(translator: Translator, event: Event, delivery: Delivery) -> list[Reply]:
    notice = Notice(run=event.run, time=delivery.time, kind="duplicate", id=delivery.id)
    last = translator.last_reply
    if last and (last.id == event.id if event.seq == NEXT else last.seq == event.seq):
        return [notice, last]
    return [notice]


def number(event: Event, translator: Translator) -> Event:
    if event.seq == NEXT:
        event = replace(event, seq=translator.seq)
    if isinstance(event, Request | PostEdit) and event.segment == NEXT:
        event = replace(event, segment=translator.segment)
    return event


def hold(ledger: Ledger, translator: Translator, event: Event) -> Held:
    if len(translator.early) >= MAX_EARLY_EVENTS:
        reason = f"Event {translator.seq} has not come, and {MAX_EARLY_EVENTS} later ones wait."
        raise RefusedError("gap", reason)
    ledger.apply(change := Held(event))
    return change


def handle(ledger: Ledger, event: Event, delivery: Delivery) -> Handled:
    refusal = ledger.translator(event.translator).refusal
    try:
        match event:
            case SessionStart():
                verbs.check_mode(ledger, event.mode)
            case Request() | PostEdit() if refusal:
                raise RefusedError("mode", refusal)
            case Request():
                return verbs.translate(ledger, event)
            case PostEdit():
                return verbs.learn(ledger, event, delivery.time)
    except Exception as error:
        return Handled(event, reject(event, as_refusal(error), delivery))
    return Handled(event)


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


def reject(event: Event, refusal: RefusedError, delivery: Delivery) -> Rejection:
    fields = verbs.address(event)
    fields |= {"time": delivery.time, "id": event.id or delivery.id}
    return Rejection(**fields, cause=refusal.cause, reason=str(refusal))
