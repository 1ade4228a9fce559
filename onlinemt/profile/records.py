"""What a profile gives out and takes back. Both can be stored with msgspec."""

import msgspec

from onlinemt.checks import CheckFailure
from onlinemt.memory.history import HistoryEntry
from onlinemt.memory.translation_memory import MemoryMatch
from onlinemt.profile.learner import Update


class Suggestion(msgspec.Struct, frozen=True):
    """A translation to show. Give it back to its profile with the post-edit."""

    source: str
    text: str
    match: int = 0  # How closely an earlier source matches, in percent; 0 if none reaches 50.
    details: bytes = b""  # What the learner needs in order to learn from the post-edit...
    update_format: str = ""  # ...and which learners can read that.
    warnings: tuple[CheckFailure, ...] = ()  # What it gets wrong, by the checks.
    memory: MemoryMatch | None = None  # The pair that `match` rates, if there is one.
    context: str = ""  # The one that it was asked for in, and that its post-edit is remembered in.
    baseline: str | None = None  # The engine's one translation, if `text` was made from it.

    @property
    def has_details(self) -> bool:
        """Whether learning from it takes more than its source and text."""
        return bool(self.details) or self.baseline is not None

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Suggestion(source={self.source!r}, text={self.text!r}, match={self.match})"


class Lesson(msgspec.Struct, frozen=True, array_like=True):
    """What one post-edit adds to a profile: an entry of its history, and its learner's update."""

    entry: HistoryEntry
    update: Update
    update_format: str

    @property
    def source(self) -> str:
        return self.entry.source

    @property
    def post_edit(self) -> str:
        return self.entry.post_edit

    @property
    def translator(self) -> str:
        return self.entry.translator

    @property
    def segment(self) -> int | None:
        return self.entry.segment

    @property
    def loss(self) -> float:
        return self.update.loss

    @property
    def step(self) -> float:
        return self.update.step
