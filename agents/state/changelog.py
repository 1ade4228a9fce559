"""How a profile is laid out in its changelog: snapshots and steps, in chunks that never change.

A key is never written twice with different values. So a worker that writes on after it has lost a
partition, or stops half way, can add clutter but cannot spoil what is there.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from streams.codec import RefusedError
from streams.commands import Answer
from streams.events import Reply
from streams.limits import MAX_RECORD_BYTES

VERSION = 2  # Of a key and its value. `version1.py` reads the values of version 1.


class ChangelogKey(Struct, frozen=True, array_like=True, kw_only=True):
    """The key of one chunk of a step or a snapshot."""

    version: int = VERSION
    profile: bytes  # The key of its events.
    offset: int  # Of the last event that the record accounts for, plus `base_offset`.
    snapshot: bool  # Or else a step.
    model: str  # The fingerprint of the model that the profile was learned on.
    exists: bool
    expires: float | None
    digest: int = 0  # Of all its chunks together.
    part: int = 0
    parts: int = 1
    languages: tuple[str, str] | None = None  # Of the profile's text. Version 1 did not store them.
    time: float | None = None  # When the broker appended the latest event so far. Nor this.
    base_offset: int = 0  # Above 0 once the events topic has been deleted and made again.


class KeyVersion(Struct, array_like=True):
    """The first field of a key of any version."""

    version: int


class ChangelogRecord(NamedTuple):
    """Without a value it is a tombstone, which deletes its key."""

    partition: int
    key: bytes
    value: bytes | None


@dataclass
class OutputBatch:
    """What some events gave. The broker must have each part before the next is sent."""

    changelog: list[ChangelogRecord] = field(default_factory=list)
    replies: list[Reply | Answer] = field(default_factory=list)
    tombstones: list[ChangelogRecord] = field(default_factory=list)
    offsets: dict[int, int] = field(default_factory=dict)  # By partition, the next to read.

    def __add__(self, later: "OutputBatch") -> "OutputBatch":
        return OutputBatch(
            self.changelog + later.changelog,
            self.replies + later.replies,
            self.tombstones + later.tombstones,
            self.offsets | later.offsets,
        )

    @property
    def has_records(self) -> bool:
        return bool(self.changelog or self.tombstones)

    @property
    def nbytes(self) -> int:
        return sum(len(record.value or b"") for record in self.changelog)


KEYS = msgspec.msgpack.Decoder(ChangelogKey)
VERSIONS = msgspec.msgpack.Decoder(KeyVersion)


def read_key(data: bytes) -> ChangelogKey:
    if (version := VERSIONS.decode(data).version) > VERSION:
        reason = f"The stored profile has version {version}: upgrade catstream."
        raise RefusedError("version", reason)
    return KEYS.decode(data)


def split(partition: int, key: ChangelogKey, data: bytes) -> Iterator[ChangelogRecord]:
    starts = range(0, len(data), MAX_RECORD_BYTES)
    key = replace(key, digest=xxh3_64_intdigest(data), parts=len(starts))
    for part, start in enumerate(starts):
        encoded = msgspec.msgpack.encode(replace(key, part=part))
        yield ChangelogRecord(partition, encoded, data[start : start + MAX_RECORD_BYTES])


def is_intact(key: ChangelogKey, data: bytes) -> bool:
    return xxh3_64_intdigest(data) == key.digest


def is_replaced(key: ChangelogKey, snapshot_offset: int) -> bool:
    """Snapshots of one offset never replace each other, or two workers could delete both."""
    return key.offset < snapshot_offset or (key.offset == snapshot_offset and not key.snapshot)


def whole_records(keys: list[bytes]) -> dict[ChangelogKey, list[bytes]]:
    """The chunks' keys for each step or snapshot that has all its chunks, oldest first."""
    chunks: dict[ChangelogKey, dict[int, bytes]] = {}
    for encoded in keys:
        key = read_key(encoded)
        chunks.setdefault(replace(key, part=0), {})[key.part] = encoded
    return {
        key: [chunks[key][part] for part in range(key.parts)]
        for key in sorted(chunks, key=lambda key: key.offset)
        if len(chunks[key]) == key.parts
    }
