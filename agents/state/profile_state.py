"""The value of the profiles table: a profile, and how far each of its translators has come."""

import logging
from collections import deque
from collections.abc import Sequence
from hashlib import sha256
from itertools import islice
from threading import Lock

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agents.state.changelog import ChangelogKey, nameless
from agents.state.steps import (
    Change,
    CommandApplied,
    EventHandled,
    EventHeld,
    InputRecord,
    PairSeeded,
    ProfileRestored,
    StepRecord,
)
from agents.state.transfers import Transfers
from onlinemt import Lesson, Model, Profile, Settings, Suggestion
from onlinemt.checks import Checker, CheckFailure
from onlinemt.memory.history import History, HistoryEntry, Selection
from onlinemt.profile import storage
from onlinemt.profile.forgetting import Redaction, kept_entries
from onlinemt.profile.settings import Mode
from onlinemt.profile.storage import StoredHistory, StoredUpdates
from onlinemt.scoring.control import is_control
from onlinemt.terms.termbase import Termbase
from streams.codec import ENGINE, RefusedError
from streams.commands import Delete, EditTerm, Forget, Position, Seed
from streams.events import (
    MAX_OPEN_SUGGESTIONS,
    MAX_RECENT_SEGMENTS,
    NEXT,
    Event,
    Outcome,
    PostEdit,
    Rejection,
    Request,
    SessionStart,
    SuggestionReply,
)

log = logging.getLogger(__name__)


TRANSLATOR_BYTES = 3_000  # Roughly what a translator's state takes, with their last reply...
SEGMENT_BYTES = 700  # ...and each of their segments of Europarl's length.
CLOSED_SEGMENTS = 16  # Kept for each translator, to number their further post-edits.


class ShownSegment(Struct):
    """A segment that a translator recently requested, and the text that they were shown."""

    source: str
    shown: str  # Empty once an erasure has withdrawn it.
    match: int
    kind: str
    document: str
    translate_ms: float = 0.0
    post_edits: int = 0
    has_details: bool = True  # Whether the learner needs more of the suggestion than its text.
    shown_at: float | None = None
    history_size: int = 0  # The length of the profile's history at that time.
    context: str = ""
    warnings: int | None = None  # How many it was shown with.
    control_share: float = 0.0  # Until its first post-edit, its chance of being in the control.
    is_closed: bool = False  # Its post-edit had its source, as any later one will.

    def stamp(self, lesson: Lesson, edit: PostEdit) -> Lesson:
        """Add to a post-edit's lesson what the weekly report needs to know of it."""
        share = self.control_share if edit.is_from_suggestion else 0.0
        entry = replace(
            lesson.entry,
            time=edit.edited_at or lesson.entry.time,
            warnings=self.warnings,
            seconds=edit.seconds,
            control_share=share,
            is_control=is_control(edit.profile, self.source, share),
        )
        return replace(lesson, entry=entry)


class TranslatorState(Struct):
    """A translator's next numbers, their session, and the segments that they are working on."""

    seq: int = 0
    segment: int = 0
    kind: str = "faithful"
    document: str = ""
    refusal: str = ""  # Why the session was refused, if it was.
    last_reply: SuggestionReply | Outcome | Rejection | None = None
    early: dict[int, Event] = {}
    recent: dict[int, ShownSegment] = {}
    open: dict[int, Suggestion | None] = {}  # With their details, until their post-edits come.

    @property
    def position(self) -> Position:
        return Position(self.seq, self.segment)

    @property
    def nbytes(self) -> int:
        details = sum(len(each.details) for each in self.open.values() if each)
        return TRANSLATOR_BYTES + SEGMENT_BYTES * (len(self.recent) + len(self.open)) + details

    def withdraw_suggestions(self, history_size: int) -> None:
        """Drop all that the translator was shown, which a forgotten post-edit may have worded.

        A post-edit that is still to come is then scored against a new suggestion.
        """
        self.open.clear()
        for segment in self.recent.values():
            segment.shown, segment.has_details, segment.control_share = "", True, 0.0
            segment.history_size = history_size
        if isinstance(self.last_reply, SuggestionReply | Outcome):
            self.last_reply = self.last_reply.withdrawn()


def pseudonym(name: str) -> str:
    return sha256(name.encode()).hexdigest()


class Forgetting:
    """A copy of a profile that drops some entries, on any thread, while the original works on."""

    def __init__(self, profile: Profile, selection: Selection) -> None:
        self._copy = Profile.from_bytes(profile.model, profile.to_bytes())
        self._selection, self._lock = selection, Lock()
        self._gone: list[HistoryEntry] = []
        self.lessons: list[Lesson] = []  # Those that the original has learned since.
        self.segments_left, self.is_done = 0, False

    def run(self) -> None:
        with self._lock:
            if not self.is_done:
                self._gone = list(filter(self._selection.takes, self._copy.indexed_history.entries))
                if self._gone:
                    self._copy.forget(self._selection)
                self.segments_left, self.is_done = self._copy.segments, True

    def finish(self) -> Profile | None:
        """Return the copy, which has caught up with the original, unless it dropped nothing."""
        self.run()
        if self._gone and self.lessons:  # Their suggestions came from the original.
            redacted = Redaction(self._gone, [lesson.entry for lesson in self.lessons])
            self._copy.apply_all(replace(each, entry=redacted(each.entry)) for each in self.lessons)
        return self._copy if self._gone else None


class HistoryOnly:
    """Stands in for a profile that cannot run here, being damaged or of another model.

    It has only the history, which is enough to export, migrate and delete the profile.
    """

    def __init__(
        self, stored: StoredHistory, cause: str, reason: str, is_readable: bool = True
    ) -> None:
        self.fingerprint, self.mode, self.settings = stored.model, stored.mode, stored.settings
        self.cause, self.reason, self.is_readable = cause, reason, is_readable
        self._history = History(stored.entries)

    @property
    def indexed_history(self) -> History:
        if not self.is_readable:
            raise self.refusal()
        return self._history

    @property
    def segments(self) -> int:
        return len(self._history)

    @property
    def nbytes(self) -> int:
        return self._history.nbytes

    def refusal(self) -> RefusedError:
        return RefusedError(self.cause, self.reason)

    def apply_all(self, lessons: list[Lesson]) -> None:
        for lesson in lessons:
            self._history.add(lesson.entry)

    def to_bytes(self) -> bytes:
        """Store the history for a backup. It names no model, so it is learned again on any."""
        stored = StoredHistory("", self.mode, self.settings, self.indexed_history.entries)
        return storage.encode(stored, StoredUpdates("", [], None))

    def forget(self, selection: Selection) -> None:
        entries = list(self.indexed_history.entries)
        kept = kept_entries(entries, selection, Termbase.of(entries), has_drafts=False)
        self._history = History(kept.values())


REMEMBERED_IDS = 256  # As many as a gateway lets calls wait.
STATE_BYTES = 20_000  # Roughly what a state takes besides its profile.


class Snapshot(Struct):
    """A whole `ProfileState`, as the changelog and the swap file store it."""

    profile: memoryview | None  # None if it is deleted, and so tied to no model.
    translators: dict[str, TranslatorState]
    ids: list[str]
    expires_after: float | None
    departed: dict[str, Position] = {}


class ReplayBacklog(Struct):
    """The steps since the last snapshot, which a recovery would have to replay."""

    steps: int = 0
    changes: int = 0  # A step that seeds has one for each pair.
    needs_snapshot: bool = False  # The older records hold erased or replaced data.
    is_answered: bool = False  # No stored step's record will be read again, to repeat its replies.

    def clear(self) -> None:
        self.steps, self.changes, self.needs_snapshot = 0, 0, False


class ProfileState:
    """A profile, with all else that its worker must remember between events.

    Each input record makes one step: `begin_step`, then `apply` for each change, then `end_step`.
    Steps are stored, and recovery applies the same changes again, so it reaches the same state.

    >>> from onlinemt.systems import SystemSpec
    >>> state = ProfileState(SystemSpec("onlinemt.examples:WordForWord", "en", "es").load())
    >>> state.begin_step(InputRecord(0, 7, 0.0, b"monday/legal", b""))
    >>> start = SessionStart(run="monday", time=0.0, profile="legal", translator="ana", seq=0)
    >>> state.apply(EventHandled(start))
    >>> state.end_step()
    >>> state.exists, state.offset, state.translator("ana").seq
    (True, 7, 1)
    """

    record: InputRecord  # The record of the current step.

    def __init__(self, model: Model) -> None:
        self.model = model
        self.stored: Profile | HistoryOnly = Profile(model)
        self.rebuilt: Profile | None = None  # As far as a migration has come. It is not stored.
        self.transfers = Transfers()  # Nor are these.
        self.forgetting: Forgetting | None = None  # No snapshot is taken until it is finished.
        self.segments_left: int | None = None  # By the last forgetting, until that is answered.
        self.translators: dict[str, TranslatorState] = {}
        # The next numbers of the forgotten, by `pseudonym`. Their counts go on, or a repeat of an
        # old event would bring its text back.
        self.departed: dict[str, Position] = {}
        self.ids: deque[str] = deque(maxlen=REMEMBERED_IDS)  # Of recent unnumbered events.
        self.exists = False  # Until it is first used, and after it is deleted.
        self.expires_after: float | None = None
        self.languages: tuple[str, str] | None = None  # Of its text, once they are known.
        self.offset = -1  # Of the last step. It never goes back: see `offset_of`.
        self.base_offset = 0
        self.time: float | None = None  # Of the latest event, if known.
        self.step = StepRecord(self.offset)
        self.expires: float | None = None  # When it is dropped, unless another event comes first.
        self.backlog = ReplayBacklog()

    @property
    def profile(self) -> Profile:
        """The profile to translate and learn with. If it cannot run here, this raises why."""
        if isinstance(self.stored, HistoryOnly):
            raise self.stored.refusal()
        return self.stored

    @property
    def history(self) -> Sequence[HistoryEntry]:
        """Every entry, the replaced ones too. Each is decoded when it is read."""
        return self.stored.indexed_history.entries

    @property
    def fingerprint(self) -> str:
        """The fingerprint of the model that the profile was learned on."""
        stored = self.stored
        return stored.fingerprint if isinstance(stored, HistoryOnly) else self.model.fingerprint

    @property
    def refusal(self) -> RefusedError | None:
        """The reason why the profile cannot translate or learn here, if there is one."""
        return self.stored.refusal() if isinstance(self.stored, HistoryOnly) else None

    @property
    def is_readable(self) -> bool:
        return isinstance(self.stored, Profile) or self.stored.is_readable

    @property
    def is_midway(self) -> bool:
        """Whether a migration, an erasure or a transfer is under way in memory."""
        return bool(self.rebuilt or self.forgetting or self.transfers)

    @property
    def needs_migration(self) -> bool:
        return isinstance(self.stored, HistoryOnly) or self.stored.is_outdated

    @property
    def nbytes(self) -> int:
        unstored = (self.rebuilt.nbytes if self.rebuilt else 0) + self.transfers.nbytes
        people = sum(translator.nbytes for translator in self.translators.values())
        return STATE_BYTES + self.stored.nbytes + people + unstored

    def translator(self, name: str) -> TranslatorState:
        if known := self.translators.get(name):
            return known
        position = self.departed.get(pseudonym(name), Position())
        return TranslatorState(position.seq, position.segment)

    def suggest(self, request: Request) -> Suggestion:
        """Translate a request. In the control, show the baseline and nothing that was learned.

        The profile translates all the same, since its learner needs its own attempt to learn from.
        """
        source = request.source
        suggestion = self.profile.translate(source, request.context, request.mt, request.translator)
        if not is_control(request.profile, source, self._control_share(request)):
            return suggestion
        baseline = self.profile.baseline(suggestion)
        warnings = self.warnings_without_terms(source, baseline)
        return replace(suggestion, text=baseline, match=0, memory=None, warnings=warnings)

    def warnings_without_terms(self, source: str, target: str) -> tuple[CheckFailure, ...]:
        """Check a translation in the control, where a term's warning would give the term away."""
        checker = Checker(source, self.model.source_language, self.model.target_language)
        return tuple(checker(target))

    def offset_of(self, record: InputRecord) -> int:
        """Return the record's offset, counted on from those of any earlier events topic.

        An old offset with a new time shows that the topic was deleted and made again.
        """
        is_new = self.time is not None and record.time > self.time
        offset = self.base_offset + record.offset
        return max(offset, self.offset + 1) if is_new else offset

    def changelog_key(self, profile: bytes, snapshot: bool) -> ChangelogKey:
        return ChangelogKey(
            profile=nameless(profile) if snapshot and not self.exists else profile,
            offset=self.offset,
            snapshot=snapshot,
            model=self.fingerprint,
            exists=self.exists,
            expires=self.expires,
            languages=self.languages,
            time=self.time,
            base_offset=self.base_offset,
        )

    def read_key(self, key: ChangelogKey) -> None:
        """Restore the fields that are stored in the key of a step or a snapshot."""
        self.languages, self.time, self.base_offset = key.languages, key.time, key.base_offset
        self.expires = key.expires

    def begin_step(self, record: InputRecord) -> None:
        self.record, self.step = record, StepRecord(self.offset)

    def end_step(self) -> None:
        record = self.record
        self.offset = self.offset_of(record)
        if self.offset != self.base_offset + record.offset:
            log.warning("The events topic starts afresh. Profile %r goes on from it.", record.key)
            self.base_offset = self.offset - record.offset
        self.time = max(record.time, self.time or record.time)
        self.expires = self.expires_after and record.time + self.expires_after
        self.backlog.steps += 1
        # Only learning sets the languages, so that a migration to a wrong model can be undone.
        if self.step.has_lessons():
            self.languages = self.model.source_language, self.model.target_language

    def apply(self, change: Change) -> None:
        self.step.changes.append(change)
        self.backlog.changes += 1
        match change:
            case EventHeld(event):
                self._get_or_add(event.translator).early[event.seq] = event
            case EventHandled():
                self._apply_event(self._get_or_add(change.event.translator), change)
            case PairSeeded(lesson):
                self._learn([lesson])
            case CommandApplied(command):
                self._apply_command(command)
            case ProfileRestored():
                self._restore(change)

    def apply_seeded(self, changes: list[PairSeeded]) -> None:
        """Apply seeded pairs in bulk, with the same result as `apply` on each."""
        self.step.changes += changes
        self.backlog.changes += len(changes)
        self._learn([change.lesson for change in changes])

    def keep_open(self, request: Request, suggestion: Suggestion | None) -> None:
        """Keep a suggestion for its post-edit. Past the limit, the oldest counts as abandoned."""
        waiting = self._get_or_add(request.translator).open
        waiting.pop(request.segment, None)
        # Learning needs no memory match, and its author may be forgotten meanwhile.
        waiting[request.segment] = suggestion and replace(suggestion, memory=None)
        keep_newest(waiting, MAX_OPEN_SUGGESTIONS)

    def finish_forgetting(self) -> None:
        """Put the copy that forgets in the profile's place, waiting for it if need be."""
        if self.forgetting and (remainder := self.forgetting.finish()):
            self.stored, self.rebuilt = remainder, None
            self._withdraw_suggestions()
        if self.forgetting:
            self.segments_left, self.forgetting = self.forgetting.segments_left, None

    def finish_migration(self, rebuilt: Profile) -> None:
        self.stored, self.rebuilt, self.backlog.needs_snapshot = rebuilt, None, True
        for translator in self.translators.values():
            translator.open.clear()  # Their details are the old learner's.
            for segment in translator.recent.values():
                segment.has_details = True

    def to_bytes(self) -> bytes:
        profile = memoryview(self.profile.to_bytes()) if self.exists else None
        rest = self.translators, list(self.ids), self.expires_after, self.departed
        return msgspec.msgpack.encode(Snapshot(profile, *rest))

    def _control_share(self, request: Request) -> float:
        """Return a request's share, or 0 if its translator may have seen the other arm's text."""
        earlier = self.translator(request.translator).recent.get(request.segment)
        is_same = earlier is None or earlier.control_share == request.control_share
        return request.control_share if is_same else 0.0

    def _get_or_add(self, name: str) -> TranslatorState:
        if name not in self.translators:
            self.translators[name] = self.translator(name)
            self.departed.pop(pseudonym(name), None)
        return self.translators[name]

    def _create(self, mode: Mode, settings: Settings | None = None) -> None:
        if self.exists:
            return
        self.exists = True
        if isinstance(self.stored, HistoryOnly):
            self.stored.mode, self.stored.settings = mode, settings or Settings()
        else:
            self.stored = Profile(self.model, mode, settings)

    def _apply_event(self, translator: TranslatorState, change: EventHandled) -> None:
        event, reply = change.event, change.reply
        translator.seq = event.seq + 1
        translator.early.pop(event.seq, None)
        translator.last_reply = reply or translator.last_reply
        if event.id and not (isinstance(reply, Rejection) and reply.cause == ENGINE):
            self.ids.append(event.id)
        match event, reply:
            case SessionStart(), Rejection(reason=reason):
                translator.refusal = reason
            case SessionStart() as session, _:
                self._create(session.mode, session.settings)
                self.expires_after = session.expires_after
                translator.kind, translator.document = session.kind, session.document
                translator.refusal = ""
            case Request(source=source, context=context) as request, SuggestionReply() as shown:
                about = translator.kind, translator.document, change.translate_ms
                segment = ShownSegment(source, shown.text, shown.match, *about)
                segment.has_details, segment.context = change.has_details, context
                segment.shown_at, segment.history_size = shown.time, change.history_size
                segment.warnings = len(shown.warnings)
                segment.control_share = self._control_share(request)
                self._add_recent(translator, shown.segment, segment)
            case PostEdit(context=context) as edit, Outcome() as done:
                segment = ShownSegment(
                    done.source, done.suggestion, done.match, done.kind, done.document
                )
                segment.post_edits, segment.has_details = done.revision + 1, change.has_details
                segment.context = translator.recent.get(done.segment, segment).context or context
                segment.is_closed = edit.source is not None
                self._add_recent(translator, done.segment, segment)
                translator.open.pop(done.segment, None)
        if change.lesson is not None:
            self.exists = True
            self._learn([change.lesson])

    def _learn(self, lessons: list[Lesson]) -> None:
        self.stored.apply_all(lessons)
        if self.forgetting:
            self.forgetting.lessons += lessons

    def _add_recent(self, translator: TranslatorState, number: int, segment: ShownSegment) -> None:
        self.exists = True
        if earlier := translator.recent.pop(number, None):
            segment.post_edits = max(segment.post_edits, earlier.post_edits)
        translator.recent[number] = segment
        translator.segment = min(max(translator.segment, number + 1), NEXT - 1)
        keep_newest(translator.recent, MAX_RECENT_SEGMENTS)
        if segment.is_closed:
            for old in [n for n, s in translator.recent.items() if s.is_closed][:-CLOSED_SEGMENTS]:
                del translator.recent[old]

    def _apply_command(self, command: Seed | EditTerm | Forget | Delete) -> None:
        self.ids.append(command.id)
        if isinstance(command, Seed | EditTerm):
            self._create(command.mode if isinstance(command, Seed) else Mode.FULL)
            return
        self.rebuilt, self.backlog.needs_snapshot = None, True
        if isinstance(command, Forget):
            self._forget(command)
        else:
            self._clear()

    def _forget(self, command: Forget) -> None:
        self.finish_forgetting()
        if command.is_whole:
            self._depart(command.translator)
        # A user's system may keep its lessons in a service, which a copy would share.
        if isinstance(self.stored, HistoryOnly) or self.model.is_verbatim:
            self.stored.forget(command.selection)
            self._withdraw_suggestions()
        else:
            self.forgetting = Forgetting(self.stored, command.selection)

    def _withdraw_suggestions(self) -> None:
        for translator in self.translators.values():
            translator.withdraw_suggestions(len(self.history))

    def _depart(self, name: str) -> None:
        if translator := self.translators.pop(name, None):
            self.departed[pseudonym(name)] = translator.position

    def _restore(self, change: ProfileRestored) -> None:
        before, stored = self.stored, storage.read_history(change.profile)
        self._clear()
        if isinstance(before, HistoryOnly) and stored.model != self.model.fingerprint:
            self.stored = HistoryOnly(stored, before.cause, before.reason)
        else:
            self.stored = Profile.from_bytes(self.model, change.profile)
        self.ids.append(change.transfer)
        self.exists, self.rebuilt, self.backlog.needs_snapshot = True, None, True
        self.languages = self.model.source_language, self.model.target_language

    def _clear(self) -> None:
        self.stored, self.exists, self.languages = Profile(self.model), False, None
        self.forgetting = None
        for name in list(self.translators):
            self._depart(name)


def keep_newest(items: dict, count: int) -> None:
    """Delete all but the last `count` items of a dictionary."""
    for key in list(islice(items, max(0, len(items) - count))):
        del items[key]
