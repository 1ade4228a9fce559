"""The changes that a profile's state is made of. Their tags and field names are stored."""

from msgspec import Struct

from onlinemt import Lesson, Suggestion
from streams.commands import Answer, Delete, EditTerm, Forget, Seed
from streams.events import Event, Outcome, Rejection, Reply, SuggestionReply


class EventHeld(Struct, tag="held"):
    """An event that came before an earlier one of its translator."""

    event: Event


class EventHandled(Struct, tag="handled"):
    """An event that was handled, and what came of it."""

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
    lesson: Lesson


Change = EventHeld | EventHandled | CommandApplied | PairSeeded


class StepRecord(Struct):
    """All that one record of the events topic did."""

    previous: int  # The offset of the profile's step before this one.
    changes: list[Change] = []
    replies: list[Reply | Answer] = []  # Besides those in the changes.

    def all_replies(self) -> list[Reply | Answer]:
        handled = [change for change in self.changes if isinstance(change, EventHandled)]
        return [change.reply for change in handled if change.reply] + self.replies

    def has_lessons(self) -> bool:
        return any(getattr(change, "lesson", None) for change in self.changes)
