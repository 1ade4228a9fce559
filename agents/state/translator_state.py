"""Where one of a profile's translators is, and what they were shown lately."""

from msgspec import Struct
from msgspec.structs import replace

from onlinemt import Suggestion
from streams.events import (
    Event,
    Outcome,
    Rejection,
    SuggestionReply,
)


class ShownSegment(Struct):
    """What a translator was shown."""

    source: str
    shown: str
    match: int
    kind: str
    document: str
    translate_ms: float = 0.0
    post_edits: int = 0
    has_details: bool = True  # Whether the learner needs more of the suggestion than its text.
    shown_at: float | None = None
    history_size: int = 0  # The profile's at that time.
    context: str = ""


class TranslatorState(Struct):
    seq: int = 0
    segment: int = 0
    kind: str = "faithful"
    document: str = ""
    refusal: str = ""  # Why the session was refused, if it was.
    last_reply: SuggestionReply | Outcome | Rejection | None = None
    early: dict[int, Event] = {}
    recent: dict[int, ShownSegment] = {}
    open: dict[int, Suggestion | None] = {}  # With their details, until their post-edits come.

    def erase_text(self) -> None:
        """Only the segments whose post-edits are still to come stay."""
        self.recent = {n: segment for n, segment in self.recent.items() if n in self.open}
        self.last_reply = self.last_reply if isinstance(self.last_reply, SuggestionReply) else None

    def erase_match(self) -> None:
        """The last reply's memory match, or its origins, may name one who is forgotten."""
        if isinstance(self.last_reply, SuggestionReply):
            self.last_reply = replace(self.last_reply, memory=None)
        elif isinstance(self.last_reply, Outcome):
            self.last_reply = replace(self.last_reply, origins=())
