"""A profile as bytes: MessagePack, in three layers that can each be made from the one before.

They are the history, the learner's updates, and the state that those lead to.
"""

from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Update
from onlinemt.profile.model_folder import Versioned
from onlinemt.profile.settings import Mode, Settings
from onlinemt.profile.version1 import UPDATE_FORMAT, ProfileV1

VERSION = 2
STATE_VERSION = 4  # A state of any other version is left aside, and the updates are replayed.

Buffer = bytes | memoryview
T = TypeVar("T")


class StoredHistory(NamedTuple):
    """What can be read of a stored profile without its model."""

    model: str  # Its fingerprint.
    mode: Mode
    settings: Settings
    entries: list[HistoryEntry]


class StoredUpdates(NamedTuple):
    """What a stored profile has learned on its model."""

    update_format: str
    updates: list[Update]  # One for each entry of the history.
    state: memoryview | None


class StoredProfile(msgspec.Struct, kw_only=True):
    """The layout of a profile's bytes in the present version."""

    version: int = VERSION
    model: str
    mode: Mode
    settings: Settings
    history: list[HistoryEntry]
    update_format: str
    checksum: int  # Of `updates`, which go to kernels that check no bounds.
    updates: memoryview  # Encoded apart, so that damage to them leaves the history readable.
    state_version: int = 0
    state_checksum: int = 0
    state: memoryview = memoryview(b"")


def encode(history: StoredHistory, learned: StoredUpdates) -> bytes:
    stored = _stored(history, learned.updates, learned.update_format)
    if learned.state:
        stored.state_version, stored.state = STATE_VERSION, learned.state
        stored.state_checksum = xxh3_64_intdigest(learned.state)
    return msgspec.msgpack.encode(stored, order="deterministic")


def read_history(data: Buffer) -> StoredHistory:
    return _history(_decode_any_version(data))


def read(data: Buffer) -> tuple[StoredHistory, StoredUpdates]:
    stored = _decode_any_version(data)
    if xxh3_64_intdigest(stored.updates) != stored.checksum:
        raise InputError("The profile is damaged: its updates are not as they were written.")
    updates = _decode(stored.updates, list[Update])
    if len(updates) != len(stored.history):
        raise InputError("The profile is damaged: its history and its updates differ in length.")
    has_state = stored.state_version == STATE_VERSION
    is_intact = has_state and xxh3_64_intdigest(stored.state) == stored.state_checksum
    state = stored.state if is_intact else None
    return _history(stored), StoredUpdates(stored.update_format, updates, state)


def _stored(history: StoredHistory, updates: list[Update], update_format: str) -> StoredProfile:
    encoded = msgspec.msgpack.encode(updates)
    return StoredProfile(
        model=history.model,
        mode=history.mode,
        settings=history.settings,
        history=history.entries,
        update_format=update_format,
        checksum=xxh3_64_intdigest(encoded),
        updates=memoryview(encoded),
    )


def _history(stored: StoredProfile) -> StoredHistory:
    return StoredHistory(stored.model, stored.mode, stored.settings, stored.history)


def _decode_any_version(data: Buffer) -> StoredProfile:
    version = _decode(data, Versioned).version
    if version > VERSION:
        raise InputError(f"The profile has format {version}: upgrade catstream.")
    if version == VERSION:
        return _decode(data, StoredProfile)
    old = _decode(data, ProfileV1)
    lessons = [lesson.upgraded() for lesson in old.lessons]
    history = StoredHistory(old.model, old.mode, old.settings, [each.entry for each in lessons])
    return _stored(history, [each.update for each in lessons], UPDATE_FORMAT)


def _decode(data: Buffer, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The profile is damaged: {error}") from None
