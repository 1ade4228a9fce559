"""Profiles that had to leave memory while in use, kept on disk just as they were.

Coming back from here replays no step and repeats no search. It is only a cache: whatever it loses
is recovered from the changelog.
"""

import sqlite3
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from agents.state import recovery
from agents.state.changelog import ChangelogKey
from agents.state.profile_state import ProfileState, ReplayBacklog
from onlinemt import Model

SCHEMA = """
PRAGMA page_size = 65536;
PRAGMA journal_mode = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE snapshots (profile BLOB PRIMARY KEY, value BLOB);
"""


class SwappedState(NamedTuple):
    """What a state has besides its snapshot."""

    key: ChangelogKey
    backlog: ReplayBacklog


class SwapFile:
    """Threads may share it. The file has no name, and ends with the process."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._db.executescript(SCHEMA)
        self._lock = Lock()

    def write(self, profile: bytes, state: ProfileState) -> SwappedState | None:
        row = profile, state.to_bytes()
        with suppress(sqlite3.Error, OverflowError), self._lock:  # The disk may be full.
            self._db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", row)
            return SwappedState(state.changelog_key(profile, snapshot=True), state.backlog)
        return None

    def take(self, model: Model, swapped: SwappedState) -> ProfileState | None:
        if not (data := self.remove(swapped.key.profile)):
            return None
        state = ProfileState(model)
        recovery.restore(state, swapped.key, data)
        state.backlog = swapped.backlog
        return state

    def remove(self, profile: bytes) -> bytes | None:
        with suppress(sqlite3.Error), self._lock:
            rows = self._db.execute("SELECT value FROM snapshots WHERE profile = ?", [profile])
            found = rows.fetchall()
            self._db.execute("DELETE FROM snapshots WHERE profile = ?", [profile])
            return found[0][0] if found else None
        return None
