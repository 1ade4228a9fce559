"""A profile as bytes: MessagePack, in three layers that can each be made from the one before.

They are the history, the learner's updates, and the state that those lead to.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from onlinemt.arrays.packed import PackedList
from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Update
from onlinemt.profile.model_folder import Versioned
from onlinemt.profile.settings import Mode, Settings
from onlinemt.profile.version1 import UPDATE_FORMAT, ProfileV1

VERSION = 3  # Version 2 has the same layout, with entries that end before `warnings`.
STATE_VERSION = 6  # A state of any other version is left aside, and the updates are replayed.

Buffer = bytes | memoryview
T = TypeVar("T")


class StoredHistory(NamedTuple):
    """What can be read of a stored profile without its model."""

    model: str  # Its fingerprint.
    mode: Mode
    settings: Settings
    entries: Sequence[HistoryEntry]


class StoredUpdates(NamedTuple):
    """What a stored profile has learned on its model."""

    update_format: str
    updates: Sequence[Update]  # One for each entry of the history.
    state: memoryview | None


class StoredProfile(msgspec.Struct, kw_only=True):
    """The layout of a profile's bytes in the present version."""

    version: int = VERSION
    model: str
    mode: Mode
    settings: Settings
    history: msgspec.Raw  # A list of entries.
    update_format: str
    checksum: int  # Of `updates`, which go to kernels that check no bounds.
    updates: memoryview  # Encoded apart, so that damage to them leaves the history readable.
    state_version: int = 0
    state_checksum: int = 0  # Of `state` and of `history`, which is then loaded without decoding.
    state: memoryview = memoryview(b"")


def encode(history: StoredHistory, learned: StoredUpdates) -> bytes:
    stored = _stored(history, learned.updates, learned.update_format)
    if learned.state:
        stored.state_version, stored.state = STATE_VERSION, learned.state
        stored.state_checksum = _state_checksum(stored)
    return msgspec.msgpack.encode(stored, order="deterministic")


def read_history(data: Buffer) -> StoredHistory:
    stored = _decode_any_version(data)
    return _history(stored, _decode(stored.history, list[HistoryEntry]))


def read(data: Buffer) -> tuple[StoredHistory, StoredUpdates]:
    """Read a profile. If it has a state that can be used, both of its lists stay packed."""
    stored = _decode_any_version(data)
    if xxh3_64_intdigest(stored.updates) != stored.checksum:
        raise InputError("The profile is damaged: its updates are not as they were written.")
    is_intact = (
        stored.state_version == STATE_VERSION and _state_checksum(stored) == stored.state_checksum
    )
    entries = _listed(stored.history, HistoryEntry, is_intact)
    updates = _listed(stored.updates, Update, is_intact)
    if len(updates) != len(entries):
        raise InputError("The profile is damaged: its history and its updates differ in length.")
    state = stored.state if is_intact else None
    return _history(stored, entries), StoredUpdates(stored.update_format, updates, state)


def _listed(data: Buffer | msgspec.Raw, kind: type[T], is_intact: bool) -> Sequence[T]:
    return PackedList.load(kind, data) if is_intact else _decode(data, list[kind])  # type: ignore[valid-type]


def _state_checksum(stored: StoredProfile) -> int:
    return xxh3_64_intdigest(stored.state, seed=xxh3_64_intdigest(memoryview(stored.history)))


def _encoded(items: Sequence[object]) -> bytes:
    return items.to_bytes() if isinstance(items, PackedList) else msgspec.msgpack.encode(items)


def _stored(history: StoredHistory, updates: Sequence[Update], update_format: str) -> StoredProfile:
    encoded = _encoded(updates)
    return StoredProfile(
        model=history.model,
        mode=history.mode,
        settings=history.settings,
        history=msgspec.Raw(_encoded(history.entries)),
        update_format=update_format,
        checksum=xxh3_64_intdigest(encoded),
        updates=memoryview(encoded),
    )


def _history(stored: StoredProfile, entries: Sequence[HistoryEntry]) -> StoredHistory:
    return StoredHistory(stored.model, stored.mode, stored.settings, entries)


def _decode_any_version(data: Buffer) -> StoredProfile:
    version = _decode(data, Versioned).version
    if version > VERSION:
        raise InputError(f"The profile has format {version}: upgrade catstream.")
    if version > 1:
        return _decode(data, StoredProfile)
    old = _decode(data, ProfileV1)
    lessons = [lesson.upgraded() for lesson in old.lessons]
    history = StoredHistory(old.model, old.mode, old.settings, [each.entry for each in lessons])
    return _stored(history, [each.update for each in lessons], UPDATE_FORMAT)


def _decode(data: Buffer | msgspec.Raw, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The profile is damaged: {error}") from None
