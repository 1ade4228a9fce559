"""How a profile is laid out in its changelog: snapshots and steps, in chunks that never change.

A key is never written twice with different values. So a worker that writes on after it has lost a
partition, or stops half way, can add clutter but cannot spoil what is there.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from agents.state.profile_state import Change
from streams.codec import check_version
from streams.commands import Answer
from streams.events import VERSION, Reply
from streams.limits import MAX_RECORD_BYTES


class ChangelogKey(Struct, frozen=True, array_like=True, kw_only=True):
    """A chunk's key in the changelog."""

    version: int = VERSION
    profile: bytes  # The key of its events.
    offset: int  # Of the last event that the record accounts for.
    snapshot: bool  # Or else a step.
    model: str
    exists: bool
    expires: float | None
    digest: int = 0
    part: int = 0
    parts: int = 1


class StepRecord(Struct):
    """All that one record of the events topic did."""

    previous: int  # The offset of the profile's step before this one.
    changes: list[Change]
    replies: list[Reply | Answer]  # Besides those in the changes.


class ChangelogRecord(NamedTuple):
    """A record of the changelog. Without a value, it deletes its key."""

    partition: int
    key: bytes
    value: bytes | None


STEPS = msgspec.msgpack.Decoder(StepRecord)
LABELS = msgspec.msgpack.Decoder(ChangelogKey)


def read_label(key: bytes) -> ChangelogKey:
    check_version(msgspec.msgpack.decode(key)[0], "stored profile")
    return LABELS.decode(key)


def split(partition: int, label: ChangelogKey, data: bytes) -> Iterator[ChangelogRecord]:
    starts = range(0, len(data), MAX_RECORD_BYTES)
    label = replace(label, digest=xxh3_64_intdigest(data), parts=len(starts))
    for part, start in enumerate(starts):
        key = msgspec.msgpack.encode(replace(label, part=part))
        yield ChangelogRecord(partition, key, data[start : start + MAX_RECORD_BYTES])


def whole_records(keys: list[bytes]) -> dict[ChangelogKey, list[bytes]]:
    """The keys of each record that has all its chunks, oldest record first."""
    chunks: dict[ChangelogKey, dict[int, bytes]] = {}
    for key in keys:
        label = read_label(key)
        chunks.setdefault(replace(label, part=0), {})[label.part] = key
    return {
        label: [chunks[label][part] for part in range(label.parts)]
        for label in sorted(chunks, key=lambda label: label.offset)
        if len(chunks[label]) == label.parts
    }
