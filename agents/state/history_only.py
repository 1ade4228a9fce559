"""What is left of a profile that cannot run here: it is damaged, or of another model."""

from onlinemt import Lesson
from onlinemt.memory.history import History, HistoryEntry
from onlinemt.profile.storage import StoredHistory
from streams.codec import RefusedError


class HistoryOnly:
    """Takes a `Profile`'s place in its state, so that it can be exported, migrated and deleted."""

    def __init__(
        self, stored: StoredHistory, cause: str, reason: str, is_readable: bool = True
    ) -> None:
        self.fingerprint, self.mode, self.settings = stored.model, stored.mode, stored.settings
        self.cause, self.reason, self.is_readable = cause, reason, is_readable
        self._history = History(stored.entries)

    @property
    def history(self) -> list[HistoryEntry]:
        if not self.is_readable:
            raise self.refusal()
        return self._history.entries

    @property
    def segments(self) -> int:
        return len(self._history)

    @property
    def nbytes(self) -> int:
        return self._history.nbytes

    def refusal(self) -> RefusedError:
        return RefusedError(self.cause, self.reason)

    def apply(self, lesson: Lesson) -> None:
        self._history.add(lesson.entry)

    def forget(self, translator: str) -> None:
        self._history = History(each for each in self.history if each.translator != translator)
