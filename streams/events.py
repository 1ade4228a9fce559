"""The events that translators send, the agents' replies, and the limits on both."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from onlinemt.checks import CheckFailure
from onlinemt.memory.translation_memory import MemoryMatch
from onlinemt.profile.origins import Origin
from onlinemt.profile.settings import Mode, Settings
from onlinemt.scoring import Score
from onlinemt.scoring.verdict import Method

MAX_EVENT_BYTES = 500_000
MAX_RECORD_BYTES = 900_000  # Of anything a worker writes. Kafka's default limit is 1 MiB.
MAX_NAME_CHARACTERS = 200
MAX_DOCUMENT_CHARACTERS = 1_000
MAX_CONTEXT_CHARACTERS = 1_000

# For each translator:
MAX_EARLY_EVENTS = 256  # Events held until those before them arrive.
MAX_RECENT_SEGMENTS = 1_000  # Segments that can still be post-edited, or post-edited again.
MAX_OPEN_SUGGESTIONS = 16  # Suggestions kept with their details, for post-edits to come.


VERSION = 1  # Of events, replies and commands. Stored records have their own.

NEXT = 2**53  # As `seq` or `segment`: let the agent give the translator's next number.
SOME_ENTRIES = "entries"

Name = Annotated[str, Meta(max_length=MAX_NAME_CHARACTERS)]
Context = Annotated[str, Meta(max_length=MAX_CONTEXT_CHARACTERS)]
Number = Annotated[int, Meta(ge=0, le=NEXT)]
Seconds = Annotated[float, Meta(gt=0)]
Duration = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
LAST_DATE = 1e11  # The year 5138. A larger time is in milliseconds.
Date = Annotated[float, Meta(ge=0, le=LAST_DATE)]  # In seconds since the epoch.


class Message(Struct, frozen=True, kw_only=True, tag_field="type"):
    """The fields of everything that travels on a topic."""

    version: int = VERSION
    run: Name  # Keeps runs on one cluster apart.
    time: float  # Seconds since the epoch.


class Addressed(Message, frozen=True, kw_only=True):
    """An event of one translator, or the reply to it."""

    profile: Name
    translator: Name
    seq: Number  # Counts the translator's events from 0. A reply repeats its event's number.
    id: Name = ""  # Tells apart events whose `seq` is NEXT. A reply repeats it.


class SessionStart(Addressed, frozen=True, kw_only=True, tag="session-start"):
    """A translator begins a document. The first session of a profile sets its mode."""

    mode: Mode = Mode.FULL
    kind: Name = "faithful"
    document: Annotated[str, Meta(max_length=MAX_DOCUMENT_CHARACTERS)] = ""
    expires_after: Seconds | None = None  # Idle time until the profile is dropped, if ever.
    settings: Settings | None = None  # How the profile learns. None accepts whatever it has.


class SessionEnd(Addressed, frozen=True, kw_only=True, tag="session-end"):
    """A translator has finished a document."""


class Request(Addressed, frozen=True, kw_only=True, tag="request"):
    """A translator asks for a segment's suggestion."""

    segment: Number  # Counts the translator's segments from 0.
    source: str
    context: Context = ""  # Tells apart the meanings of one source, as gettext's `msgctxt` does.
    control_share: Share = 0.0  # The chance that its source is shown as the baseline.
    with_baseline: bool = False  # Whether to send the baseline too, for a simulated translator.
    mt: str | None = None  # The engine's one translation, if the sender has it, as a log does.


class PostEdit(Addressed, frozen=True, kw_only=True, tag="post-edit"):
    """A translator's final translation of a segment."""

    segment: Number
    text: str
    clean: str | None = None  # What a faithful translator would have written, if not `text`.
    waited_ms: Annotated[float, Meta(ge=0)] | None = None  # For the suggestion, by the translator.
    source: str | None = None  # Lets a segment be learned that was never requested, or long ago.
    context: Context = ""  # That of such a `source`.
    edited_at: Date | None = None  # When it was made, if that was earlier, as in a log.
    seconds: Duration | None = None  # How long the translator worked on it.
    is_from_suggestion: bool = True  # If not, it counts in neither arm of a control.
    baseline: str | None = None  # To score in place of the model's translation, as a log's MT is.
    method: Method = Method.SHARED  # What the baseline's edits are to be counted against.
    baseline_post_edit: str | None = None  # The same translator's, if it is not `text`.


class SuggestionReply(Addressed, frozen=True, kw_only=True, tag="suggestion"):
    """The translation to show for a request."""

    segment: int
    text: str
    match: int  # The best fuzzy match in the profile's memory, from 0 to 100.
    warnings: tuple[CheckFailure, ...] = ()  # The checks that it fails.
    memory: MemoryMatch | None = None  # The pair that `match` rates, if there is one.
    latency_ms: dict[str, float] = {}  # By stage: queue, translate.
    baseline: str | None = None  # If the request asked for it...
    baseline_ms: float = 0.0  # ...and the time that this took, which no real translator waits.

    def withdrawn(self) -> "SuggestionReply":
        """Return the reply without any text that may have come from a forgotten post-edit."""
        return replace(self, text="", match=0, warnings=(), memory=None)


class Outcome(Addressed, frozen=True, kw_only=True, tag="outcome"):
    """A post-edit, scored and learned. It is also the post-edit's acknowledgement."""

    segment: int
    mode: Mode
    kind: str
    document: str
    revision: int  # 0 for a segment's first post-edit, the only one that totals count.
    source: str
    baseline: str
    suggestion: str
    reference: str  # The post-edit.
    baseline_score: Score
    suggestion_score: Score
    clean_difference: float  # The BLEUMIX difference against the clean reference.
    match: int
    loss: float
    step: float
    phrases_added: int
    learned: tuple[tuple[str, str], ...]  # The first few new phrase pairs.
    reweighted: tuple[tuple[str, str, float], ...]  # The largest changes of weight.
    profile_bytes: int
    latency_ms: dict[str, float]  # By stage: request (`waited_ms`), queue, translate, learn.
    terms: tuple[tuple[str, str], ...] = ()  # Those that the post-edit put right.
    origins: tuple[Origin, ...] = ()  # Why the suggestion differs from the baseline.
    shown_at: float | None = None  # The `time` of the suggestion, if it was requested.
    altered: bool = False  # Whether the post-edit differs from the clean reference.
    clean: str | None = None  # That reference, if so.
    method: Method = Method.SHARED  # What the edits of `baseline_score` were counted against.

    def withdrawn(self) -> "Outcome":
        """Return the outcome without any text that may have come from a forgotten post-edit."""
        is_harmless = self.suggestion in (self.baseline, self.reference)
        shown = self.suggestion if is_harmless else ""
        return replace(self, suggestion=shown, reweighted=(), origins=())


class Rejection(Message, frozen=True, kw_only=True, tag="rejection"):
    """The reply to an event that could not be used. docs/events.md lists the causes."""

    cause: str  # One of a few words, fit for a metric's label.
    reason: str
    profile: str = ""
    translator: str = ""
    seq: int | None = None
    id: str = ""  # The event's own, or else its partition and offset.
    retry_after: float = 0.0  # For how many seconds a busy engine should be left alone.


class Notice(Message, frozen=True, kw_only=True, tag="notice"):
    """Something that happened around the translators, for the time axis and the metrics."""

    # From a simulator: run-start, heartbeat, stage, fault, event-fault or run-end.
    # From a worker: duplicate, recovery or erasure.
    kind: str
    label: str = ""  # Of an erasure, SOME_ENTRIES if it takes only a part of a translator's work.
    seconds: float = 0.0  # How long a recovery took or, in a heartbeat, no reply has come.
    id: str = ""  # Of a duplicate, its partition and offset.
    profile: str = ""  # Of an erasure: whose text readers should drop...
    translator: str | None = None  # ...or only which translator's.
    lag: int | None = None  # Of a heartbeat: the events that wait for a worker.


Event = SessionStart | SessionEnd | Request | PostEdit
Reply = SuggestionReply | Outcome | Rejection | Notice
