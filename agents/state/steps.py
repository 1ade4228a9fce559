"""A step: one record of the events topic, with the changes that it made or why it was refused.

Steps are stored in the changelog, so the tags and field names of the changes must stay as they are.
"""

import logging
from typing import Any, NamedTuple

from msgspec import Struct

from onlinemt import Lesson, Suggestion
from onlinemt.errors import EngineError, InputError, UnknownPostEditError, UnknownTermError
from streams import codec
from streams.codec import ENGINE, RefusedError
from streams.commands import Answer, Command, Delete, EditTerm, Forget, ListProfiles, Seed
from streams.events import Event, Notice, Outcome, Rejection, Reply, SuggestionReply
from streams.topics import partition_of

log = logging.getLogger(__name__)


class InputRecord(NamedTuple):
    """A record of the events topic, which may hold any bytes."""

    partition: int
    offset: int
    time: float  # When the broker appended it.
    key: bytes
    payload: bytes

    @property
    def id(self) -> str:
        return f"{self.partition}:{self.offset}"

    def decode(self, partitions: int) -> Event | Command:
        """Return the record's event, or refuse it for its contents, its key or its partition."""
        event = codec.decode_event(self.payload)
        if self.key != codec.key_of(event):
            raise RefusedError("malformed", "The key is not the event's run and profile.")
        home = partition_of(self.key, partitions)
        if self.partition != home and not isinstance(event, ListProfiles):
            # Two workers would each own a part of the profile.
            reason = f"The key belongs on partition {home}. Use the murmur2 partitioner."
            raise RefusedError("partition", reason)
        return event

    def reject(self, refusal: RefusedError) -> Rejection | Answer:
        """Make the reply that refuses this record, addressed as fully as its payload allows."""
        try:
            event = codec.decode_event(self.payload)
        except RefusedError:
            run, profile = codec.split_key(self.key)
            return self._rejection(refusal, run=run, profile=profile, id=self.id)
        if isinstance(event, Event):
            return self.reject_event(event, refusal)
        return event.answer(error=str(refusal), cause=refusal.cause)

    def reject_event(self, event: Event, refusal: RefusedError) -> Rejection:
        """Make the rejection of this record's event, or of one that was held until it came."""
        about = {"run": event.run, "profile": event.profile, "translator": event.translator}
        return self._rejection(refusal, **about, seq=event.seq, id=event.id or self.id)

    def _rejection(self, refusal: RefusedError, **address: Any) -> Rejection:
        cause, reason, wait = refusal.cause, str(refusal), refusal.retry_after
        return Rejection(**address, time=self.time, cause=cause, reason=reason, retry_after=wait)


def as_refusal(error: Exception) -> RefusedError:
    """Turn an error into its event's refusal, or raise it if another worker might not fail."""
    if isinstance(error, EngineError):
        return RefusedError(ENGINE, str(error), error.retry_after)
    if isinstance(error, MemoryError | OSError):
        raise error
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, UnknownTermError):
        return RefusedError("unknown-term", str(error))
    if isinstance(error, UnknownPostEditError):
        return RefusedError("unknown-entry", str(error))
    if isinstance(error, InputError):
        return RefusedError("limit", str(error))
    # Updates are deterministic: stopping here would stop every worker that took over.
    log.error("An event made the library fail", exc_info=error)
    return RefusedError("error", f"The library failed with {type(error).__name__}.")


class EventHeld(Struct, tag="held"):
    """An event that came before an earlier one of its translator."""

    event: Event


class EventHandled(Struct, tag="handled"):
    """An event that was handled, with its reply and what it taught."""

    event: Event
    reply: SuggestionReply | Outcome | Rejection | None = None
    lesson: Lesson | None = None
    translate_ms: float = 0.0
    # The decoder's N-best list is many times the size of the rest of a step, so recovery makes it
    # again. An engine may be slow, costly or away, so its suggestion is kept whole.
    has_details: bool = True
    suggestion: Suggestion | None = None
    history_size: int = 0  # The profile's, when it made the suggestion.


class CommandApplied(Struct, tag="obeyed"):
    """A command that was executed. The lessons of a seed or a term follow as `PairSeeded`."""

    command: Seed | EditTerm | Forget | Delete


class PairSeeded(Struct, tag="seeded"):
    """The lesson from one seeded pair, or from one action on a term."""

    lesson: Lesson


class ProfileRestored(Struct, tag="restored"):
    """A whole profile from a backup, which takes the place of all that was there."""

    transfer: str
    profile: bytes


Change = EventHeld | EventHandled | CommandApplied | PairSeeded | ProfileRestored


class StepRecord(Struct):
    """The changes and replies that one record of the events topic led to."""

    previous: int  # The offset of the profile's step before this one.
    changes: list[Change] = []
    replies: list[Reply | Answer] = []  # Besides those in the changes.

    def all_replies(self) -> list[Reply | Answer]:
        handled = [change for change in self.changes if isinstance(change, EventHandled)]
        return [change.reply for change in handled if change.reply] + self.replies

    @property
    def erases(self) -> bool:
        return any(isinstance(each, Notice) and each.kind == "erasure" for each in self.replies)

    def has_lessons(self) -> bool:
        return any(getattr(change, "lesson", None) for change in self.changes)
