"""The profiles table's copy of its changelog: SQLite, so that idle profiles take no memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import faust
from faust.stores.base import SerializedStore
from faust.types import TP

from agents.records import Entry, Label, read_label

SCHEMA = """
CREATE TABLE IF NOT EXISTS chunks (
    key BLOB UNIQUE, part INTEGER, profile BLOB, offset INTEGER, expires REAL, value BLOB
);
CREATE INDEX IF NOT EXISTS by_profile ON chunks (profile, offset, part, expires);
"""
NEWEST = "SELECT key, max(offset) FROM chunks WHERE part = ? AND profile BETWEEN ? AND ?"


class ProfileStore(SerializedStore):
    """Used by one thread at a time. Without a `file`, it lasts as long as the process."""

    def __init__(self, table: faust.Table, file: Path | None) -> None:
        super().__init__("sqlite:", table.app, table, key_serializer="raw", value_serializer="raw")
        self.offsets: dict[int, int] = {}  # By partition: the changelog is all here before this.
        self.db = sqlite3.connect(file or "", timeout=0, check_same_thread=False)
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self.db.execute(f"PRAGMA journal_mode = {'WAL' if file else 'OFF'}")
        self.db.executescript(SCHEMA)

    def write(self, entries: Iterable[Entry]) -> None:
        for partition, key, value in entries:
            if value is None:
                self._del(key)
            else:
                label = read_label(key)
                row = key, partition, label.profile, label.offset, label.expires, value
                self.db.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", row)

    def commit(self) -> None:
        self.db.commit()

    def read(self, keys: list[bytes]) -> bytes:
        return b"".join(self._get(key) or b"" for key in keys)

    def keys_of(self, profile: bytes, first: int = 0, last: int = 2**62) -> list[bytes]:
        query = "SELECT key FROM chunks WHERE profile = ? AND offset BETWEEN ? AND ?"
        return self._column(query, profile, first, last)

    def newest(self, partition: int, prefix: bytes = b"") -> list[Label]:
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

    # The rest is what Faust asks of a store.

    def persisted_offset(self, tp: TP) -> int | None:
        return self.offsets[tp.partition] - 1 if tp.partition in self.offsets else None

    def _get(self, key: bytes) -> bytes | None:
        return next(iter(self._column("SELECT value FROM chunks WHERE key = ?", key)), None)

    def _set(self, key: bytes, value: bytes | None) -> None:
        raise TypeError("Faust would not await the changelog: write through a `Desk`.")

    def _del(self, key: bytes) -> None:
        self.db.execute("DELETE FROM chunks WHERE key = ?", [key])

    def _contains(self, key: bytes) -> bool:
        return self._get(key) is not None

    def _iteritems(self) -> Iterator[tuple[bytes, bytes]]:
        return self.db.execute("SELECT key, value FROM chunks")

    def _iterkeys(self) -> Iterator[bytes]:
        return iter(self._column("SELECT key FROM chunks"))

    def _itervalues(self) -> Iterator[bytes]:
        return (value for _, value in self._iteritems())

    def _size(self) -> int:
        return self._column("SELECT count(*) FROM chunks")[0]

    def _clear(self) -> None:
        self.db.execute("DELETE FROM chunks")
        self.offsets.clear()

    def reset_state(self) -> None:
        self._clear()

    async def backup_partition(self, *args: Any, **kwargs: Any) -> None:
        """The changelog is the backup."""

    def restore_backup(self, *args: Any, **kwargs: Any) -> None:
        """The changelog is the backup."""


class ProfileTable(faust.Table):
    """A Faust table on a `ProfileStore`. Its option `file` makes it outlast the process."""

    def _new_store(self) -> ProfileStore:
        return ProfileStore(self, (self.options or {}).get("file"))
