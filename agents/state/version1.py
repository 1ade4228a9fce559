"""Version 1 of steps and snapshots, which differs in its lessons and suggestions.

Users have stored these, so the layouts here never change.
"""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from agents.state.profile_state import Snapshot, TranslatorState
from agents.state.steps import (
    Change,
    CommandApplied,
    EventHandled,
    EventHeld,
    PairSeeded,
    StepRecord,
)
from onlinemt.profile.version1 import LessonV1, SuggestionV1
from streams.commands import Answer
from streams.events import Event, Outcome, Rejection, Reply, SuggestionReply

YEAR_3000 = 32_503_680_000  # In seconds since the epoch.


class EventHandledV1(Struct, tag="handled"):
    event: Event
    reply: SuggestionReply | Outcome | Rejection | None = None
    lesson: LessonV1 | None = None
    translate_ms: float = 0.0

    def upgraded(self) -> EventHandled:
        """Convert the change. The outcome has the suggestion and time that the lesson lacks."""
        lesson = None
        if self.lesson is not None and isinstance(self.reply, Outcome):
            lesson = self.lesson.upgraded(self.reply.suggestion, self.reply.time)
        return EventHandled(self.event, self.reply, lesson, self.translate_ms)


class PairSeededV1(Struct, tag="seeded"):
    lesson: LessonV1

    def upgraded(self, time: float) -> PairSeeded:
        """Convert the change. `time` is from the client's clock, and so may be any number."""
        lesson = self.lesson.upgraded(time=time if 0 < time < YEAR_3000 else None)
        return PairSeeded(replace(lesson, entry=replace(lesson.entry, suggestion=None)))


class StepRecordV1(Struct):
    previous: int
    changes: list[EventHeld | EventHandledV1 | CommandApplied | PairSeededV1]
    replies: list[Reply | Answer]


class TranslatorStateV1(TranslatorState):
    open: dict[int, SuggestionV1 | None] = msgspec.field(default_factory=dict)  # type: ignore[assignment]

    def upgraded(self) -> TranslatorState:
        suggestions = {number: old and old.upgraded() for number, old in self.open.items()}
        fields: dict[str, Any] = asdict(self) | {"open": suggestions}
        return TranslatorState(**fields)


class SnapshotV1(Struct):
    profile: memoryview | None
    translators: dict[str, TranslatorStateV1]
    ids: list[str]
    expires_after: float | None


def read_step(data: bytes) -> StepRecord:
    old = msgspec.msgpack.decode(data, type=StepRecordV1)
    changes: list[Change] = []
    for change in old.changes:
        if isinstance(change, EventHandledV1):
            changes.append(change.upgraded())
        elif isinstance(change, PairSeededV1):
            changes.append(change.upgraded(old.replies[0].time))  # That of the seed's answer.
        else:
            changes.append(change)
    return StepRecord(old.previous, changes, old.replies)


def read_snapshot(data: bytes | memoryview) -> Snapshot:
    old = msgspec.msgpack.decode(data, type=SnapshotV1)
    translators = {name: each.upgraded() for name, each in old.translators.items()}
    return Snapshot(old.profile, translators, old.ids, old.expires_after)
