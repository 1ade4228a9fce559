"""Commands about a whole profile, and their answer. They travel among the profile's events."""

from time import time as now
from typing import Annotated, Any
from uuid import uuid4

from msgspec import Meta, Struct, field

from onlinemt.checks import CheckFailure
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.memory.history import HistoryEntry, PairKind, Role, Selection, TermAction
from onlinemt.memory.translation_memory import MemoryMatch
from onlinemt.profile.origins import Explanation
from onlinemt.profile.settings import Mode
from onlinemt.scoring.weeks import Effort
from onlinemt.terms.term import Term, TermOrigin
from onlinemt.text.languages import LanguagePair
from streams.events import Context, Date, Message, Name, Number, Share

Text = Annotated[str, Meta(max_length=MAX_SEGMENT_CHARACTERS)]
CHUNK_BYTES = 360_000  # Of a backup, in one command or answer. As Base64 they fit in an event.


class BaseCommand(Message, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The fields of every command. An unknown one is refused, as it may be meant to narrow it."""

    time: float = field(default_factory=now)
    id: Name = field(default_factory=lambda: uuid4().hex)  # Its answer repeats it.
    profile: Name

    def answer(self, **fields: Any) -> "Answer":
        return Answer(run=self.run, time=self.time, id=self.id, profile=self.profile, **fields)


class Seed(BaseCommand, frozen=True, kw_only=True, tag="seed"):
    """Teach pairs of source and target, as from a memory or a glossary."""

    pairs: tuple[tuple[str, str], ...]
    translator: Name = ""
    mode: Mode = Mode.FULL  # Of the profile, if it is new.
    history: tuple[HistoryEntry, ...] = ()  # Another profile's entries, to learn after `pairs`.
    kind: PairKind | None = None
    contexts: tuple[Context, ...] = ()  # One for each of `pairs`, or none.
    # One for each pair, or none. A numbered pair replaces any with its translator, number, source
    # and context, and changes nothing if it is the same.
    segments: tuple[Number | None, ...] = ()

    def __post_init__(self) -> None:
        if {len(self.contexts), len(self.segments)} - {0, len(self.pairs)}:
            raise ValueError("`contexts` and `segments` must be empty, or as long as `pairs`")


class EditTerm(BaseCommand, frozen=True, kw_only=True, tag="edit-term"):
    """Add a term, forbid a wording, or remove either. A new profile gets mode `full`."""

    action: TermAction
    source: str = ""  # A wording may be forbidden for any source.
    target: str = ""  # A removal without one takes all of the source's wordings.
    translator: Name = ""
    is_review: bool = False  # Refuse unless it is an inferred term that is in force.
    spares_others: bool = False  # Refuse to remove or forbid a wording that someone else taught.


class SetRole(BaseCommand, frozen=True, kw_only=True, tag="set-role"):
    """Give a translator a role, unless they have it. A new profile gets mode `full`."""

    translator: Name
    role: Role


class ReviewEntry(BaseCommand, frozen=True, kw_only=True, tag="review-entry"):
    """Accept or reject a post-edit, as the reviewer `translator`."""

    entry: Name  # Its `id`.
    accepted: bool
    translator: Name


class Selecting(BaseCommand, frozen=True, kw_only=True):
    """A command about the entries of the history that meet every condition that it gives."""

    translator: Name | None = None
    since: Date | None = None  # From this time on...
    until: Date | None = None  # ...and before this one.
    entry: Name | None = None  # The `id` of one entry.

    @property
    def selection(self) -> Selection:
        return Selection(self.translator, self.since, self.until, self.entry)


class Forget(Selecting, frozen=True, kw_only=True, tag="forget"):
    """Drop what one translator taught: all of it, that of a period, or one entry."""

    translator: Name  # Required, so that no command drops everyone's work by omission.

    @property
    def is_whole(self) -> bool:
        """Whether it drops the person altogether, with their name and what they only asked."""
        return self.selection == Selection(self.translator)


class Delete(BaseCommand, frozen=True, kw_only=True, tag="delete"):
    """Drop all that the profile holds. Only next numbers stay, under digests of the names."""


class Migrate(BaseCommand, frozen=True, kw_only=True, tag="migrate"):
    """Rebuild a slice of the profile from its history. Send more until an answer has no `next`."""

    model: Name  # The fingerprint of the model that the worker must run.


class Restore(BaseCommand, frozen=True, kw_only=True, tag="restore"):
    """Put a staged backup in the profile's place. Send more until an answer has no `next`."""

    transfer: Name


class StageBackup(BaseCommand, frozen=True, kw_only=True, tag="stage-backup"):
    """Hand the worker a chunk of a stored profile, to hold in memory for a `Restore`."""

    transfer: Name  # Any new name, which the other chunks repeat.
    start: Number  # In bytes.
    data: bytes
    overwrite: bool = False  # Whether it may replace a profile that exists.


class ReadBackup(BaseCommand, frozen=True, kw_only=True, tag="read-backup"):
    """Ask for a chunk of the stored profile, as it was when the transfer's first was asked for."""

    transfer: Name  # Any new name, which the other chunks repeat.
    start: Number = 0  # In bytes.


class Inspect(BaseCommand, frozen=True, kw_only=True, tag="inspect"):
    """Ask for the profile's size, and what each translator taught."""


class Export(BaseCommand, frozen=True, kw_only=True, tag="export"):
    """Ask for a page of the profile's pairs, oldest first."""

    start: Number = 0
    history: bool = False  # Ask for whole entries instead, with terms and replaced post-edits.


class ListEntries(Selecting, frozen=True, kw_only=True, tag="list-entries"):
    """Ask for a page of the selected entries, which are those that a `Forget` would drop."""

    segment: Number | None = None  # Only the entries with this number.
    start: Number = 0


class ListDoubts(BaseCommand, frozen=True, kw_only=True, tag="list-doubts"):
    """Ask for a page of the doubted post-edits, with the reasons."""

    start: Number = 0


class ListEfforts(BaseCommand, frozen=True, kw_only=True, tag="list-efforts"):
    """Ask for a page of what each post-edit took, oldest first."""

    start: Number = 0


class ListTerms(BaseCommand, frozen=True, kw_only=True, tag="list-terms"):
    """Ask for a page of the terms in force that have `search` in their source or target."""

    search: str = ""
    origin: TermOrigin | None = None  # Only the terms with this one.
    start: Number = 0


class CheckTranslation(BaseCommand, frozen=True, kw_only=True, tag="check-translation"):
    """Ask which checks a translation fails, with the profile's terms."""

    source: Text
    target: Text
    context: Context = ""
    control_share: Share = 0.0  # A source that it puts in the control is checked without terms.


class Pretranslate(BaseCommand, frozen=True, kw_only=True, tag="pretranslate"):
    """Ask for translations that await no post-edit. Only the first few sources are answered."""

    sources: tuple[tuple[Text, Context], ...]
    translator: Name = ""  # Who they are for.


class Explain(BaseCommand, frozen=True, kw_only=True, tag="explain"):
    """Ask for a page of a suggestion's changes from its baseline, with the entries behind each."""

    source: Text
    suggestion: str | None = None  # What was shown, or else a new one is made.
    context: Context = ""
    translator: Name = ""  # Who it is for.
    start: Number = 0


class ListProfiles(BaseCommand, frozen=True, kw_only=True, tag="list-profiles"):
    """Ask one partition for a page of the run's profiles."""

    profile: Name = ""
    start: Number = 0
    other_model: bool = False  # Only those that were learned on another model than the worker's.
    pair: LanguagePair | None = None  # Only those that get the worker's model for this pair.


class Position(Struct, frozen=True):
    """The numbers that a translator's next event and next segment take."""

    seq: int = 0
    segment: int = 0


class Pretranslation(Struct, frozen=True):
    """The translation of one source of a `Pretranslate`."""

    text: str
    match: int
    warnings: tuple[CheckFailure, ...]
    memory: MemoryMatch | None
    error: str = ""  # Why the text is empty, if the engine gave no translation.


class Answer(Message, frozen=True, kw_only=True, tag="answer"):
    """The reply to any command. Each kind of command fills only the fields that concern it."""

    id: str
    profile: str
    error: str = ""
    exists: bool = False
    mode: Mode = Mode.FULL
    segments: int = 0
    profile_bytes: int = 0
    languages: tuple[str, str] = ("", "")  # The profile's if known, or else the model's.
    model_pair: LanguagePair | None = None  # Of the model that the profile gets; `Inspect` only.
    model_pairs: tuple[LanguagePair, ...] = ()  # Of all models, default first; `Inspect` only.
    # By name or, for someone who was forgotten, by the name's SHA-256 in hexadecimal.
    translators: dict[str, Position] = field(default_factory=dict)
    taught: dict[str, int] = field(default_factory=dict)  # Pairs by translator; `Inspect` only.
    pairs: tuple[tuple[str, str, str], ...] = ()  # Source, target and translator.
    profiles: tuple[str, ...] = ()
    next: int | None = None  # Where the next page starts, if there is one.
    cause: str = ""  # Of `error`, in a rejection's words.
    warning: str = ""  # Why the profile cannot translate or learn, if it cannot.
    times: tuple[float | None, ...] = ()  # When each of `pairs` was taught, where that is known.
    entries: int = 0  # How many the history has, or how many of them a list has in all.
    terms: tuple[Term, ...] = ()
    failures: tuple[CheckFailure, ...] = ()  # `CheckTranslation` only.
    history: tuple[HistoryEntry, ...] = ()
    contexts: tuple[str, ...] = ()  # The context of each of `pairs`.
    translations: tuple[Pretranslation, ...] = ()
    efforts: tuple[Effort, ...] = ()
    reasons: tuple[str, ...] = ()  # Why each of `history` is doubted; `ListDoubts` only.
    reviewers: tuple[str, ...] = ()  # `Inspect` only.
    data: bytes = b""  # `ReadBackup` only.
    explanation: Explanation | None = None


Teaching = Seed | EditTerm | ReviewEntry
Mutation = Teaching | SetRole | Forget | Delete | Migrate | Restore
Listing = Export | ListEntries | ListDoubts | ListEfforts | ListTerms
ProfileQuery = (
    Inspect | Listing | CheckTranslation | Pretranslate | Explain | ReadBackup | StageBackup
)
Query = ProfileQuery | ListProfiles
Command = Mutation | Query
