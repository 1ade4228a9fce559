"""The profiles table's copy of its changelog: SQLite, so that idle profiles take no memory."""

import logging
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any

from agents.state.changelog import ChangelogRecord, OutputBatch, read_key
from streams.codec import DISK, RefusedError

log = logging.getLogger(__name__)

VERSION = 1  # Of the schema, kept as `user_version`. A file that has none there is of version 1.
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS chunks (
    key BLOB UNIQUE, part INTEGER, profile BLOB, offset INTEGER, expires REAL, value BLOB
);
CREATE INDEX IF NOT EXISTS by_profile ON chunks (profile, offset, part, expires);
PRAGMA user_version = {VERSION};
"""
LAST_OFFSET = 2**62  # Beyond any of Kafka's, and within SQLite's integers.


class ChangelogStore:
    """Threads may share it. Without a `file`, it lasts as long as the process."""

    is_writable = True

    def __init__(self, file: Path | None = None) -> None:
        self.offsets: dict[int, int] = {}  # By partition: the changelog is all here before this.
        self._lock = RLock()
        self.db = sqlite3.connect(file or "", timeout=0, check_same_thread=False)
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        if (version := self._column("PRAGMA user_version")[0]) > VERSION:
            self.close()
            raise sqlite3.NotSupportedError(f"the file has version {version}, so upgrade catstream")
        self.db.execute(f"PRAGMA journal_mode = {'WAL' if file else 'OFF'}")
        self.db.execute("PRAGMA secure_delete = ON")
        self.db.execute(f"PRAGMA cache_spill = {'OFF' if file else 'ON'}")  # Only `commit` fails.
        self.db.executescript(SCHEMA)

    def save(self, batch: OutputBatch) -> None:
        self.write(batch.changelog + batch.tombstones)

    def write(self, records: Iterable[ChangelogRecord]) -> None:
        """In one transaction."""
        with self._lock, self.db:
            for partition, encoded, value in records:
                if value is None:
                    self.db.execute("DELETE FROM chunks WHERE key = ?", [encoded])
                else:
                    key = read_key(encoded)
                    row = encoded, partition, key.profile, key.offset, key.expires, value
                    self.db.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", row)

    def probe(self) -> None:
        """Try again what a full disk has prevented."""

    def close(self) -> None:
        with self._lock:
            self.db.close()

    def read(self, keys: list[bytes]) -> bytes:
        query = "SELECT value FROM chunks WHERE key = ?"
        return b"".join(value for key in keys for value in self._column(query, key))

    def profiles(self) -> list[bytes]:
        return self._column("SELECT DISTINCT profile FROM chunks")

    def keys_of(self, profile: bytes, first: int = 0, last: int = LAST_OFFSET) -> list[bytes]:
        query = "SELECT key FROM chunks WHERE profile = ? AND offset BETWEEN ? AND ?"
        return self._column(query, profile, first, last)

    def newest_key(self, profile: bytes) -> bytes | None:
        query = "SELECT key FROM chunks WHERE profile = ? ORDER BY offset DESC LIMIT 1"
        return next(iter(self._column(query, profile)), None)

    def newest_keys(self, partition: int, prefix: bytes) -> dict[bytes, bytes]:
        """The last changelog key of each profile whose own key starts with `prefix`."""
        query = "SELECT profile, key, max(offset) FROM chunks WHERE part = ?"
        query += " AND profile BETWEEN ? AND ? GROUP BY profile"
        rows = self._rows(query, partition, prefix, prefix + b"\xff")
        return {profile: key for profile, key, _ in rows}

    def last_offset(self, profile: bytes | None = None) -> int:
        """Of one profile's records, or of all. It is -1 if there are none."""
        query = "SELECT coalesce(max(offset), -1) FROM chunks WHERE profile = coalesce(?, profile)"
        return self._column(query, profile)[0]

    def sizes_of(self, profile: bytes) -> dict[bytes, int]:
        """The bytes in each of its chunks, by their keys."""
        return dict(self._rows("SELECT key, length(value) FROM chunks WHERE profile = ?", profile))

    def expired(self, partition: int, now: float, profile: bytes | None = None) -> list[bytes]:
        """Of one partition's profiles, or of just the one."""
        which = "part = ?" if profile is None else "profile = ?"
        query = f"SELECT profile, max(offset) FROM chunks WHERE {which} GROUP BY profile"
        return self._column(f"{query} HAVING expires < ?", profile or partition, now)

    def partitions(self) -> set[int]:
        return {*self._column("SELECT DISTINCT part FROM chunks"), *self.offsets}

    def drop(self, partition: int) -> None:
        with self._lock, self.db:
            self.db.execute("DELETE FROM chunks WHERE part = ?", [partition])
        self.offsets.pop(partition, None)

    def _column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self._rows(query, *values)]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self.db.execute(query, values).fetchall()


class FileStore(ChangelogStore):
    """Its file is the only copy of the profiles. What that cannot take is refused."""

    _holds_deleted = False  # In its write-ahead log.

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
        self.probe()

    def probe(self) -> None:
        if self._holds_deleted or not self.is_writable:
            with suppress(sqlite3.OperationalError):
                self._rows("PRAGMA wal_checkpoint(TRUNCATE)")
                self._holds_deleted = False
                self._rows(f"PRAGMA user_version = {VERSION}")  # It fails unless it can write.
                self.is_writable = True
