"""What `--system` names, and the model that is made of it.

A user's class is called through `ClassInstance` or `ClassRule`, so that whatever it does wrong is
an `EngineError`.
"""

import copy
import inspect
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.msgpack import decode, encode
from msgspec.structs import asdict
from xxhash import xxh3_64_hexdigest

from onlinemt.engines.loading import blaming, import_class
from onlinemt.engines.systems.learner import SystemLesson, SystemModel
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, EngineError, InputError
from onlinemt.phrase_based.learning.learner import PairLearner
from onlinemt.profile.learner import LEARNERS
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode, ScoredList, Settings, UpdateStep
from onlinemt.text.languages import check_languages

if TYPE_CHECKING:
    from onlinemt.engines.systems.remote import RemoteService

BEFORE_OPTION = re.compile(r",(?=\w+=)")  # Any other comma belongs to a value.
PA_SETTINGS = "aggressiveness", "constraints"  # Another update rule has no use for them.


@dataclass(frozen=True)
class SystemSpec:
    """`FILE.py:Class`, `module:Class` or a URL, and then any options, as in `,rate=0.1`.

    Make one only of what a user typed: it imports the code that it names.

    >>> system = SystemSpec("onlinemt.examples:Perceptron,rate=0.1")
    >>> system.name, system.needs_model
    ('Perceptron,rate=0.1', True)
    """

    text: str
    source_language: str | None = None
    target_language: str | None = None

    @property
    def name(self) -> str:
        """A name without the file's path, and without options that change no translation."""
        if self._is_url:
            return self._service().url
        return self.text.removeprefix(self._target.rpartition(":")[0] + ":")

    @property
    def signature(self) -> str:
        """A hash that changes with the name, and with the text of the class's file."""
        code = b"" if self._is_url else Path(inspect.getfile(self._class)).read_bytes()
        return xxh3_64_hexdigest(self.name.encode() + code)

    @property
    def needs_model(self) -> bool:
        """Whether the system is only an update rule, which learns on one of our models."""
        return not self._is_url and not hasattr(self._class, "translate")

    @property
    def concurrency(self) -> int | None:
        """The most calls that a service gets at once from one process. None for a class."""
        return self._service().options.concurrency if self._is_url else None

    def check(self, mode: Mode, settings: Settings) -> None:
        """Refuse a mode or a setting that the system would ignore."""
        defaults = asdict(Settings())
        given = [name for name, value in asdict(settings).items() if value != defaults[name]]
        if ignored := [name for name in given if name in PA_SETTINGS or not self.needs_model]:
            raise InputError(
                f"`{ignored[0]}` is a setting of our own learner, and changes nothing in "
                f"{self.name}. A system's options follow its name, as in FILE.py:Class,rate=0.1."
            )
        if not self.needs_model:
            SystemModel.check_mode(mode)

    def load(self, base: Model | None = None) -> Model:
        """Make the system's model. Only an update rule takes a `base`, on which it learns."""
        if self.needs_model:
            return self._with_rule(base)
        if base:
            raise InputError(f"{self.name} translates by itself, so it takes no --model.")
        languages = self._languages
        if self._is_url:
            service = self._service()
            model = SystemModel(self.name, languages, service.connect(languages))
            model.concurrency = service.options.concurrency
            return model
        make = partial(self._class, *languages, **self._options)
        name = self._class.__name__
        try:
            return SystemModel(self.name, languages, lambda _: ClassInstance(name, make))
        except EngineError as error:  # In making the baseline, so an option is likely to be wrong.
            raise InputError(str(error)) from error

    @contextmanager
    def for_run(self, run: str) -> Iterator["SystemSpec"]:
        """Yield the system for one run, and then delete what it taught an unlabelled service."""
        if not self._is_url or "label" in self._options:
            yield self
            return
        self.load()  # A service that cannot be used has nothing to delete.
        labelled = replace(self, text=f"{self.text},label={run}")
        try:
            yield labelled
        finally:
            labelled._service().delete_instances(self._languages)

    def _with_rule(self, base: Model | None) -> Model:
        name, make = self._class.__name__, partial(self._class, **self._options)
        if base is None:
            raise InputError(f"{name} is an update rule, so it needs --model.")
        if not issubclass(next(c for c in LEARNERS if c.suits(base, Mode.FULL)), PairLearner):
            raise InputError(f"{name} is an update rule for N-best lists, which this model lacks.")
        with blaming(f"{name}()", InputError):
            make()
        model = copy.copy(base)  # They share the baseline, and its caches.
        model.make_rule = partial(ClassRule, name, make)
        model.fingerprint = xxh3_64_hexdigest(f"{base.fingerprint} {self.name}".encode())
        return model

    @property
    def _languages(self) -> tuple[str, str]:
        if not (self.source_language and self.target_language):
            raise InputError(f"Give the languages of {self.name} with --src and --tgt.")
        check_languages(self.source_language, self.target_language)
        return self.source_language, self.target_language

    @property
    def _target(self) -> str:
        return BEFORE_OPTION.split(self.text)[0]

    @property
    def _options(self) -> dict[str, Any]:
        options = [each.partition("=") for each in BEFORE_OPTION.split(self.text)[1:]]
        if len({name for name, _, _ in options}) < len(options):
            raise InputError("An option of --system is given twice. Repeat the flag to compare.")
        return {name: _value(text) for name, _, text in options}

    @property
    def _is_url(self) -> bool:
        return "://" in self._target

    @property
    def _class(self) -> type:
        found = import_class(self._target)
        methods = {name for name in ("translate", "learn", "update") if hasattr(found, name)}
        if not (methods >= {"translate", "learn"} or methods == {"update"}):
            raise InputError(
                f"{found.__name__} needs `translate` and `learn`, or as an update rule `update`."
            )
        return found

    def _service(self) -> "RemoteService":
        # Importing an HTTP library would slow every start-up.
        from onlinemt.engines.systems.remote import RemoteService

        return RemoteService(self._target, self._options)


def load_model(folder: Path | None, system: SystemSpec | None) -> Model:
    """Load the model that `--model` and `--system` name between them."""
    base = Model.load(folder) if folder else None
    if model := system.load(base) if system else base:
        return model
    raise InputError("Give --model or --system.")


def _value(text: str) -> Any:
    """Read an option's value as JSON, or else as text."""
    try:
        return json.loads(text)
    except ValueError:
        return text


LARGEST_WEIGHT = float(np.finfo(np.float32).max)  # Weights are stored in single precision.


class ClassInstance:
    """One object of the user's class. It is never called from two threads at once."""

    remote_name = ""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self._name, self._lock = name, Lock()
        with blaming(f"{name}()"):
            self._object = make()

    def translate(self, source: str, key: str) -> str:
        with self._lock, blaming(f"{self._name}.translate"):
            text = self._object.translate(source)
            if not isinstance(text, str):
                raise TypeError(f"it returned {type(text).__name__}, not str")
            if len(text) > MAX_SEGMENT_CHARACTERS:
                raise ValueError(f"it returned over {MAX_SEGMENT_CHARACTERS:,} characters")
            return text.encode().decode()  # Events take no lone surrogate, and no subclass of str.

    def learn(self, lesson: SystemLesson) -> None:
        key, source, suggestion, post_edit = lesson
        if suggestion is None:
            suggestion = self.translate(source, key)
        with self._lock, blaming(f"{self._name}.learn"):
            self._object.learn(source, suggestion, post_edit)

    def delete(self) -> None:
        """Do nothing, since all that it learned goes with the object."""


class ClassRule:
    """A user's update rule. It runs only within `update`, where a failure costs one post-edit."""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self._name, self._make = name, make
        self._object: Any = None
        self._notes: list[bytes] = []  # The notes that the object has not been given yet.

    def update(self, nbest: ScoredList) -> UpdateStep:
        with blaming(f"{self._name}.apply"):
            if self._object is None:
                self._object = self._make()
            while self._notes:
                self._object.apply(decode(self._notes.pop(0)))
        with blaming(f"{self._name}.update"):
            step = self._object.update(nbest)
            if not isinstance(step, UpdateStep):
                raise TypeError(f"it returned {type(step).__name__}, not UpdateStep")
            change = np.asarray(step.change, np.float64)
            is_finite = np.abs(np.append(change, [step.loss, step.size])) < LARGEST_WEIGHT
            if change.shape != nbest.keys.shape or not is_finite.all():
                raise ValueError(f"a step needs a finite change for each of {len(nbest.keys)} keys")
            note = None if step.note is None else encode(step.note, enc_hook=methodcaller("tolist"))
            return UpdateStep(change, float(step.loss), float(step.size), note)

    def apply(self, note: bytes) -> None:
        self._notes.append(note)
