"""A profile's lessons in their order, and the form in which they are stored."""

from collections.abc import Iterator

import msgspec

from onlinemt.errors import InputError
from onlinemt.modes import Mode
from onlinemt.phrase_based.learning.records import Lesson
from onlinemt.settings import Settings
from onlinemt.storage import Versioned

VERSION = 1
LESSON_BYTES = 900  # What Python and the memory take for a lesson, besides its contents.


class Stored(msgspec.Struct, kw_only=True):
    version: int = VERSION
    model: str  # Its fingerprint.
    mode: Mode
    settings: Settings
    lessons: list[Lesson]


def decode(data: bytes) -> Stored:
    try:
        version = msgspec.msgpack.decode(data, type=Versioned).version
        if version > VERSION:
            raise InputError(f"The profile has format {version}: upgrade catstream.")
        return msgspec.msgpack.decode(data, type=Stored)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The profile is damaged: {error}") from None


class History:
    def __init__(self) -> None:
        self.all: list[Lesson] = []
        self.nbytes = 0
        self._places: dict[tuple[str, int], int] = {}
        self._replaced: set[int] = set()

    def __len__(self) -> int:
        return len(self.all) - len(self._replaced)

    def __iter__(self) -> Iterator[Lesson]:
        return (lesson for place, lesson in enumerate(self.all) if place not in self._replaced)

    def add(self, lesson: Lesson) -> int | None:
        """Returns the place of the lesson that this one replaces."""
        earlier = None
        if lesson.segment is not None:
            name = lesson.translator, lesson.segment
            earlier, self._places[name] = self._places.get(name), len(self.all)
        if earlier is not None and self.all[earlier].source != lesson.source:
            earlier = None  # The number has been used again, for another segment.
        if earlier is not None:
            self._replaced.add(earlier)
        self.all.append(lesson)
        self.nbytes += LESSON_BYTES + len(msgspec.msgpack.encode(lesson))
        return earlier
