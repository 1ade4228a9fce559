"""A profile and where each of its translators is. It changes only by applying `Change`s."""

from collections import deque
from itertools import islice

import msgspec
from msgspec import Struct

import onlinemt
from onlinemt import Lesson, Model, Profile
from onlinemt.modes import Mode
from streams.commands import Delete, Forget, Seed
from streams.events import (
    NEXT,
    Event,
    Outcome,
    PostEdit,
    Rejection,
    Request,
    SessionStart,
    SuggestionReply,
)
from streams.limits import MAX_OPEN_SUGGESTIONS, MAX_RECENT_SEGMENTS

REMEMBERED_IDS = 256


class EventHeld(Struct, tag="held"):
    """An event that came before its turn."""

    event: Event


class EventHandled(Struct, tag="handled"):
    """An event that had its turn, and what came of it."""

    event: Event
    reply: SuggestionReply | Outcome | Rejection | None = None
    lesson: Lesson | None = None
    translate_ms: float = 0.0


class CommandApplied(Struct, tag="obeyed"):
    command: Seed | Forget | Delete


class PairSeeded(Struct, tag="seeded"):
    lesson: Lesson


Change = EventHeld | EventHandled | CommandApplied | PairSeeded


class ShownSegment(Struct):
    """What a translator was shown."""

    source: str
    shown: str
    match: int
    kind: str
    document: str
    translate_ms: float = 0.0
    post_edits: int = 0


class TranslatorState(Struct):
    seq: int = 0
    segment: int = 0
    kind: str = "faithful"
    document: str = ""
    refusal: str = ""  # Why the session was refused, if it was.
    last_reply: SuggestionReply | Outcome | Rejection | None = None
    early: dict[int, Event] = {}
    recent: dict[int, ShownSegment] = {}
    open: dict[int, onlinemt.Suggestion | None] = {}  # With the N-best lists that learning needs.


class Snapshot(Struct):
    profile: bytes | None  # A deleted one is tied to no model.
    translators: dict[str, TranslatorState]
    ids: list[str]
    expires_after: float | None


class ProfileState:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.profile = Profile(model)
        self.translators: dict[str, TranslatorState] = {}
        self.ids: deque[str] = deque(maxlen=REMEMBERED_IDS)  # Of what has no number of its own.
        self.exists = False  # Until it is first used, and after it is deleted.
        self.expires_after: float | None = None
        self.offset = -1  # Of the last input that changed it.
        self.steps = 0  # Since the last snapshot.

    def translator(self, name: str) -> TranslatorState:
        return self.translators.get(name) or TranslatorState()

    def apply(self, change: Change) -> None:
        match change:
            case EventHeld(event):
                self._enrol(event.translator).early[event.seq] = event
            case EventHandled():
                self._advance(self._enrol(change.event.translator), change)
            case PairSeeded(lesson):
                self.profile.apply(lesson)
            case CommandApplied(command):
                self._obey(command)

    def keep_open(self, request: Request, suggestion: onlinemt.Suggestion | None) -> None:
        """Keep an N-best list for its post-edit. The oldest counts as abandoned."""
        waiting = self._enrol(request.translator).open
        waiting.pop(request.segment, None)
        waiting[request.segment] = suggestion
        keep_newest(waiting, MAX_OPEN_SUGGESTIONS)

    def to_bytes(self) -> bytes:
        profile = self.profile.to_bytes() if self.exists else None
        snapshot = Snapshot(profile, self.translators, list(self.ids), self.expires_after)
        return msgspec.msgpack.encode(snapshot)

    def restore(self, data: bytes) -> None:
        snapshot = msgspec.msgpack.decode(data, type=Snapshot)
        if snapshot.profile is not None:
            self.profile, self.exists = Profile.from_bytes(self.model, snapshot.profile), True
        self.translators = snapshot.translators
        self.ids.extend(snapshot.ids)
        self.expires_after = snapshot.expires_after

    def _enrol(self, name: str) -> TranslatorState:
        return self.translators.setdefault(name, TranslatorState())

    def _create(self, mode: Mode) -> None:
        if not self.exists:
            self.profile, self.exists = Profile(self.model, mode=mode), True

    def _advance(self, translator: TranslatorState, change: EventHandled) -> None:
        event = change.event
        translator.seq = event.seq + 1
        translator.early.pop(event.seq, None)
        translator.last_reply = change.reply or translator.last_reply
        if event.id:
            self.ids.append(event.id)
        match event, change.reply:
            case SessionStart(), Rejection(reason=reason):
                translator.refusal = reason
            case SessionStart() as session, _:
                self._create(session.mode)
                self.expires_after = session.expires_after
                translator.kind, translator.document = session.kind, session.document
                translator.refusal = ""
            case Request(source=source), SuggestionReply() as shown:
                about = translator.kind, translator.document, change.translate_ms
                segment = ShownSegment(source, shown.text, shown.match, *about)
                self._remember(translator, shown.segment, segment)
            case PostEdit(), Outcome() as done:
                segment = ShownSegment(
                    done.source, done.suggestion, done.match, done.kind, done.document
                )
                segment.post_edits = done.revision + 1
                self._remember(translator, done.segment, segment)
                translator.open.pop(done.segment, None)
        if change.lesson is not None:
            self.profile.apply(change.lesson)

    def _remember(self, translator: TranslatorState, number: int, segment: ShownSegment) -> None:
        self.exists = True
        if earlier := translator.recent.pop(number, None):
            segment.post_edits = max(segment.post_edits, earlier.post_edits)
        translator.recent[number] = segment
        translator.segment = min(max(translator.segment, number + 1), NEXT - 1)
        keep_newest(translator.recent, MAX_RECENT_SEGMENTS)

    def _obey(self, command: Seed | Forget | Delete) -> None:
        self.ids.append(command.id)
        match command:
            case Seed():
                self._create(command.mode)
            case Forget():
                self.profile.forget(command.translator)
            case Delete():
                self.profile, self.exists = Profile(self.model), False
                # The counts go on, or readers would take new replies for repeats of old ones.
                self.translators = {
                    name: TranslatorState(translator.seq, translator.segment)
                    for name, translator in self.translators.items()
                }


def keep_newest(items: dict, count: int) -> None:
    for key in list(islice(items, max(0, len(items) - count))):
        del items[key]
