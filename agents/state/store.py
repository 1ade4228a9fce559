"""The profiles table's copy of its changelog: SQLite, so that idle profiles take no memory."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agents.state.changelog import ChangelogKey, ChangelogRecord, read_label

SCHEMA = """
CREATE TABLE IF NOT EXISTS chunks (
    key BLOB UNIQUE, part INTEGER, profile BLOB, offset INTEGER, expires REAL, value BLOB
);
CREATE INDEX IF NOT EXISTS by_profile ON chunks (profile, offset, part, expires);
"""
NEWEST = "SELECT key, max(offset) FROM chunks WHERE part = ? AND profile BETWEEN ? AND ?"


class ProfileStore:
    """Used by one thread at a time. Without a `file`, it lasts as long as the process."""

    def __init__(self, file: Path | None = None) -> None:
        self.offsets: dict[int, int] = {}  # By partition: the changelog is all here before this.
        self.db = sqlite3.connect(file or "", timeout=0, check_same_thread=False)
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self.db.execute(f"PRAGMA journal_mode = {'WAL' if file else 'OFF'}")
        self.db.execute(f"PRAGMA secure_delete = {'ON' if file else 'OFF'}")
        self.db.executescript(SCHEMA)

    def write(self, entries: Iterable[ChangelogRecord]) -> None:
        for partition, key, value in entries:
            if value is None:
                self.db.execute("DELETE FROM chunks WHERE key = ?", [key])
            else:
                label = read_label(key)
                row = key, partition, label.profile, label.offset, label.expires, value
                self.db.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", row)

    def commit(self) -> None:
        self.db.commit()

    def close(self) -> None:
        self.db.close()

    def read(self, keys: list[bytes]) -> bytes:
        query = "SELECT value FROM chunks WHERE key = ?"
        return b"".join(value for key in keys for value in self._column(query, key))

    def all_keys(self) -> list[bytes]:
        return self._column("SELECT key FROM chunks")

    def keys_of(self, profile: bytes, first: int = 0, last: int = 2**62) -> list[bytes]:
        query = "SELECT key FROM chunks WHERE profile = ? AND offset BETWEEN ? AND ?"
        return self._column(query, profile, first, last)

    def newest(self, partition: int, prefix: bytes = b"") -> list[ChangelogKey]:
        """The last label of each profile whose key starts with `prefix`."""
        keys = self._column(f"{NEWEST} GROUP BY profile", partition, prefix, prefix + b"\xff")
        return [read_label(key) for key in keys]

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
