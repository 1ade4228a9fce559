"""Suggestions and lessons, and the protected form in which a learner sees a lesson."""

import msgspec
import regex
from msgspec.structs import replace

from onlinemt.checks import CheckFailure
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.memory.history import HistoryEntry
from onlinemt.memory.translation_memory import MemoryMatch
from onlinemt.profile.learner import Effect, Learner, Translation, Update
from onlinemt.protection.source import OWN_WORD, ProtectedSource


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


MASK = regex.compile(rf"\{{\S*\}}|</?em>|<br/>|%[sd]|\w{OWN_WORD}\b")


def protected_texts(source: ProtectedSource, entry: HistoryEntry) -> tuple[str, str] | None:
    """Return the protected source and post-edit, unless they are the same as the entry's.

    An update keeps them, for it may hold positions in them, and a later release may protect a
    source in another way.
    """
    texts = source.teaching(entry.post_edit)
    fits = max(map(len, texts)) <= MAX_SEGMENT_CHARACTERS
    return texts if fits and texts != (entry.source, entry.post_edit) else None


def describe_protected(
    learner: Learner,
    source: ProtectedSource,
    entry: HistoryEntry,
    shown: Translation,
    update: Update,
) -> Effect:
    """Describe an update without the pairs that hold a mask, which would puzzle a reader."""
    effect = learner.describe(
        with_texts(entry, update.texts), _as_written(source, shown), update.data
    )
    real = f"{entry.source} {entry.post_edit}".lower()

    def is_real(first: str, second: str) -> bool:
        return all(mask in real for mask in MASK.findall(f"{first} {second}".lower()))

    return effect._replace(
        learned=[pair for pair in effect.learned if is_real(*pair)],
        reweighted=[change for change in effect.reweighted if is_real(*change[:2])],
    )


def with_texts(entry: HistoryEntry, texts: tuple[str, str] | None) -> HistoryEntry:
    return replace(entry, source=texts[0], post_edit=texts[1]) if texts else entry


def _as_written(source: ProtectedSource, shown: Translation) -> Translation:
    """Return a suggestion as its learner wrote it, before it was restored."""
    text = source.teaching(shown.text[:MAX_SEGMENT_CHARACTERS])[1]
    return shown._replace(text=text[:MAX_SEGMENT_CHARACTERS])
