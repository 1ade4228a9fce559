"""A user's adaptive system as a model, and the learner that teaches it a profile's history."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, cast

import msgspec
from msgspec.msgpack import decode, encode
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from onlinemt.errors import EngineError, check_length
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.model_folder import Manifest
from onlinemt.profile.settings import Mode
from onlinemt.protection.source import ModelTraits


class SystemLesson(NamedTuple):
    """A post-edit as a system is taught it."""

    key: str  # Names the segment to a service, for which a repeat then replaces the first.
    source: str
    suggestion: str | None  # A seeded pair has none.
    post_edit: str


class Instance(Protocol):
    """A system as one profile has taught it. Every failure is an `EngineError`."""

    # Under this name a service keeps what it was taught. Empty if nothing outlives the process.
    remote_name: str

    def translate(self, source: str, key: str) -> str: ...

    def learn(self, lesson: SystemLesson) -> None: ...

    def delete(self) -> None:
        """Make a service drop what this instance was taught."""
        ...


# Opens the instance that has this remote name, or for an empty name one that has learned nothing.
OpenInstance = Callable[[str], Instance]


class SystemModel(Model):
    """A user's system, whose baseline is an instance that never learns.

    It has no folder, and no stored manifest leads to one: only `SystemSpec` makes it.
    """

    modes = (Mode.STATIC, Mode.FULL)
    is_verbatim = True

    def __init__(self, name: str, languages: tuple[str, str], open_instance: OpenInstance) -> None:
        source, target = languages
        super().__init__(
            Manifest(source_language=source, target_language=target, engine=f"system:{name}")
        )
        self.open_instance = open_instance
        self._baseline = open_instance("")

    @property
    def uses_kernels(self) -> bool:
        return False

    @property
    def event_seconds(self) -> float:
        """Zero for a service, as a call to one only waits and the next may start at once."""
        return 0.0 if self.concurrency else super().event_seconds

    @cached_property
    def traits(self) -> ModelTraits:
        """Traits with which protection leaves a source and its translation as they are."""
        return super().traits._replace(takes_masks=False, is_tokenized=True)

    def translate_afresh(self, source: str) -> str:
        check_length(source)
        return self.best(source)

    def _best(self, text: str) -> str:
        return self._baseline.translate(text, "")

    def alternatives(self, text: str) -> Iterator[str]:
        return iter(())


log = logging.getLogger(__name__)


class SystemUpdate(NamedTuple):
    """The record that an instance has learned an entry."""

    key: str
    suggestion: str | None
    remote_name: str
    taught: int  # How many lessons the instance had learned with this one.


class SystemState(NamedTuple):
    """What is stored of a `SystemLearner`."""

    lessons: list[SystemLesson]
    keys: dict[str, str]
    remote_name: str
    taught: int


class SystemLearner(Learner):
    """Keeps one instance of a user's system in step with a profile's lessons.

    `study` teaches the instance, since that can fail, and `apply` only records the lesson. Before
    each use, the instance is taught the lessons that it lacks: after a restart that is all of them
    for a class, and none for a service. An instance that knows more than the lessons, as after
    forgetting, gives way to a new one.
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
        self._unapplied: deque[SystemLesson] = deque()  # Taught, and not yet recorded.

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

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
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
        elif update.remote_name and update.taught == len(self._lessons):  # Taught elsewhere.
            self._instance, self._remote_name = None, update.remote_name
            self._taught = update.taught

    def redacted(self, update: Update, entry: HistoryEntry) -> Update:
        if not update.data:
            return update
        taught = decode(update.data, type=SystemUpdate)._replace(suggestion=entry.suggestion)
        return replace(update, data=encode(taught))

    def supersede(self, previous: Learner) -> None:
        """Replace the instance if lessons were forgotten, because no system can unlearn."""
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
        """Name a segment, in the same way when a worker handles the event again after a crash."""
        return xxh3_64_hexdigest(encode([self._position, source]))

    def _up_to_date(self) -> Instance:
        """Return the instance, taught every lesson. After a failure this goes on where it was."""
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
    """Identify the segment that a second post-edit would revise. An unnumbered entry has none."""
    if entry.segment is None:
        return ""
    return xxh3_64_hexdigest(encode([entry.translator, entry.segment, entry.source]))
