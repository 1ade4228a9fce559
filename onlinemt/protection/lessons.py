"""Gives a learner each entry of the history in the protected form in which it sees sources."""

import regex
from msgspec.structs import replace

from onlinemt.history import HistoryEntry
from onlinemt.learner import Effect, Learner, Translation, Update
from onlinemt.limits import MAX_SEGMENT_CHARACTERS
from onlinemt.protection.source import OWN_WORD, ProtectedSource

MASK = regex.compile(rf"\{{\S*\}}|</?em>|<br/>|%[sd]|\w{OWN_WORD}\b")


def study_protected(
    learner: Learner, source: ProtectedSource, entry: HistoryEntry, shown: Translation | None
) -> Update:
    """The update keeps the texts that it was made on.

    It may hold positions in them, so it must not depend on how a later release protects a source.
    """
    texts = source.teaching(entry.post_edit)
    if texts == (entry.source, entry.post_edit) or max(map(len, texts)) > MAX_SEGMENT_CHARACTERS:
        return learner.study(entry, shown)
    return replace(learner.study(_with_texts(entry, texts), shown), texts=texts)


def describe_protected(
    learner: Learner,
    source: ProtectedSource,
    entry: HistoryEntry,
    shown: Translation,
    update: Update,
) -> Effect:
    """A pair that holds a mask would mean nothing to a reader, and is left out."""
    effect = learner.describe(as_studied(entry, update), _as_written(source, shown), update.data)
    real = f"{entry.source} {entry.post_edit}".lower()

    def is_real(first: str, second: str) -> bool:
        return all(mask in real for mask in MASK.findall(f"{first} {second}".lower()))

    return effect._replace(
        learned=[pair for pair in effect.learned if is_real(*pair)],
        reweighted=[change for change in effect.reweighted if is_real(*change[:2])],
    )


def as_studied(entry: HistoryEntry, update: Update) -> HistoryEntry:
    """The entry that a learner was given when it made `update`."""
    return _with_texts(entry, update.texts) if update.texts else entry


def _with_texts(entry: HistoryEntry, texts: tuple[str, str]) -> HistoryEntry:
    return replace(entry, source=texts[0], post_edit=texts[1])


def _as_written(source: ProtectedSource, shown: Translation) -> Translation:
    """A suggestion as its learner wrote it, before it was restored."""
    text = source.teaching(shown.text[:MAX_SEGMENT_CHARACTERS])[1]
    return shown._replace(text=text[:MAX_SEGMENT_CHARACTERS])
