"""The learner of someone else's system: it keeps one instance in step with the profile."""

import logging
from collections import deque
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, cast

import msgspec
from msgspec.msgpack import decode, encode
from xxhash import xxh3_64_hexdigest

from onlinemt.engines.systems.instance import Instance, SystemLesson
from onlinemt.engines.systems.model import SystemModel
from onlinemt.errors import EngineError
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode

log = logging.getLogger(__name__)


class SystemUpdate(NamedTuple):
    """The record that an instance has learned an entry."""

    key: str
    suggestion: str | None
    remote_name: str
    taught: int  # How many lessons the instance had learned with this one.


class SystemState(NamedTuple):
    lessons: list[SystemLesson]
    keys: dict[str, str]
    remote_name: str
    taught: int


class SystemLearner(Learner):
    """`study` teaches the instance, since that can fail, and `apply` only records the lesson.

    The lessons are the truth. Before each use, the instance is taught those that it lacks: after
    a restart that is all of them for a class, and none for a service. An instance that knows more
    than the lessons, as after forgetting, gives way to a new one.
    """

    update_format: ClassVar[str] = "system/1"

    def __init__(self, config: LearnerConfig) -> None:
        self._model = cast(SystemModel, config.model)
        self._lessons: list[SystemLesson] = []
        self._keys: dict[str, str] = {}  # By segment, for its second post-edit.
        self._used_keys: set[str] = set()
        self._instance: Instance | None = None  # Opened when it is first needed.
        self._remote_name = ""
        self._taught = 0  # How many of the lessons the instance has learned.
        self._unapplied: deque[SystemLesson] = deque()  # It has learned these too.

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return isinstance(model, SystemModel) and mode is not Mode.STATIC

    def translate(self, source: str, context: Context) -> Translation:
        if self._unapplied:
            self._drop_instance()
        key = self._new_key(source)
        return Translation(self._up_to_date().translate(source, key), key.encode())

    def study(self, entry: HistoryEntry, translation: Translation | None) -> Update:
        # The key of its request lets a service find the suggestion that it gave.
        requested = translation.details.decode() if translation else ""
        is_free = requested and requested not in self._used_keys
        key = self._keys.get(_segment_of(entry), requested if is_free else "")
        shown = translation.text if translation else None
        lesson = SystemLesson(
            key or self._new_key(entry.source), entry.source, shown, entry.post_edit
        )
        instance = self._up_to_date()
        instance.learn(lesson)
        self._unapplied.append(lesson)
        return Update(encode(SystemUpdate(lesson.key, shown, instance.remote_name, self._position)))

    def apply(self, entry: HistoryEntry, data: bytes, replaces: int | None) -> None:
        if not data:
            return
        update = decode(data, type=SystemUpdate)
        lesson = SystemLesson(update.key, entry.source, update.suggestion, entry.post_edit)
        self._lessons.append(lesson)
        self._used_keys.add(lesson.key)
        if segment := _segment_of(entry):
            self._keys[segment] = lesson.key
        if self._unapplied:
            self._confirm(lesson)
        elif update.remote_name and update.taught == len(self._lessons):  # Another process's.
            self._instance, self._remote_name = None, update.remote_name
            self._taught = update.taught

    def supersede(self, previous: Learner) -> None:
        """No system can unlearn, so a new instance is taught the lessons that are left."""
        before = cast(SystemLearner, previous)
        if self._lessons == before._lessons:
            self._instance, self._remote_name = before._instance, before._remote_name
            self._taught, self._unapplied = before._taught, before._unapplied
            return
        self._drop_instance()
        if name := before._current_name:
            try:
                self._model.open_instance(name).delete()
            except EngineError as error:
                log.warning("The service still holds forgotten text, in %s. %s", name, error)

    def state(self) -> object:
        is_kept = self._current_name and not self._unapplied
        name, taught = (self._current_name, self._taught) if is_kept else ("", 0)
        return SystemState(self._lessons, self._keys, name, taught)

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        self._lessons, self._keys, self._remote_name, self._taught = decode(state, type=SystemState)
        self._used_keys = {lesson.key for lesson in self._lessons}

    @property
    def _current_name(self) -> str:
        return self._instance.remote_name if self._instance else self._remote_name

    @property
    def _position(self) -> int:
        return len(self._lessons) + len(self._unapplied)

    def _new_key(self, source: str) -> str:
        """The same when a worker handles the event again after a crash."""
        return xxh3_64_hexdigest(encode([self._position, source]))

    def _up_to_date(self) -> Instance:
        """After a failure, the next call goes on from the lesson that failed."""
        self._instance = self._instance or self._model.open_instance(self._remote_name)
        for lesson in self._lessons[self._taught :]:
            self._instance.learn(lesson)
            self._taught += 1
        return self._instance

    def _confirm(self, lesson: SystemLesson) -> None:
        if self._unapplied.popleft() == lesson:
            self._taught += 1
        else:
            self._drop_instance()

    def _drop_instance(self) -> None:
        self._instance, self._remote_name, self._taught = None, "", 0
        self._unapplied.clear()


def _segment_of(entry: HistoryEntry) -> str:
    """What a second post-edit has in common with the first. Empty for an unnumbered entry."""
    if entry.segment is None:
        return ""
    return xxh3_64_hexdigest(encode([entry.translator, entry.segment, entry.source]))
