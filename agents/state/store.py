"""The profiles table's copy of its changelog: SQLite, so that idle profiles take no memory."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agents.state.changelog import ChangelogRecord, read_key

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
    """Used by one thread at a time. Without a `file`, it lasts as long as the process."""

    def __init__(self, file: Path | None = None) -> None:
        self.offsets: dict[int, int] = {}  # By partition: the changelog is all here before this.
        self.db = sqlite3.connect(file or "", timeout=0, check_same_thread=False)
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        if (version := self._column("PRAGMA user_version")[0]) > VERSION:
            self.close()
            raise sqlite3.NotSupportedError(f"the file has version {version}, so upgrade catstream")
        self.db.execute(f"PRAGMA journal_mode = {'WAL' if file else 'OFF'}")
        self.db.execute(f"PRAGMA secure_delete = {'ON' if file else 'OFF'}")
        self.db.execute(f"PRAGMA cache_spill = {'OFF' if file else 'ON'}")  # Only `commit` fails.
        self.db.executescript(SCHEMA)
        self.is_durable = file is not None

    def write(self, records: Iterable[ChangelogRecord]) -> None:
        for partition, encoded, value in records:
            if value is None:
                self.db.execute("DELETE FROM chunks WHERE key = ?", [encoded])
            else:
                key = read_key(encoded)
                row = encoded, partition, key.profile, key.offset, key.expires, value
                self.db.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", row)

    def commit(self) -> None:
        self.db.commit()

    def rollback(self) -> None:
        self.db.rollback()

    def checkpoint(self) -> None:
        """Empty the write-ahead log, which still holds what was deleted."""
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def probe(self) -> None:
        """Raise if the file cannot be written."""
        self.db.execute(f"PRAGMA user_version = {VERSION}")

    def close(self) -> None:
        self.db.close()

    def read(self, keys: list[bytes]) -> bytes:
        query = "SELECT value FROM chunks WHERE key = ?"
        return b"".join(value for key in keys for value in self._column(query, key))

    def profiles(self) -> list[bytes]:
        return self._column("SELECT DISTINCT profile FROM chunks")

    def keys_of(self, profile: bytes, first: int = 0, last: int = LAST_OFFSET) -> list[bytes]:
        query = "SELECT key FROM chunks WHERE profile = ? AND offset BETWEEN ? AND ?"
        return self._column(query, profile, first, last)

    def newest_keys(self, partition: int, prefix: bytes) -> dict[bytes, bytes]:
        """The last changelog key of each profile whose own key starts with `prefix`."""
        query = "SELECT profile, key, max(offset) FROM chunks WHERE part = ?"
        query += " AND profile BETWEEN ? AND ? GROUP BY profile"
        rows = self.db.execute(query, [partition, prefix, prefix + b"\xff"])
        return {profile: key for profile, key, _ in rows}

    def last_offset(self, profile: bytes | None = None) -> int:
        """Of one profile's records, or of all. It is -1 if there are none."""
        query = "SELECT coalesce(max(offset), -1) FROM chunks WHERE profile = coalesce(?, profile)"
        return self._column(query, profile)[0]

    def expired(self, partition: int, now: float) -> list[bytes]:
        query = "SELECT profile, max(offset) FROM chunks WHERE part = ? GROUP BY profile"
        return self._column(f"{query} HAVING expires < ?", partition, now)

    def partitions(self) -> set[int]:
        return {*self._column("SELECT DISTINCT part FROM chunks"), *self.offsets}

    def drop(self, partition: int) -> None:
        self.db.execute("DELETE FROM chunks WHERE part = ?", [partition])
        self.offsets.pop(partition, None)

    def _column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(query, values)]
