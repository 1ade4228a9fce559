"""A profile as bytes: MessagePack, with the history apart from the learner's updates."""

from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from onlinemt.errors import InputError
from onlinemt.history import HistoryEntry
from onlinemt.learner import Update
from onlinemt.modes import Mode
from onlinemt.records import Lesson
from onlinemt.settings import Settings
from onlinemt.storage import Versioned
from onlinemt.version1 import UPDATE_FORMAT, ProfileV1

VERSION = 2

T = TypeVar("T")


class StoredHistory(NamedTuple):
    """What can be read of a stored profile without its model."""

    model: str  # Its fingerprint.
    mode: Mode
    settings: Settings
    entries: list[HistoryEntry]


class StoredProfile(msgspec.Struct, kw_only=True):
    version: int = VERSION
    model: str
    mode: Mode
    settings: Settings
    history: list[HistoryEntry]
    update_format: str
    checksum: int  # Of `updates`, which go to kernels that check no bounds.
    updates: bytes  # Encoded apart, so that damage to them leaves the history readable.


def encode(history: StoredHistory, updates: list[Update], update_format: str) -> bytes:
    return msgspec.msgpack.encode(_stored(history, updates, update_format), order="deterministic")


def read_history(data: bytes) -> StoredHistory:
    return _history(_decode_any_version(data))


def read_lessons(data: bytes) -> tuple[StoredHistory, list[Lesson]]:
    stored = _decode_any_version(data)
    if xxh3_64_intdigest(stored.updates) != stored.checksum:
        raise InputError("The profile is damaged: its updates are not as they were written.")
    pairs = zip(stored.history, _decode(stored.updates, list[Update]), strict=True)
    return _history(stored), [Lesson(*pair, stored.update_format) for pair in pairs]


def _stored(history: StoredHistory, updates: list[Update], update_format: str) -> StoredProfile:
    encoded = msgspec.msgpack.encode(updates)
    return StoredProfile(
        model=history.model,
        mode=history.mode,
        settings=history.settings,
        history=history.entries,
        update_format=update_format,
        checksum=xxh3_64_intdigest(encoded),
        updates=encoded,
    )


def _history(stored: StoredProfile) -> StoredHistory:
    return StoredHistory(stored.model, stored.mode, stored.settings, stored.history)


def _decode_any_version(data: bytes) -> StoredProfile:
    version = _decode(data, Versioned).version
    if version > VERSION:
        raise InputError(f"The profile has format {version}: upgrade catstream.")
    if version == VERSION:
        return _decode(data, StoredProfile)
    old = _decode(data, ProfileV1)
    lessons = [lesson.upgraded() for lesson in old.lessons]
    history = StoredHistory(old.model, old.mode, old.settings, [each.entry for each in lessons])
    return _stored(history, [each.update for each in lessons], UPDATE_FORMAT)


def _decode(data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The profile is damaged: {error}") from None
