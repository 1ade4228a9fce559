"""The backups of one profile that are on their way out of a worker, or into it.

They travel in chunks, since a profile may be far larger than a record, and are held only in memory.
So a crash costs the transfer, and changes nothing that is stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic

from onlinemt import Profile
from onlinemt.memory.history import HistoryEntry
from streams.codec import RefusedError

ABANDONED_SECONDS = 300  # Twice as long as a client goes on trying one call.


@dataclass
class Transfer:
    """A stored profile in transit. One from another model is rebuilt here from its history."""

    data: bytearray
    overwrite: bool = False
    history: Sequence[HistoryEntry] = ()
    rebuilt: Profile | None = None
    used: float = field(default_factory=monotonic)


class Transfers(dict[str, Transfer]):
    """The transfers under way, by the names that their clients gave them."""

    @property
    def nbytes(self) -> int:
        return sum(len(t.data) + (t.rebuilt.nbytes if t.rebuilt else 0) for t in self.values())

    def resume(self, name: str, start: int = 0) -> Transfer:
        """Return a transfer that has at least `start` bytes, or refuse to go on with it."""
        if name not in self or start > len(self[name].data):
            reason = "The worker has restarted or waited too long, and nothing was changed."
            raise RefusedError("interrupted", f"{reason} Begin again.")
        self[name].used = monotonic()
        return self[name]

    def drop_abandoned(self) -> None:
        for name in [name for name, t in self.items() if monotonic() - t.used > ABANDONED_SECONDS]:
            del self[name]
