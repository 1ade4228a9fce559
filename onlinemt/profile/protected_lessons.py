"""Gives a learner each entry of the history in the protected form in which it sees sources."""

import regex
from msgspec.structs import replace

from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Effect, Learner, Translation, Update
from onlinemt.protection.source import OWN_WORD, ProtectedSource

MASK = regex.compile(rf"\{{\S*\}}|</?em>|<br/>|%[sd]|\w{OWN_WORD}\b")


def protected_texts(source: ProtectedSource, entry: HistoryEntry) -> tuple[str, str] | None:
    """The source and the post-edit for a learner to study, unless they are the entry's own.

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
    """A pair that holds a mask would mean nothing to a reader, and is left out."""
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
    """A suggestion as its learner wrote it, before it was restored."""
    text = source.teaching(shown.text[:MAX_SEGMENT_CHARACTERS])[1]
    return shown._replace(text=text[:MAX_SEGMENT_CHARACTERS])
