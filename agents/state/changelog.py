"""The changelog of the profiles table: how its records are laid out, and a local copy in SQLite.

A profile is stored as snapshots and steps, in chunks that never change: no key is written twice
with different values. So a worker that writes on after it has lost a partition, or stops half way,
can add clutter but cannot spoil what is there.
"""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from streams.codec import DISK, RefusedError
from streams.commands import Answer
from streams.events import MAX_RECORD_BYTES, Reply

log = logging.getLogger(__name__)

VERSION = 3  # Of a key and its value. It only adds to 2, and `version1.py` reads version 1.
HEARTBEAT_KEY = b"heartbeat"  # It only ever has tombstones.
NAMELESS = b"\0"  # Starts no key of an event, since runs are percent-encoded.


class ChangelogKey(Struct, frozen=True, array_like=True, kw_only=True):
    """The key of one chunk of a step or a snapshot."""

    version: int = VERSION
    profile: bytes  # The key of its events or, for what is left of a deleted profile, `nameless`.
    offset: int  # Of the last event that the record accounts for, plus `base_offset`.
    snapshot: bool  # Or else a step.
    model: str  # The fingerprint of the model that the profile was learned on.
    exists: bool
    expires: float | None
    digest: int = 0  # Of all its chunks together.
    part: int = 0
    parts: int = 1
    languages: tuple[str, str] | None = None  # Of the profile's text. Absent in version 1.
    time: float | None = None  # The broker's time of the latest event. Absent in version 1.
    base_offset: int = 0  # Above 0 once the events topic has been deleted and made again.
    erases: bool = (
        False  # A step with this is an erasure, which is unfinished while the step stays.
    )


class KeyVersion(Struct, array_like=True):
    """The first field of a key of any version."""

    version: int


class ChangelogRecord(NamedTuple):
    """A record of the changelog topic. One without a value is a tombstone, and deletes its key."""

    partition: int
    key: bytes
    value: bytes | None


@dataclass
class OutputBatch:
    """The changelog records and replies produced by a batch of events.

    The fields are sent in their order, each only after the broker has acknowledged the one before.
    """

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


def readable_key(encoded: bytes | None) -> ChangelogKey | None:
    with suppress(RefusedError, msgspec.DecodeError, ValueError):
        return read_key(encoded) if encoded else None
    return None


def nameless(profile: bytes) -> bytes:
    """Return what stands for a profile's key where its name, which may be a person's, must not."""
    return profile if profile.startswith(NAMELESS) else NAMELESS + sha256(profile).digest()[:16]


def split(partition: int, key: ChangelogKey, data: bytes) -> Iterator[ChangelogRecord]:
    """Cut a step or a snapshot into records that Kafka accepts."""
    starts = range(0, len(data), MAX_RECORD_BYTES)
    key = replace(key, digest=xxh3_64_intdigest(data), parts=len(starts))
    keys = (msgspec.msgpack.encode(replace(key, part=part)) for part in range(key.parts))
    values = (data[start : start + MAX_RECORD_BYTES] for start in starts)
    return map(partial(ChangelogRecord, partition), keys, values)


def is_intact(key: ChangelogKey, data: bytes) -> bool:
    return xxh3_64_intdigest(data) == key.digest


def is_replaced(key: ChangelogKey, snapshot_offset: int) -> bool:
    """Return whether the snapshot at that offset makes a record needless.

    Snapshots of one offset never replace each other, or two workers could delete both.
    """
    return key.offset < snapshot_offset or (key.offset == snapshot_offset and not key.snapshot)


def is_erasure(encoded: bytes) -> bool:
    """Return whether a key is that of an erasure's step. Before version 3, only deletions show."""
    key = readable_key(encoded)
    return bool(key and (key.erases if key.version > 2 else not (key.exists or key.snapshot)))


def whole_records(keys: list[bytes]) -> dict[ChangelogKey, list[bytes]]:
    """Map each step or snapshot that has all its chunks to their keys, oldest first."""
    chunks: dict[ChangelogKey, dict[int, bytes]] = {}
    for encoded in keys:
        key = read_key(encoded)
        chunks.setdefault(replace(key, part=0), {})[key.part] = encoded
    return {
        key: [chunks[key][part] for part in range(key.parts)]
        for key in sorted(chunks, key=lambda key: key.offset)
        if len(chunks[key]) == key.parts
    }


SCHEMA_VERSION = 2  # Kept as `user_version`. A file that has none there is of version 1.
# SQLite moves the first page's worth of a row from page to page, and leaves copies behind that
# `secure_delete` does not reach. The rest of a row never moves. So a page of padding comes before
# the columns that hold names and text, and the indexes have only digests.
SCHEMA = f"""
CREATE TABLE chunks (
    id BLOB UNIQUE, owner BLOB, part INTEGER, offset INTEGER, expires REAL, erases INTEGER,
    padding BLOB, profile BLOB, key BLOB, value BLOB
);
CREATE INDEX by_owner ON chunks (owner, offset, part, expires);
CREATE INDEX erasures ON chunks (part) WHERE erases;
PRAGMA user_version = {SCHEMA_VERSION};
"""
INSERT = """
INSERT OR IGNORE INTO chunks SELECT digest(key), nameless(profile), part, offset, expires,
erases(key), zeroblob({page}), profile, key, value FROM {rows}
"""
ROW = "(SELECT ? AS key, ? AS part, ? AS profile, ? AS offset, ? AS expires, ? AS value)"
NEWEST = "(SELECT rowid AS row, max(offset) FROM chunks WHERE {which} GROUP BY owner)"
LAST_OFFSET = 2**62  # Beyond any of Kafka's, and within SQLite's integers.


class ChangelogStore:
    """The table's copy of its changelog, in SQLite so that idle profiles take no memory.

    Threads may share a store. Without a `file`, it lasts as long as the process.

    >>> about = {"snapshot": False, "model": "", "exists": True, "expires": None}
    >>> key = ChangelogKey(profile=b"monday/ana", offset=7, **about)
    >>> store = ChangelogStore()
    >>> store.write(split(0, key, b"a step"))
    >>> store.last_offset(), store.read(store.keys_of(b"monday/ana"))
    (7, b'a step')
    """

    is_writable = True

    def __init__(self, file: Path | None = None) -> None:
        self.offsets: dict[int, int] = {}  # By partition: the changelog is all here before this.
        self._lock = RLock()
        # SQLite's own temporary file would do, if it did not put off overwriting deleted text.
        with TemporaryDirectory() as folder:
            self.db = sqlite3.connect(file or Path(folder, "store"), 0, check_same_thread=False)
            self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
            version = self._column("PRAGMA user_version")[0]
        if version > SCHEMA_VERSION:
            self.close()
            raise sqlite3.NotSupportedError(f"the file has version {version}, so upgrade catstream")
        self.db.execute(f"PRAGMA journal_mode = {'WAL' if file else 'OFF'}")
        self.db.execute(f"PRAGMA synchronous = {'FULL' if file else 'OFF'}")
        self.db.execute("PRAGMA secure_delete = ON")
        self.db.create_function("digest", 1, xxh3_128_digest)
        self.db.create_function("nameless", 1, nameless)
        self.db.create_function("erases", 1, is_erasure)
        insert = partial(INSERT.format, page=self._column("PRAGMA page_size")[0])
        self._insert = insert(rows=ROW)
        if self._column("SELECT name FROM sqlite_master") and version < SCHEMA_VERSION:
            moving = f"ALTER TABLE chunks RENAME TO old; {SCHEMA} {insert(rows='old')}"
            self.db.executescript(f"BEGIN; {moving}; DROP TABLE old; COMMIT")
        elif version < SCHEMA_VERSION:
            self.db.executescript(f"BEGIN; {SCHEMA} COMMIT")
        self.db.execute(f"PRAGMA cache_spill = {'OFF' if file else 'ON'}")  # Only `commit` fails.

    def save(self, batch: OutputBatch) -> None:
        self.write(batch.changelog + batch.tombstones)

    def write(self, records: Iterable[ChangelogRecord]) -> None:
        """Add the records and apply the tombstones, in one transaction."""
        with self._lock, self.db:
            for partition, encoded, value in records:
                if value is not None:
                    key = read_key(encoded)
                    row = encoded, partition, key.profile, key.offset, key.expires, value
                    self.db.execute(self._insert, row)
                elif encoded != HEARTBEAT_KEY:  # A damaged key no longer has its row's digest.
                    which = "id = digest(?)" if readable_key(encoded) else "key = ?"
                    self.db.execute(f"DELETE FROM chunks WHERE {which}", [encoded])

    def probe(self) -> None:
        """Try again what a full disk has prevented."""

    def close(self) -> None:
        with self._lock:
            self.db.close()

    def read(self, keys: list[bytes]) -> bytes:
        query = "SELECT value FROM chunks WHERE id = digest(?)"
        return b"".join(value for key in keys for value in self._column(query, key))

    def profiles(self) -> list[bytes]:
        return list(self._newest("true"))

    def keys_of(self, profile: bytes, first: int = 0, last: int = LAST_OFFSET) -> list[bytes]:
        query = "SELECT key FROM chunks WHERE owner = ? AND offset BETWEEN ? AND ?"
        return self._column(query, nameless(profile), first, last)

    def newest_key(self, profile: bytes) -> bytes | None:
        query = "SELECT key FROM chunks WHERE owner = ? ORDER BY offset DESC LIMIT 1"
        return next(iter(self._column(query, nameless(profile))), None)

    def newest_keys(self, partition: int, prefix: bytes) -> dict[bytes, bytes]:
        """Return the last changelog key of each profile whose own key starts with `prefix`."""
        newest = self._newest("part = ?", partition)
        return {profile: key for profile, key in newest.items() if profile.startswith(prefix)}

    def last_offset(self, profile: bytes | None = None) -> int:
        """Return the highest offset of one profile or of all, or -1 if there is no record."""
        query = "SELECT coalesce(max(offset), -1) FROM chunks WHERE owner = coalesce(?, owner)"
        return self._column(query, profile and nameless(profile))[0]

    def sizes_of(self, profile: bytes) -> dict[bytes, int]:
        """Return the size in bytes of each of a profile's chunks, by its key."""
        query = "SELECT key, length(value) FROM chunks WHERE owner = ?"
        return dict(self._rows(query, nameless(profile)))

    def expired(self, partition: int, now: float, profile: bytes | None = None) -> list[bytes]:
        """List a partition's profiles that have expired, or check only the given profile."""
        which = ("part = ?", partition) if profile is None else ("owner = nameless(?)", profile)
        return list(self._newest(*which, expired_by=now))

    def erasing(self, partition: int) -> list[bytes]:
        """List a partition's profiles that have an unfinished erasure."""
        query = "SELECT DISTINCT profile FROM chunks WHERE part = ? AND erases"
        return self._column(query, partition)

    def partitions(self) -> set[int]:
        return {*self._column("SELECT DISTINCT part FROM chunks"), *self.offsets}

    def drop(self, partition: int) -> None:
        with self._lock, self.db:
            self.db.execute("DELETE FROM chunks WHERE part = ?", [partition])
        self.offsets.pop(partition, None)

    def _newest(
        self, which: str, *values: Any, expired_by: float | None = None
    ) -> dict[bytes, bytes]:
        """Return the last changelog key of each profile that meets the condition `which`."""
        query = f"SELECT profile, key FROM {NEWEST.format(which=which)} JOIN chunks"
        query += " ON chunks.rowid = row WHERE ? IS NULL OR expires < ?"
        rows = sorted(self._rows(query, *values, expired_by, expired_by))
        return {profile: key for profile, key in rows if not profile.startswith(NAMELESS)}

    def _column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self._rows(query, *values)]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self.db.execute(query, values).fetchall()


class FileStore(ChangelogStore):
    """The store of embedded agents, whose file is the only copy of the profiles.

    A batch that the file cannot take is refused, so that nothing is acknowledged and then lost.
    """

    _holds_deleted = True  # Whether deleted text may await a checkpoint, as it may after a kill.

    def save(self, batch: OutputBatch) -> None:
        try:
            super().save(batch)
        except sqlite3.OperationalError as error:
            reason = f"The profiles cannot be stored: {error}. Is the disk full?"
            if self.is_writable:
                log.error("%s", reason)
            self.is_writable = False
            raise RefusedError(DISK, reason) from None
        self._holds_deleted |= bool(batch.tombstones)
        # An erasure's reply comes next. Other deleted text can wait for the regular `probe`.
        if not self.is_writable or any(is_erasure(each.key) for each in batch.tombstones):
            self.probe()

    def probe(self) -> None:
        if self._holds_deleted or not self.is_writable:
            with suppress(sqlite3.OperationalError):
                self._rows("PRAGMA wal_checkpoint(TRUNCATE)")
                self._holds_deleted = False
                self._rows(f"PRAGMA user_version = {SCHEMA_VERSION}")  # Fails unless it can write.
                self.is_writable = True
