"""What the API takes and gives. The OpenAPI description is made from these types."""

from typing import Annotated

from msgspec import Meta, Struct

from agents.tokens import Name, Person
from onlinemt.checks import CheckFailure
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from onlinemt.memory.history import PairKind
from onlinemt.memory.translation_memory import MemoryMatch
from onlinemt.scoring.weeks import Week
from onlinemt.terms.term import TermOrigin
from streams.events import (
    MAX_CONTEXT_CHARACTERS,
    MAX_EVENT_BYTES,
    MAX_NAME_CHARACTERS,
    Date,
    Duration,
    Number,
)
from streams.topics import RUN

DEFAULT_TRANSLATOR = "default"
MAX_BODY_BYTES = MAX_EVENT_BYTES
MAX_SEED_PAIRS = 200  # The profile's translators wait while it learns them.
MAX_BATCH_SEGMENTS = 200

Text = Annotated[str, Meta(min_length=1, max_length=MAX_SEGMENT_CHARACTERS)]
OptionalText = Annotated[str, Meta(max_length=MAX_SEGMENT_CHARACTERS)]
Match = Annotated[int, Meta(ge=0, le=100, description="The best fuzzy match in the memory.")]
Start = Annotated[Number, Meta(description="The `next` of the page before.")]
Next = Annotated[int | None, Meta(description="The next page's `start`, if there is one.")]
SegmentId = Annotated[
    str, Meta(max_length=MAX_NAME_CHARACTERS, description="Tells apart equal sources.")
]
Context = Annotated[
    str,
    Meta(max_length=MAX_CONTEXT_CHARACTERS, description="Tells apart a source's meanings."),
]


class SegmentBody(Struct, kw_only=True, forbid_unknown_fields=True):
    """A source to translate. The profile is the translator's own unless it is named."""

    source: Text
    translator: Name = DEFAULT_TRANSLATOR
    profile: Name | None = None
    id: SegmentId = ""
    context: Context = ""
    control: Annotated[
        bool, Meta(description="False keeps it out of a control: its suggestion is not edited.")
    ] = True

    def __post_init__(self) -> None:
        check_text(self.source, "source")
        check_name(self.translator)
        check_name(self.profile)


class PostEditBody(SegmentBody, kw_only=True):
    """A segment and its final translation. A later post-edit of the segment replaces this one."""

    post_edit: Text
    seconds: Annotated[Duration, Meta(description="How long the translator took.")] | None = None
    time: Annotated[Date, Meta(description="When, in seconds since the epoch.")] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_text(self.post_edit, "post_edit")


class SourceBody(Struct, frozen=True, forbid_unknown_fields=True):
    """One segment of a batch."""

    source: Text
    context: Context = ""

    def __post_init__(self) -> None:
        check_text(self.source, "source")


class BatchBody(Struct, forbid_unknown_fields=True):
    """Sources to translate. Nothing is stored, so no profile is made or changed."""

    segments: Annotated[list[SourceBody], Meta(max_length=MAX_BATCH_SEGMENTS)]
    profile: Name = DEFAULT_TRANSLATOR
    translator: Annotated[Name, Meta(description="Who they are for.")] = DEFAULT_TRANSLATOR


class TranslationBody(Struct, forbid_unknown_fields=True):
    """A source and its translation."""

    source: Text
    target: Text
    context: Context = ""

    def __post_init__(self) -> None:
        check_text(self.source, "source")
        check_text(self.target, "target")


class PairBody(TranslationBody):
    """A pair to teach. It replaces any earlier pair of its translator's with the same `id`."""

    id: SegmentId | None = None


class CheckBody(TranslationBody):
    """A translation to check. Nothing is learned from it."""

    profile: Annotated[Name, Meta(description="Whose terms it must have.")] = DEFAULT_TRANSLATOR
    control: Annotated[bool, Meta(description="True hides the terms in a control.")] = False


class SeedBody(Struct, forbid_unknown_fields=True):
    """Pairs from a memory or a glossary. Forgetting their translator takes them out again."""

    pairs: Annotated[list[PairBody], Meta(min_length=1, max_length=MAX_SEED_PAIRS)]
    translator: Name = DEFAULT_TRANSLATOR
    kind: Annotated[PairKind | None, Meta(description="Without it, short pairs are terms.")] = None

    def __post_init__(self) -> None:
        check_name(self.translator)


class NewTermBody(Struct, kw_only=True, forbid_unknown_fields=True):
    """The wording that a source must get or, if `forbidden`, must not."""

    source: Annotated[OptionalText, Meta(description="A ban without one is for any source.")] = ""
    target: Text
    forbidden: bool = False
    translator: Name = DEFAULT_TRANSLATOR

    def __post_init__(self) -> None:
        check_name(self.translator)
        check_text(self.target, "target")
        if not (self.source.strip() or self.forbidden):
            raise InputError("A term needs a `source`")


class Nothing(Struct, forbid_unknown_fields=True):
    """The query of a call that has no parameters of its own."""


class TermRemoval(Struct, kw_only=True, forbid_unknown_fields=True):
    """The query that names a term to remove."""

    source: OptionalText = ""
    target: Annotated[OptionalText, Meta(description="Only this wording, if it is given.")] = ""
    translator: Name = DEFAULT_TRANSLATOR

    def __post_init__(self) -> None:
        check_name(self.translator)
        if not (self.source.strip() or self.target.strip()):
            raise InputError("Name the term by its `source`, its `target` or both")


class TermSearch(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The query that asks for a page of terms."""

    search: Annotated[OptionalText, Meta(description="In the source or target, in any case.")] = ""
    start: Start = 0
    origin: Annotated[TermOrigin | None, Meta(description="`correction` is inferred.")] = None


class TermBody(Struct):
    """A term that is in force, and who taught it."""

    source: str
    target: str
    forbidden: bool
    origin: TermOrigin
    translator: str
    time: Annotated[float | None, Meta(description="In seconds since the epoch, if known.")]


class TermsBody(Struct):
    """A page of terms, sorted by source."""

    terms: list[TermBody]
    next: Next


class SuggestionBody(Struct, omit_defaults=True):
    """A translation that reflects every post-edit answered before it was asked for."""

    suggestion: str
    match: Match
    warnings: Annotated[list[CheckFailure], Meta(description="The checks that it fails.")] = []
    memory: Annotated[MemoryMatch | None, Meta(description="The pair that `match` rates.")] = None
    error: Annotated[str, Meta(description="In a batch, why the suggestion is empty.")] = ""


class SuggestionsBody(Struct):
    """A suggestion for each segment of a batch, in the batch's order."""

    suggestions: list[SuggestionBody]


class WarningsBody(Struct):
    """The checks that a translation fails."""

    warnings: list[CheckFailure]


class OutcomeBody(Struct):
    """What was shown for the segment, its BLEUMIX against the post-edit, and what was learned."""

    suggestion: str
    baseline: str
    bleumix_suggestion: float
    bleumix_baseline: float
    learned: Annotated[list[tuple[str, str]], Meta(description="The first few new phrase pairs.")]
    terms: Annotated[list[tuple[str, str]], Meta(description="The terms that it put right.")]


class ProfileBody(Struct, omit_defaults=True):
    """All that has been learned under one name."""

    name: str
    mode: str
    segments: int
    bytes: int
    translators: Annotated[dict[str, int], Meta(description="How many segments each taught.")]
    warning: Annotated[str, Meta(description="Why it cannot translate or learn, if so.")] = ""
    reviewers: list[str] = []


class ReportQuery(Struct, forbid_unknown_fields=True):
    """The query that says where a report's profile is."""

    run: Annotated[Name, Meta(description="A simulation's run on the same cluster.")] = RUN


class ReportBody(Struct):
    """The editing of each week and of all weeks: the whole profile's, then each translator's."""

    weeks: list[Week]


class MigrationBody(Struct, forbid_unknown_fields=True):
    """The model to rebuild a profile on."""

    model: Annotated[Name, Meta(description="Its fingerprint. The server must run it.")]


class ProgressBody(Struct):
    """Whether the profile is stored on the model, or else how far its rebuilding has come."""

    done: bool
    rebuilt: int
    entries: Annotated[int, Meta(description="How many the history has. 0 once it is done.")]


class ProfilesBody(Struct):
    """The names of the profiles, sorted."""

    profiles: list[str]


class LanguagesBody(Struct):
    """The languages that a model translates from and to."""

    source: str
    target: str


class LanguagePairsBody(Struct):
    """The languages of each model. The first pair serves the calls that name no language."""

    pairs: list[LanguagesBody]


class PairQuery(Struct):
    """The query with which any call chooses its model."""

    source_language: Annotated[str, Meta(description="Chooses the model.")] = ""
    target_language: Annotated[str, Meta(description="Chooses the model.")] = ""


class CallerBody(Struct):
    """Whose token a call has. The administrator has no name, and may use every profile."""

    name: str
    role: Annotated[str, Meta(description="translator, reviewer or administrator.")]
    profiles: tuple[str, ...] | None


class TokenBody(Struct):
    """What a token is bound to, and when it was made."""

    person: Person
    time: float


class TokensBody(Struct):
    """The people who have tokens, sorted by name."""

    tokens: list[TokenBody]


class NewTokenBody(Struct):
    """A person's token. The server keeps only its hash."""

    token: str


class ErrorBody(Struct):
    """Why a call was refused."""

    error: str


def fitting_context(context: str) -> str:
    """Cut a file's context to what a call may hold, alike for teaching and for looking up."""
    return context[:MAX_CONTEXT_CHARACTERS]


def check_text(text: str, field: str) -> None:
    if text.isspace():
        raise InputError(f"`{field}` is blank")


def check_name(name: str | None) -> None:
    if name in ("", ".", ".."):
        raise InputError(f"No address can hold the name {name!r}: choose another")
